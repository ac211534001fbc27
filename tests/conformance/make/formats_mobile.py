"""File-format cases for the lite interpreter and flatbuffers."""

import io
from pathlib import Path
from typing import Any, Dict, List, Tuple

import torch
import torch.nn.functional as F
from formats_kit import RELEASE, Builder, ConvNet, finish, images, randomized, register, rows
from formats_quantized import quantized, tinted
from formats_script import Containers
from torch import Tensor, nn


class Mobile(nn.Module):
    """Every layer that XNNPACK prepacks, with a branch, a loop and a list for the bytecode."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.BatchNorm2d(4), nn.Hardtanh(-0.3, 0.8))
        self.up = nn.ConvTranspose2d(4, 6, 3, stride=2, padding=1, output_padding=1, groups=2)
        self.head = nn.Linear(6, 5)

    def forward(self, x: Tensor) -> Tuple[Tensor, Dict[str, Tensor]]:
        features = self.up(self.down(x))
        y = F.relu(self.head(features.mean([2, 3])))
        steps: List[Tensor] = []
        for i in range(3):
            steps.append(y.add(y[:, :1], alpha=i))
        if x.size(0) > 2:
            y = y - 1
        return torch.stack(steps) + y, {"features": features}


def save_mobile(folder: Path, module: Any, flatbuffer: bool) -> Tuple[Path, Any]:
    path = folder / "model.ptl"
    module._save_for_lite_interpreter(str(path), **({"_use_flatbuffer": True} if flatbuffer else {}))
    if RELEASE < (1, 7):
        return path, torch.jit.load
    from torch.jit.mobile import _load_for_lite_interpreter

    return path, _load_for_lite_interpreter


def mobile(flatbuffer: bool, optimize: bool) -> Builder:
    def build(folder: Path) -> None:
        from torch.utils.mobile_optimizer import optimize_for_mobile

        net = randomized(Mobile())
        module = optimize_for_mobile(torch.jit.script(net)) if optimize else torch.jit.script(net)
        assert not optimize or "prepacked::" in str(module.graph)
        path, load = save_mobile(folder, module, flatbuffer)
        finish(path, net, images(), load)

    return build


register("lite", "1.8 1.10 2.13")(mobile(flatbuffer=False, optimize=False))
register("lite-xnnpack", "1.8 1.13")(mobile(flatbuffer=False, optimize=True))
register("flatbuffer", "1.13 2.13")(mobile(flatbuffer=True, optimize=False))
register("flatbuffer-xnnpack", "1.13")(mobile(flatbuffer=True, optimize=True))


@register("lite-traced", "1.6")
def lite_traced(folder: Path) -> None:
    net, runs = randomized(ConvNet()), images()
    path, load = save_mobile(folder, torch.jit.trace(net, runs[0]), flatbuffer=False)
    finish(path, net, runs, load)


def backported(version: int) -> Builder:
    def build(folder: Path) -> None:
        from torch.jit.mobile import _backport_for_mobile

        net, runs = randomized(ConvNet()), images()
        path, load = save_mobile(folder, torch.jit.freeze(torch.jit.trace(net, runs[0])), False)
        assert _backport_for_mobile(io.BytesIO(path.read_bytes()), str(path), version)
        finish(path, net, runs, load)

    return build


register("lite-bytecode5", "1.13")(backported(5))
register("lite-bytecode6", "1.13")(backported(6))


@register("flatbuffer-quantized", "2.13")
def flatbuffer_quantized(folder: Path) -> None:
    runs = tinted()
    net, atol = quantized(True, runs)
    path, load = save_mobile(folder, torch.jit.trace(net, runs[0]), flatbuffer=True)
    finish(path, net, runs, load, atol=atol)


@register("flatbuffer-bytecode-only", "2.13")
def flatbuffer_bytecode_only(folder: Path) -> None:
    """Saved again from the lite interpreter, which keeps no TorchScript source."""
    net = randomized(Mobile())
    path, load = save_mobile(folder, torch.jit.script(net), flatbuffer=False)
    torch._C._save_mobile_module(load(str(path))._c, str(path), {})
    assert b"def forward" not in path.read_bytes()
    finish(path, net, images(), load)


@register("flatbuffer-jit", "2.13")
def flatbuffer_jit(folder: Path) -> None:
    net, path = Containers(), folder / "model.ff"
    torch.jit.save_jit_module_to_flatbuffer(torch.jit.script(net), str(path), {"note.txt": "hi"})
    finish(path, net, rows(), torch.jit.jit_module_from_flatbuffer)
