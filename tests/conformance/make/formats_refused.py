"""Files to refuse. No folder name holds the word to mention, since messages may quote the path."""

import zipfile
from pathlib import Path
from typing import Any, Callable

import case
import formats_export
import torch
from formats_kit import Builder, register, rows, saved
from formats_script import Codec
from formats_weights import state
from torch import Tensor, nn


def refused(write: Callable[[Path], Any], mentions: str, name: str = "model.pt") -> Builder:
    def build(folder: Path) -> None:
        write(folder / name)
        inputs = {} if name.endswith(".pt2") else {"inputs": ["float32[2,4]"]}
        case.describe(folder, model=name, expect="refuse", mentions=mentions, **inputs)

    return build


def cut_short(path: Path) -> None:
    data = saved(path.parent, torch.jit.script(Codec())).read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3])


def flip_weight_byte(path: Path) -> None:
    net = Codec()
    data = bytearray(saved(path.parent, torch.jit.script(net)).read_bytes())
    data[data.index(net.encoder.weight.detach().numpy().tobytes()) + 6] ^= 0x40
    path.write_bytes(data)
    assert zipfile.ZipFile(path).testzip() is not None


def lose_weights(path: Path) -> None:
    """A convolution optimized for inference is saved without its weights."""
    net = torch.jit.script(nn.Sequential(nn.Unflatten(1, (1, 2, 2)), nn.Conv2d(1, 2, 1)).eval())
    saved(path.parent, torch.jit.optimize_for_inference(net))
    with zipfile.ZipFile(path) as archive:
        assert any(b"ConstantMKLDNNTensor" in archive.read(name) for name in archive.namelist())


class Custom(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.example.frobnicate(x.relu()) + 1


def custom_op(path: Path) -> None:
    library = torch.library.Library("example", "FRAGMENT")
    library.define("frobnicate(Tensor x) -> Tensor")
    library.impl("frobnicate", lambda x: x.clone(), "CompositeExplicitAutograd")
    if path.suffix == ".pt2":
        torch.export.save(formats_export.export(Custom(), rows()[0]), str(path))
    else:
        saved(path.parent, torch.jit.script(Custom()))
    library._destroy()


POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d7a' * 16}\nsize 46830571\n"
PAGE = "<!DOCTYPE html>\n<html><head><title>404</title></head><body>Not Found</body></html>\n"

register("refuse-cut-short", "2.13")(refused(cut_short, "truncated"))
register("refuse-flipped-byte", "2.13")(refused(flip_weight_byte, "CRC"))
register("refuse-zero-bytes", "2.13")(refused(Path.touch, "empty"))
register("refuse-pointer-file", "2.13")(refused(lambda path: path.write_text(POINTER), "LFS"))
register("refuse-web-page", "2.13")(refused(lambda path: path.write_text(PAGE), "HTML"))
register("refuse-state-dict", "2.13")(refused(lambda path: torch.save(state(), path), "graph"))
register("refuse-lost-weights", "2.13")(refused(lose_weights, "MKLDNN"))
register("refuse-custom-op", "2.13")(refused(custom_op, "frobnicate"))
register("refuse-custom-op-pt2", "2.13")(refused(custom_op, "frobnicate", "model.pt2"))
