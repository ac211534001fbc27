"""TorchScript file-format cases: zip archives, mobile files, quantized models, NNAPI, IR text.

Annotations are real `typing` objects here, because old TorchScript compilers evaluate them.
"""

import enum
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple

import case
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

Builder = Callable[[Path], None]
Runs = Sequence[Tuple[Any, ...]]
Loader = Optional[Callable[[str], Any]]

RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])
CASES: Dict[str, Tuple[Builder, List[str]]] = {}


def register(name: str, releases: str) -> Callable[[Builder], Builder]:
    """Add a case, kept for the listed releases: those whose bytes differ in kind."""

    def add(builder: Builder) -> Builder:
        CASES[name] = (builder, releases.split())
        return builder

    return add


def randomized(module: nn.Module) -> nn.Module:
    """The module in eval mode, with normalization layers that are far from the identity."""
    for layer in module.modules():
        if isinstance(layer, (nn.BatchNorm2d, nn.LayerNorm, nn.PReLU)):
            for name, value in layer.state_dict().items():
                if name in ("weight", "running_var"):
                    value.uniform_(0.5, 1.5)
                elif value.is_floating_point():
                    value.normal_(0, 0.5)
    return module.eval()


def draws(*shapes: Sequence[int]) -> Runs:
    """One run for each shape, with a single random input."""
    return [(torch.randn(*shape),) for shape in shapes]


def images() -> Runs:
    return draws((2, 3, 8, 8), (3, 3, 10, 12))


def rows() -> Runs:
    return draws((2, 4), (5, 4))


def finish(path: Path, reference: Any, runs: Runs, load: Loader, **fields: Any) -> None:
    """Record a case, then check that PyTorch gets the recorded answers out of the saved file."""
    case.record(path, reference, runs, **fields)
    if load is None:
        return
    loaded = load(str(path))
    for index, args in enumerate(runs):
        recorded = np.load(path.parent / f"run{index}.npz")
        with torch.no_grad():
            outputs = case.flatten(loaded(*case.cloned(args)))
        assert len(outputs) == sum(name.startswith("output_") for name in recorded)
        for i, output in enumerate(outputs):
            atol = fields.get("atol", 1e-5)
            np.testing.assert_allclose(output, recorded[f"output_{i}"], rtol=1e-4, atol=atol)


def saved(folder: Path, module: Any, **options: Any) -> Path:
    torch.jit.save(module, str(folder / "model.pt"), **options)
    return folder / "model.pt"


def scripted(folder: Path, module: Any, runs: Runs, **fields: Any) -> None:
    finish(saved(folder, torch.jit.script(module)), module, runs, torch.jit.load, **fields)


def traced(folder: Path, module: Any, runs: Runs, **fields: Any) -> None:
    path = saved(folder, torch.jit.trace(module, runs[0], strict=False))
    finish(path, module, runs, torch.jit.load, **fields)


def rezip(path: Path, edit: Callable[[str, bytes], Tuple[str, bytes]], method: int = 0) -> None:
    """Rewrite an archive as an ordinary zip tool would, passing each entry through `edit`."""
    with zipfile.ZipFile(path) as source:
        entries = dict(edit(name, source.read(name)) for name in source.namelist())
    parents = {f"{parent}/" for name in entries for parent in list(Path(name).parents)[:-1]}
    with zipfile.ZipFile(path, "w") as target:
        for name in sorted(parents | set(entries)):
            target.writestr(zipfile.ZipInfo(name), entries.get(name, b""), method)


def on_cuda(name: str, data: bytes) -> Tuple[str, bytes]:
    """An edit for `rezip` that tags every storage as living on a GPU."""
    if name.endswith("data.pkl"):
        assert b"X\x03\0\0\0cpu" in data
        data = data.replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:0")
    return name, data


class ConvNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1),
            nn.BatchNorm2d(4),
            nn.ReLU(),
            nn.Conv2d(4, 6, 3, stride=2, groups=2),
        )
        self.head = nn.Linear(6, 5)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x).mean([2, 3]))


# TorchScript zip archives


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


# Quantized models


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


# Mobile files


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


# NNAPI, which only Android can run: the original module gives the answers.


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
