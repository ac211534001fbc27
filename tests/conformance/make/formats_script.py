"""File-format cases for TorchScript archives and IR text."""

import enum
import json
import re
import zipfile
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Tuple

import torch
import torch.nn.functional as F
from formats_kit import (
    Builder,
    ConvNet,
    Loader,
    Runs,
    draws,
    finish,
    images,
    on_cuda,
    randomized,
    register,
    rezip,
    rows,
    saved,
    scripted,
    traced,
)
from torch import Tensor, nn


@register("script-traced", "1.6 1.10 1.13 2.1 2.14")
def script_traced(folder: Path) -> None:
    traced(folder, randomized(ConvNet()), images())


@register("script-traced-own-shapes", "2.13")
def script_traced_own_shapes(folder: Path) -> None:
    """No `--input`: the shapes come from the example inputs inside the archive."""
    traced(folder, randomized(ConvNet()), draws((2, 3, 8, 8), (2, 3, 8, 8)), pass_inputs=False)


@register("script-scripted", "1.6 1.8 1.10 1.13 2.14")
def script_scripted(folder: Path) -> None:
    scripted(folder, randomized(ConvNet()), images())


@register("script-frozen", "1.8 2.13")
def script_frozen(folder: Path) -> None:
    net = randomized(ConvNet())
    finish(saved(folder, torch.jit.freeze(torch.jit.script(net))), net, images(), torch.jit.load)


@register("script-optimized", "2.13")
def script_optimized(folder: Path) -> None:
    net = randomized(nn.Sequential(nn.Linear(4, 6), nn.LayerNorm(6), nn.GELU(), nn.Linear(6, 3)))
    path = saved(folder, torch.jit.optimize_for_inference(torch.jit.script(net)))
    finish(path, net, rows(), torch.jit.load)


def blend(x: Tensor, y: Tensor) -> Tuple[Tensor, Tensor]:
    z = torch.cat([x, y * -2.5e-1], dim=1).clamp(min=-1e20, max=1.0)
    for i in range(3):
        z = z + z[:, i : i + 1].tanh()
    if bool(x.sum() > 0):
        z = z.softmax(-1)
    else:
        z = -z
    return z, z.reshape(x.size(0), 2, -1).to(torch.float64)


def blend_runs() -> Runs:
    return [(torch.rand(2, 4), torch.randn(2, 4)), (-torch.rand(5, 4), torch.randn(5, 4))]


@register("script-function", "1.6 2.13")
def script_function(folder: Path) -> None:
    torch.jit.script(blend).save(str(folder / "model.pt"))
    finish(folder / "model.pt", blend, blend_runs(), torch.jit.load)


@register("ir-text", "1.10 2.13")
def ir_text(folder: Path) -> None:
    def load(path: str) -> Any:
        return torch._C._create_function_from_graph("f", torch._C.parse_ir(Path(path).read_text()))

    text = str(torch.jit.script(blend).graph)
    (folder / "model.txt").write_text(re.sub(r"# \S*/", "# ", text))
    finish(folder / "model.txt", blend, blend_runs(), load)


class Codec(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.Linear(4, 3), nn.Linear(3, 4)

    @torch.jit.export
    def encode(self, x: Tensor, gain: float = 1.5) -> Tensor:
        return self.encoder(x).tanh() * gain

    def forward(self, x: Tensor) -> Tensor:
        return self.decoder(self.encode(x, gain=0.5))


@register("script-method", "1.6 2.13")
def script_method(folder: Path) -> None:
    net = Codec()
    path = saved(folder, torch.jit.script(net))
    finish(path, net.encode, rows(), lambda p: torch.jit.load(p).encode, args=["--method", "encode"])


@register("script-extra-files", "2.13")
def script_extra_files(folder: Path) -> None:
    net, extra = Codec(), {"labels.txt": "cat\ndog\n", "data.pkl": "not a pickle", "empty": ""}
    finish(saved(folder, torch.jit.script(net), _extra_files=extra), net, rows(), torch.jit.load)


class Containers(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stack = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4, bias=False), nn.Linear(4, 3)])
        self.heads = nn.ModuleDict({"all": nn.Linear(3, 2), "top-k": nn.Linear(3, 5)})
        self.order = [2, 0, 1]
        self.gains = {"all": 0.5, "top-k": -2.0}
        self.shifts = [torch.randn(3), torch.randn(3)]
        self.setup = (True, "mean", 1 << 40)

    def forward(self, x: Tensor) -> List[Tensor]:
        for i, layer in enumerate(self.stack):
            x = layer(x) + i
        for shift in self.shifts:
            x = x[:, self.order] + shift
        if self.setup[0] and self.setup[1] == "mean":
            x = x * (self.setup[2] // (1 << 39))
        outputs: List[Tensor] = []
        for name, head in self.heads.items():
            outputs.append(head(x) * self.gains[name])
        return outputs


@register("script-containers", "1.6 2.13")
def script_containers(folder: Path) -> None:
    scripted(folder, Containers(), rows())


class Mode(enum.Enum):
    ADD = 1
    MUL = 2


class Affine:
    def __init__(self, scale: Tensor, shift: float) -> None:
        self.scale = scale
        self.shift = shift

    def apply(self, x: Tensor) -> Tensor:
        return x * self.scale + self.shift


class Classes(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.affine = Affine(torch.randn(4), 0.25)
        self.mode = Mode.MUL

    def forward(self, x: Tensor) -> Tensor:
        local = Affine(x.sigmoid(), -1.0)
        local.shift += 3.0
        y = self.affine.apply(x)
        return y * local.apply(x) if self.mode == Mode.MUL else y + local.apply(x)


@register("script-classes", "1.10 2.13")
def script_classes(folder: Path) -> None:
    torch.jit.script(Affine)
    scripted(folder, Classes(), rows())


class Stateful(nn.Module):
    """Its weight exists only after `__setstate__` has run."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.randn(4, 3)

    @torch.jit.export
    def __getstate__(self) -> Tuple[Tensor, bool]:
        return self.weight.t() * 2, self.training

    @torch.jit.export
    def __setstate__(self, state: Tuple[Tensor, bool]) -> None:
        self.weight = state[0].t() / 2
        self.training = state[1]

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight


@register("script-setstate", "2.13")
def script_setstate(folder: Path) -> None:
    scripted(folder, Stateful().eval(), rows())


def doubled(module, args: Tuple[Tensor], output: Tensor) -> Tensor:  # type: ignore[no-untyped-def]
    return output * 2 + args[0]


class Hooked(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(4, 4)
        self.layer.register_forward_hook(doubled)

    def forward(self, x: Tensor) -> Tensor:
        future = torch.jit.fork(torch.tanh, x)
        with torch.no_grad():
            y = self.layer(x)
        return y.masked_fill(y < 0, float("-inf")).exp() + torch.jit.wait(future)


@register("script-hook-with-fork", "2.13")
def script_hook_with_fork(folder: Path) -> None:
    scripted(folder, Hooked(), rows())


class Pair(NamedTuple):
    left: Tensor
    right: Tensor


class Structured(nn.Module):
    def forward(self, pair: Pair, extra: Dict[str, Tensor]) -> Tuple[Pair, Dict[str, Tensor]]:
        y = pair.left * extra["a"] - extra["b"]
        return Pair(y, pair.right.exp()), {"sum": y + pair.right, "mean": y.mean(1)}


@register("script-structured", "1.10 2.13")
def script_structured(folder: Path) -> None:
    def taking_tuples(net: Any) -> Any:
        return lambda pair, extra: net(Pair(*pair), extra)

    draws4 = (torch.randn(4, batch, 3) for batch in (2, 5))
    runs = [((w, x), {"a": y, "b": z}) for w, x, y, z in draws4]
    path = saved(folder, torch.jit.script(Structured()))
    finish(path, taking_tuples(Structured()), runs, lambda p: taking_tuples(torch.jit.load(p)))


class Views(nn.Module):
    """Tied parameters, and tensors that are strided, offset or broadcast views of one storage."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        pool = torch.randn(6, 10)
        self.turned = nn.Parameter(pool[1:5, 2:6].t())
        self.register_buffer("stepped", pool[5, 1:9:2])
        self.register_buffer("spread", pool[0, 3:4].expand(4))
        self.register_buffer("scalar", pool[2, 7])
        self.register_buffer("nothing", torch.zeros(0))

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x).relu()) @ self.turned
        return y * self.stepped + self.spread - self.scalar + self.nothing.sum()


@register("script-views", "1.6 2.13")
def script_views(folder: Path) -> None:
    scripted(folder, Views(), rows())


@register("script-float16", "2.13")
def script_float16(folder: Path) -> None:
    traced(folder, Codec().half(), [(x.half(),) for (x,) in rows()], atol=4e-3)


@register("script-float64", "2.13")
def script_float64(folder: Path) -> None:
    traced(folder, randomized(ConvNet()).double(), [(x.double(),) for (x,) in images()])


class Translated(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.key = {"größe": torch.randn(4), "层 1": torch.randn(4)}, "层 1"

    def forward(self, x: Tensor) -> Tensor:
        return x * self.table[self.key]


@register("script-unicode", "2.13")
def script_unicode(folder: Path) -> None:
    net, path = Translated(), folder / "modèle.pt"
    torch.jit.save(torch.jit.script(net), str(path))
    finish(path, net, rows(), torch.jit.load)


@register("script-unicode-modules", "2.13")
def script_unicode_modules(folder: Path) -> None:
    """PyTorch writes these names with faulty octal escapes and cannot read them back."""
    net = nn.Sequential()
    net.add_module("größe", nn.Linear(4, 3))
    net.add_module("层 1", nn.Linear(3, 2))
    finish(saved(folder, torch.jit.trace(net, rows()[0])), net, rows(), None)


def old_linspace(x: Tensor) -> Tuple[Tensor, Tensor]:
    return F.gelu(x).sum(1, keepdim=True) * torch.linspace(0, 1), torch.logspace(0, 1) + x.sum()


def old_division(x: Tensor) -> Tuple[Tensor, Tensor]:
    return torch.div((x * 20).long(), 3), torch.full([x.size(0)], 7)


@register("script-default-steps", "1.10")
def script_default_steps(folder: Path) -> None:
    torch.jit.script(old_linspace).save(str(folder / "model.pt"))
    finish(folder / "model.pt", old_linspace, rows(), torch.jit.load)


@register("script-version3-division", "1.10")
def script_version3_division(folder: Path) -> None:
    """Relabelled as file version 3, in which integer `div` truncates and `full` gives floats."""
    path = folder / "model.pt"
    torch.jit.script(old_division).save(str(path))
    rezip(path, lambda name, data: (name, b"3\n" if name.endswith("/version") else data))
    finish(path, lambda x: ((x * 20 / 3).long(), torch.full([len(x)], 7.0)), rows(), torch.jit.load)


def rezipped(edit: Callable[[str, bytes], Tuple[str, bytes]], load: Loader) -> Builder:
    def build(folder: Path) -> None:
        net, runs = randomized(ConvNet()), images()
        path = saved(folder, torch.jit.trace(net, runs[0]))
        rezip(path, edit, zipfile.ZIP_DEFLATED)
        finish(path, net, runs, load)

    return build


# PyTorch itself opens neither an archive without a root folder nor one with backslashes.
register("zip-deflate", "2.13")(rezipped(lambda n, d: (n, d), torch.jit.load))
register("zip-no-root", "2.13")(rezipped(lambda n, d: (n.split("/", 1)[1], d), None))
register("zip-backslashes", "2.13")(rezipped(lambda n, d: (n.replace("/", "\\"), d), None))
register("zip-cuda-storages", "2.13")(rezipped(on_cuda, lambda p: torch.jit.load(p, "cpu")))


@register("zip-no-crc", "2.13")
def zip_no_crc(folder: Path) -> None:
    net = Codec()
    path = saved(folder, torch.jit.script(net))
    with zipfile.ZipFile(path) as source:
        entries = {name.split("/", 1)[1]: source.read(name) for name in source.namelist()}
    writer = torch._C.PyTorchFileWriter(str(path), False)
    for name, data in entries.items():
        writer.write_record(name, data, len(data))
    writer.write_end_of_file()
    finish(path, net, rows(), torch.jit.load)


@register("script-model-json", "1.6")
def script_model_json(folder: Path) -> None:
    """The layout of PyTorch 1.1, assembled by hand; PyTorch 1.6 still reads it."""
    layer, shift, path = nn.Linear(4, 3), torch.randn(3), folder / "model.pt"
    tensors = [layer.weight.detach(), layer.bias.detach(), shift]
    table: List[Dict[str, Any]] = [
        {"dims": [str(n) for n in tensor.shape], "strides": [str(n) for n in tensor.stride()]} for tensor in tensors
    ]
    for i, entry in enumerate(table):
        entry.update(offset="0", dataType="FLOAT", data={"key": f"tensors/{i}"}, device="cpu")
    parameters = [{"tensorId": str(i), "name": name} for i, name in enumerate(["weight", "bias"])]
    main: Dict[str, Any] = {"name": "model", "torchscriptArena": {"key": "code/model.py"}}
    main["submodules"] = [{"name": "0", "parameters": parameters}]
    model = {"mainModule": main, "tensors": table, "producerName": "pytorch", "protoVersion": "2"}
    code = (
        "op_version_set = 0\ndef forward(self,\n    input: Tensor) -> Tensor:\n"
        '  _0 = getattr(self, "0")\n'
        "  _1 = torch.addmm(_0.bias, input, torch.t(_0.weight), beta=1, alpha=1)\n"
        "  return torch.add(torch.threshold(_1, 0., 0.), CONSTANTS.c2, alpha=1)\n"
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model/version", "1\n")
        archive.writestr("model/code/model.py", code)
        archive.writestr("model/attributes.pkl", b"\x80\x02].")
        for i, tensor in enumerate(tensors):
            archive.writestr(f"model/tensors/{i}", tensor.numpy().tobytes())
        archive.writestr("model/model.json", json.dumps(model))
    finish(path, lambda x: layer(x).relu() + shift, rows(), torch.jit.load)
