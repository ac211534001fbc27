"""Traps in pooling, resizing, padding, convolution, sampling and detection."""

import torch
import torch.nn.functional as F
import torchvision.ops
from torch import Tensor, nn, rand, randn
from traps_kit import Four, Three, Trap, Two, boxes, ints


class AvgPoolCeilDivisor(nn.Module):
    """The part of a ceil-mode window that hangs past the padding is never in the divisor."""

    def forward(self, x: Tensor) -> Two:
        return (
            F.avg_pool2d(x, (3, 4), (2, 3), (1, 2), ceil_mode=True, count_include_pad=True),
            F.avg_pool2d(x, (3, 4), (2, 3), (1, 2), ceil_mode=True, count_include_pad=False),
        )


class PoolCeilLastWindow(nn.Module):
    """Ceil mode drops a window that would start in the padding, which depends on the size."""

    def forward(self, x: Tensor) -> Two:
        return (
            F.max_pool2d(x - 5.0, 3, stride=3, padding=1, ceil_mode=True),
            F.avg_pool2d(x, 3, stride=3, padding=1, ceil_mode=True),
        )


class AdaptiveAvgPoolUneven(nn.Module):
    """Adaptive windows overlap and differ in size when the output does not divide the input."""

    def forward(self, x: Tensor) -> Two:
        return F.adaptive_avg_pool2d(x, (3, 5)), F.adaptive_avg_pool2d(x, (12, 1))


class MaxUnpoolOddSize(nn.Module):
    """Pooling indices count within one plane, and unpooling fills the size it is asked for."""

    def forward(self, x: Tensor) -> Two:
        pooled, where = F.max_pool2d(x, 2, return_indices=True)
        return where, F.max_unpool2d(pooled * 2.0, where, [2, 2], output_size=[7, 9])


class ResizeFractionalScale(nn.Module):
    """Sampling uses the given scale, not the ratio of sizes, unless told to recompute it."""

    def forward(self, x: Tensor) -> Four:
        return (
            F.interpolate(x, scale_factor=[1.75, 0.625], mode="bilinear"),
            F.interpolate(x, scale_factor=1.75, mode="bilinear", recompute_scale_factor=True),
            F.interpolate(x, scale_factor=1.75, mode="bilinear", align_corners=True),
            F.interpolate(x, scale_factor=1.25, mode="bicubic"),
        )


class ResizeToOnePixel(nn.Module):
    """An output of length one samples the centre, or the first pixel with align_corners."""

    def forward(self, x: Tensor) -> Two:
        return (
            F.interpolate(x, size=[1, 4], mode="bilinear", align_corners=False),
            F.interpolate(x, size=[4, 1], mode="bilinear", align_corners=True),
        )


class ResizeAntialias(nn.Module):
    """The antialiasing filter widens with the scale and is renormalised at the border."""

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(x, size=[4, 5], mode="bilinear", antialias=True)


class ResizeNearestModes(nn.Module):
    """`nearest` rounds the pixel's corner down, `nearest-exact` its centre; `area` averages."""

    def forward(self, x: Tensor) -> Three:
        return (
            F.interpolate(x, size=[11, 4], mode="nearest"),
            F.interpolate(x, size=[11, 4], mode="nearest-exact"),
            F.interpolate(x, size=[3, 4], mode="area"),
        )


class ConvSameEvenKernel(nn.Module):
    """padding="same" puts the odd cell at the end and takes each axis's dilation into account."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 4, (2, 4), padding="same", dilation=(3, 1))

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)


class PadModes(nn.Module):
    """Each padding mode with four different widths, one of them zero or negative."""

    def forward(self, x: Tensor) -> Four:
        return (
            F.pad(x, [3, 0, 1, 2], mode="circular"),
            F.pad(x, [3, 0, 1, 2], mode="reflect"),
            F.pad(x, [3, 0, 1, 2], mode="replicate"),
            F.pad(x, [3, -1, 1, 2], value=-2.5),
        )


class ConvTransposeGrouped(nn.Module):
    """output_padding lengthens one side with computed values, under groups and dilation too."""

    def __init__(self) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(
            4, 6, (3, 2), (3, 2), padding=(2, 0), output_padding=(2, 1), groups=2, dilation=(1, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.up(x)


class UnfoldThenFold(nn.Module):
    """Patches are laid out channel first, and folding sums them where they overlap."""

    def forward(self, x: Tensor) -> Two:
        patches = F.unfold(x, (3, 2), dilation=(1, 2), padding=(1, 0), stride=(2, 1))
        size = [x.size(2), x.size(3)]
        return patches, F.fold(patches, size, (3, 2), (1, 2), (1, 0), (2, 1))


class GridSampleVolume(nn.Module):
    """A 5-D grid lists x, y, z in that order; points outside follow the padding mode."""

    def forward(self, volume: Tensor, grid: Tensor) -> Three:
        return (
            F.grid_sample(volume, grid, "bilinear", "zeros", align_corners=False),
            F.grid_sample(volume, grid, "bilinear", "reflection", align_corners=True),
            F.grid_sample(volume, grid, "nearest", "border", align_corners=False),
        )


class NmsSignedScores(nn.Module):
    """Suppression has no score threshold and no cap, and returns indices best first."""

    def forward(self, corners: Tensor, scores: Tensor) -> Two:
        keep = torchvision.ops.nms(corners, scores, 0.4)
        return keep, corners[keep]


class RoiAlignOffsets(nn.Module):
    """`aligned` shifts boxes by half a pixel; sampling_ratio -1 adapts to each box."""

    def forward(self, x: Tensor, image: Tensor, corners: Tensor) -> Two:
        rois = torch.cat([image.to(corners.dtype), corners], dim=1)
        return (
            torchvision.ops.roi_align(x, rois, [2, 3], 0.5, -1, aligned=True),
            torchvision.ops.roi_align(x, rois, [2, 3], 0.5, 2, aligned=False),
        )


class DeformConvMasked(nn.Module):
    """Offsets come as (y, x) pairs per group and tap; samples outside the image are zero."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = torchvision.ops.DeformConv2d(4, 6, (3, 2), padding=(1, 0), groups=2)

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor) -> Tensor:
        return self.conv(x, offset, mask)


def image(height: int = 7, width: int = 9) -> list[Tensor]:
    return [randn(2, 3, height, width)]


TRAPS = [
    Trap(AvgPoolCeilDivisor, lambda: image(6, 8)),
    Trap(PoolCeilLastWindow, image, [(9, 8), (8, 12), (10, 5)], pt2_runs=[(9, 8), (6, 11)]),
    Trap(AdaptiveAvgPoolUneven, image, [(7, 13), (10, 8), (15, 4)]),
    Trap(MaxUnpoolOddSize, image),
    Trap(ResizeFractionalScale, image, [(7, 9), (10, 5)]),
    Trap(ResizeToOnePixel, lambda: image(6, 9)),
    Trap(ResizeAntialias, image, [(11, 14), (9, 17)]),
    Trap(ResizeNearestModes, image, [(7, 9), (5, 13)]),
    Trap(ConvSameEvenKernel, image, [(7, 9), (6, 5)]),
    Trap(PadModes, image, [(5, 7), (8, 6)]),
    Trap(ConvTransposeGrouped, lambda h, w: [randn(2, 4, h, w)], [(3, 5), (6, 7)]),
    Trap(UnfoldThenFold, image, [(7, 9), (6, 5)]),
    Trap(GridSampleVolume, lambda: [randn(2, 3, 4, 5, 6), rand(2, 2, 4, 5, 3) * 3 - 1.5]),
    Trap(NmsSignedScores, lambda n: [boxes(n, 20), randn(n)], [(17,), (30,), (6,)]),
    Trap(RoiAlignOffsets, lambda n: [*image(8, 10), ints(0, 1, n, 1), boxes(n, 18)], [(6,), (9,)]),
    Trap(DeformConvMasked, lambda: [randn(2, 4, 5, 8), randn(2, 24, 5, 7), rand(2, 12, 5, 7)]),
]
