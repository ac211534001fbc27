"""Traps in arithmetic, element types, NaN, ties and complex intermediates."""

import torch
from torch import Tensor, nn, randn
from traps_kit import Four, Three, Trap, Two, flags, ints, quarters, signs


class IntegerDivision(nn.Module):
    """Floor and trunc division differ on negatives and stay exact beyond the range of floats."""

    def forward(self, a: Tensor, b: Tensor) -> Three:
        return (
            torch.div(a, b, rounding_mode="floor"),
            torch.div(a, b, rounding_mode="trunc"),
            (a + 2**55) // b,
        )


class RemainderSigns(nn.Module):
    """`remainder` takes the sign of the divisor and `fmod` that of the dividend."""

    def forward(self, a: Tensor, b: Tensor, x: Tensor) -> Four:
        return a % b, torch.fmod(a, b), torch.remainder(x, -1.5), torch.fmod(x, 1.5)


class TypePromotion(nn.Module):
    """Numbers and 0-d tensors raise the kind of a result but never its width."""

    def forward(self, counts: Tensor, small: Tensor, x: Tensor, gain: Tensor) -> Four:
        return 1.5 - counts, counts > -0.5, small * 3 + 7, torch.where(x > 0, x * gain, 0.25)


class HalfStaysHalf(nn.Module):
    """float16 stays float16 beside numbers and 0-d tensors, and widens beside float32 arrays."""

    def forward(self, half: Tensor, x: Tensor) -> Three:
        return half * 0.5 + 1, half + x.max(), half * x


class CumsumTypes(nn.Module):
    """Running sums of booleans and narrow integers are int64 unless a dtype is given."""

    def forward(self, mask: Tensor, small: Tensor) -> Three:
        return mask.cumsum(-1), small.cumsum(0), small.cumsum(1, dtype=torch.float32)


class ScaledOperands(nn.Module):
    """`alpha`, `beta` and `value` each scale one particular operand."""

    def forward(self, x: Tensor, y: Tensor) -> Four:
        return (
            torch.sub(x, y, alpha=2.5),
            torch.rsub(x, y, alpha=3),
            torch.addcmul(x, y, y, value=-0.5),
            torch.addmm(x[:, :1], x, y.t(), beta=0.25, alpha=-2),
        )


class VarianceCorrection(nn.Module):
    """The divisor is the run-time count minus `correction`; a large mean costs no accuracy."""

    def forward(self, x: Tensor) -> Four:
        return (
            torch.var(x, dim=1, correction=3),
            torch.std(x, dim=1, unbiased=False, keepdim=True),
            torch.std(x),
            torch.var(x + 300.0, dim=1),
        )


class ArgmaxFirstTie(nn.Module):
    """Among equal extremes the first index wins; without `dim` it counts over all elements."""

    def forward(self, x: Tensor) -> Four:
        return x.argmax(1), x.argmin(), x.max(0, keepdim=True)[1], x.topk(3, dim=1)[0]


class NanPropagates(nn.Module):
    """NaN passes through clamp, maximum and amax, while fmax ignores it."""

    def forward(self, x: Tensor, bound: Tensor) -> Four:
        return (
            torch.clamp(x, bound - 1.0, bound),
            torch.maximum(bound, x),
            x.amax(1),
            torch.fmax(x, bound),
        )


class Atan2OnAxes(nn.Module):
    """atan2 is right in every quadrant, on both axes and at the origin."""

    def forward(self, y: Tensor, x: Tensor) -> Tensor:
        return torch.atan2(y, x)


class BucketEdges(nn.Module):
    """A value equal to a boundary goes left or right of it as asked, repeated boundaries too."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("edges", torch.tensor([-2.0, -1.0, 1.0, 1.0, 3.0]))

    def forward(self, x: Tensor) -> Two:
        return (
            torch.bucketize(x, self.edges),
            torch.bucketize(x, self.edges, right=True, out_int32=True),
        )


class StftSpectrum(nn.Module):
    """A centred STFT reflects the signal's ends and centres a window shorter than the frame."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(10))

    def forward(self, wave: Tensor) -> Two:
        spectrum = torch.stft(wave, 16, 4, 10, self.window, return_complex=True)
        return spectrum.abs(), torch.view_as_real(spectrum)


class FourierFilter(nn.Module):
    """A real FFT over two axes, a complex product, and the inverse back to an odd width."""

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(randn(6, 4, 2))

    def forward(self, x: Tensor) -> Two:
        spectrum = torch.fft.rfft2(x, norm="ortho") * torch.view_as_complex(self.gain)
        return spectrum.imag, torch.fft.irfft2(spectrum, s=[6, 7], norm="ortho")


def dividend_and_divisor() -> list[Tensor]:
    return [ints(-20, 20, 4, 9), ints(1, 6, 4, 9) * signs(4, 9)]


def mixed_types() -> list[Tensor]:
    counts = ints(-2, 2, 4, 5, dtype=torch.int32)
    small = ints(0, 255, 4, 5, dtype=torch.uint8)
    return [counts, small, randn(4, 5), randn((), dtype=torch.float64)]


def with_nans(*columns: int) -> list[Tensor]:
    """Row i has NaN at `columns[i]`; the last row has none."""
    x = randn(len(columns) + 1, 9)
    x[range(len(columns)), columns] = torch.nan
    return [x, randn(9)]


def compass_points(scale: float) -> list[Tensor]:
    steps = torch.tensor([-1.0, 0.0, 1.0])
    y, x = torch.meshgrid(steps, steps * scale, indexing="ij")
    return [y.contiguous(), x.contiguous()]


TRAPS = [
    Trap(IntegerDivision, dividend_and_divisor),
    Trap(RemainderSigns, lambda: [*dividend_and_divisor(), quarters(3, 11)]),
    Trap(TypePromotion, mixed_types),
    Trap(HalfStaysHalf, lambda: [quarters(3, 5).half(), quarters(3, 5)]),
    Trap(CumsumTypes, lambda: [flags(3, 7), ints(100, 255, 4, 5, dtype=torch.uint8)]),
    Trap(ScaledOperands, lambda: [randn(3, 5), randn(3, 5)]),
    Trap(VarianceCorrection, lambda n: [quarters(3, n)], [(7,), (12,)]),
    Trap(ArgmaxFirstTie, lambda: [ints(-1, 1, 5, 8, dtype=torch.float32)]),
    Trap(NanPropagates, with_nans, [(0, 4, 8), (7, 1, 3)]),
    Trap(Atan2OnAxes, compass_points, [(2.0,), (0.125,)]),
    Trap(BucketEdges, lambda n: [ints(-6, 8, 4, n) / 2], [(11,), (7,)]),
    Trap(StftSpectrum, lambda n: [randn(2, n)], [(50,), (77,)]),
    Trap(FourierFilter, lambda: [randn(2, 6, 7)]),
]
