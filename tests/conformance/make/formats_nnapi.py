"""File-format cases for NNAPI, which only Android can run: the original module gives the answers."""

from pathlib import Path
from typing import Any, Callable, Tuple

import torch
import torch.nn.functional as F
from formats_kit import RELEASE, Builder, Runs, draws, finish, randomized, register, saved
from formats_quantized import quantized, tinted
from torch import Tensor, nn


class NnapiImage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 4, (3, 2), stride=(1, 2), padding=(1, 0))
        self.depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=4)
        self.head = nn.Linear(8, 5)

    def forward(self, x: Tensor) -> Tuple[Tensor, Tensor]:
        x = F.relu(self.conv(x))
        x = F.hardtanh(self.depthwise(x) + x, 0.0, 6.0)
        y = F.interpolate(F.max_pool2d(x, 2, 2), scale_factor=2.0)
        y = torch.cat([x * y.sigmoid(), y], 1)
        return y, self.head(F.adaptive_avg_pool2d(y, [1, 1]).reshape(2, -1))


class NnapiMixed(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.prelu, self.head = nn.PReLU(3), nn.Linear(3, 4)

    def forward(self, x: Tensor, y: Tensor) -> Tuple[Tensor, Tensor]:
        z = F.avg_pool2d(F.hardtanh(self.prelu(x) - y), 2, 2) / y.sigmoid().mean([2, 3], True)
        return z, self.head(z.mean([2, 3])).softmax(1)


def nnapi(folder: Path, net: nn.Module, runs: Runs, nhwc: bool, **options: Any) -> None:
    """`flexible` is the input shape to convert for, with 0 for each size left to load time."""
    from torch.backends._nnapi.prepare import convert_model_to_nnapi

    flexible = options.pop("flexible", None)
    examples = [torch.zeros(flexible)] if flexible else [x.clone() for x in runs[0]]
    if nhwc:
        examples = [x.contiguous(memory_format=torch.channels_last) for x in examples]
        for example in examples:
            example.nnapi_nhwc = True
    inputs = examples[0] if RELEASE < (1, 9) else examples
    module = convert_model_to_nnapi(torch.jit.trace(net.eval(), runs[0]), inputs)
    finish(saved(folder, module), net, runs, None, pass_inputs=bool(flexible), **options)


def nnapi_float(kind: Callable[[], nn.Module], inputs: int, nhwc: bool) -> Builder:
    def build(folder: Path) -> None:
        runs = [tuple(torch.randn(inputs, 2, 3, 8, 12) * 4) for _ in range(2)]
        nnapi(folder, randomized(kind()), runs, nhwc)

    return build


register("nnapi-image-nchw", "2.13")(nnapi_float(NnapiImage, 1, nhwc=False))
register("nnapi-image-nhwc", "1.10 2.13")(nnapi_float(NnapiImage, 1, nhwc=True))
register("nnapi-mixed-nhwc", "2.13")(nnapi_float(NnapiMixed, 2, nhwc=True))


def small_cnn() -> nn.Module:
    return nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.ReLU6(), nn.MaxPool2d(2), nn.PReLU())


register("nnapi-small-nchw", "1.8")(nnapi_float(small_cnn, 1, nhwc=False))


def nnapi_flexible(nhwc: bool) -> Builder:
    def build(folder: Path) -> None:
        net = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.ReLU(), nn.Upsample(scale_factor=2.0))
        nnapi(folder, net, draws((1, 3, 8, 6), (1, 3, 11, 12)), nhwc, flexible=(1, 3, 0, 0))

    return build


register("nnapi-flexible-nchw", "2.13")(nnapi_flexible(nhwc=False))
register("nnapi-flexible-nhwc", "1.10")(nnapi_flexible(nhwc=True))


@register("nnapi-quantized", "1.10 2.13")
def nnapi_quantized(folder: Path) -> None:
    """Three steps of tolerance, since NNAPI rounds biases to int32 and PyTorch does not."""
    runs = tinted(second=(2, 3, 8, 8))
    net, atol = quantized(False, runs)
    nnapi(folder, net, runs, nhwc=True, atol=round(1.5 * atol, 5))
