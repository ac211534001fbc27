"""File-format cases for quantized models."""

from pathlib import Path
from typing import Sequence, Tuple

import torch
from formats_kit import Runs, draws, finish, randomized, register, rows, saved, scripted, traced
from formats_script import Codec
from torch import Tensor, nn


class Quantizable(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quant, self.dequant = torch.quantization.QuantStub(), torch.quantization.DeQuantStub()
        self.conv, self.norm, self.relu = nn.Conv2d(3, 4, 3, 2), nn.BatchNorm2d(4), nn.ReLU()
        self.depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=4)
        self.skip = nn.quantized.FloatFunctional()
        self.head = nn.Linear(4, 5)

    def forward(self, x: Tensor) -> Tensor:
        x = self.relu(self.norm(self.conv(self.quant(x))))
        x = self.skip.add(x, self.depthwise(x))
        return self.dequant(self.head(x.mean([2, 3])))


def tinted(second: Sequence[int] = (3, 3, 11, 12)) -> Runs:
    """Images whose means differ, sized so that `Quantizable` averages an odd count: no ties."""
    return [(x + 2 * torch.randn(len(x), 3, 1, 1),) for (x,) in draws((2, 3, 8, 8), second)]


def quantized(per_channel: bool, runs: Runs) -> Tuple[nn.Module, float]:
    """A calibrated int8 model, and a tolerance of two steps of its output."""
    tools, net = torch.quantization, randomized(Quantizable())
    torch.backends.quantized.engine = "fbgemm"
    tools.fuse_modules(net, ["conv", "norm", "relu"], inplace=True)
    net.qconfig = tools.default_per_channel_qconfig if per_channel else tools.default_qconfig
    tools.prepare(net, inplace=True)
    for args in runs:
        net(*args)
    tools.convert(net, inplace=True)
    return net, round(2.05 * float(net.head.scale), 5)


@register("quantized-per-tensor", "1.6 1.8 2.13")
def quantized_per_tensor(folder: Path) -> None:
    runs = tinted()
    net, atol = quantized(False, runs)
    traced(folder, net, runs, atol=atol)


@register("quantized-per-channel", "1.6 1.10 2.13")
def quantized_per_channel(folder: Path) -> None:
    runs = tinted()
    net, atol = quantized(True, runs)
    scripted(folder, net, runs, atol=atol)


@register("quantized-frozen", "1.6 2.14")
def quantized_frozen(folder: Path) -> None:
    """Freezing stores the packed convolutions themselves, not the modules' own state."""
    runs = tinted()
    net, atol = quantized(True, runs)
    module = torch.jit.trace(net.eval(), runs[0])
    module = torch.jit._recursive.wrap_cpp_module(torch._C._freeze_module(module._c))
    finish(saved(folder, module), net, runs, torch.jit.load, atol=atol)


def dynamic(net: nn.Module, dtype: torch.dtype) -> nn.Module:
    torch.backends.quantized.engine = "fbgemm"
    return torch.quantization.quantize_dynamic(net.eval(), {nn.Linear, nn.LSTM}, dtype)


@register("quantized-dynamic-linear", "1.6 2.13")
def quantized_dynamic_linear(folder: Path) -> None:
    scripted(folder, dynamic(Codec(), torch.qint8), rows(), atol=0.015)


@register("quantized-dynamic-float16", "2.13")
def quantized_dynamic_float16(folder: Path) -> None:
    scripted(folder, dynamic(Codec(), torch.float16), rows(), atol=1e-3)


@register("quantized-dynamic-lstm", "1.6 2.13")
def quantized_dynamic_lstm(folder: Path) -> None:
    net = dynamic(nn.Sequential(nn.LSTM(4, 3, num_layers=2, bidirectional=True)), torch.qint8)
    traced(folder, net, draws((5, 2, 4), (7, 3, 4)), atol=0.02)


@register("quantized-embedding-bag", "1.10 2.13")
def quantized_embedding_bag(folder: Path) -> None:
    bag = nn.EmbeddingBag(10, 8, mode="sum", include_last_offset=True)
    bag.qconfig = torch.quantization.float_qparams_weight_only_qconfig
    runs = [(torch.randint(10, (o[-1],)), torch.tensor(o)) for o in ([0, 2, 6], [0, 1, 1, 4, 9])]
    traced(folder, nn.quantized.EmbeddingBag.from_float(bag), runs, atol=1e-4)
