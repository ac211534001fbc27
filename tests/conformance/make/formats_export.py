"""File-format cases for exported programs (`.pt2`), from PyTorch 2.1 on."""

import copy
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

import torch
import torch.nn.functional as F
from formats_kit import RELEASE, Builder, ConvNet, Runs, draws, finish, images, randomized, register, rows
from formats_script import Codec, Pair, Views
from torch import Tensor, nn

Axes = Dict[int, str]


def export(net: nn.Module, args: Tuple[Any, ...], axes: Optional[List[Axes]] = None) -> Any:
    """Export `net`; `axes` names the free dimensions of each input."""
    net = copy.deepcopy(net)
    if axes is None:
        return torch.export.export(net, args)
    if RELEASE < (2, 2):
        marked = [torch.export.dynamic_dim(x, i) for x, free in zip(args, axes) for i in free]
        return torch.export.export(net, args, constraints=[dim <= 15 for dim in marked])
    dims = {name: torch.export.Dim(name, max=64) for free in axes for name in free.values()}
    shapes = tuple({i: dims[name] for i, name in free.items()} for free in axes)
    return torch.export.export(net, args, dynamic_shapes=shapes)


def load(path: str) -> Any:
    program = torch.export.load(path)
    return program if RELEASE < (2, 2) else program.module()


def save(folder: Path, program: Any, net: Any, runs: Runs, call: Any = None, **options: Any) -> None:
    """Runs follow each other from the saved state. `call(module, *inputs)` arranges the arguments."""

    def caller(module: Any) -> Any:
        return module if call is None else lambda *args: call(module, *args)

    path = folder / "model.pt2"
    torch.export.save(program, str(path), **options)
    finish(path, caller(copy.deepcopy(net)), runs, lambda p: caller(load(p)), pass_inputs=False)


def batched(kind: Any, decompose: bool = False) -> Builder:
    """The case of a model that takes rows of four numbers, any number of them."""

    def build(folder: Path) -> None:
        net, runs = randomized(kind()), rows()
        program = export(net, runs[1], [{0: "batch"}])
        save(folder, program.run_decompositions() if decompose else program, net, runs)

    return build


@register("pt2-static", "2.1 2.4 2.14")
def static(folder: Path) -> None:
    net, runs = randomized(ConvNet()), draws((2, 3, 8, 8), (2, 3, 8, 8))
    save(folder, export(net, runs[0]), net, runs, extra_files={"labels.txt": "cat\ndog\n"})


@register("pt2-dynamic-batch", "2.1 2.3 2.4 2.5 2.6 2.7 2.8 2.9 2.13 2.14")
def dynamic_batch(folder: Path) -> None:
    net, runs = randomized(ConvNet()), draws((2, 3, 8, 8), (5, 3, 8, 8))
    save(folder, export(net, runs[0], [{0: "batch"}]), net, runs)


@register("pt2-decomposed", "2.3 2.6 2.14")
def decomposed(folder: Path) -> None:
    net, runs = randomized(ConvNet()), draws((2, 3, 8, 8), (5, 3, 8, 8))
    save(folder, export(net, runs[0], [{0: "batch"}]).run_decompositions(), net, runs)


@register("pt2-dynamic-image", "2.13")
def dynamic_image(folder: Path) -> None:
    net, runs, auto = randomized(ConvNet()), images(), torch.export.Dim.AUTO
    program = torch.export.export(net, runs[1], dynamic_shapes=({0: auto, 2: auto, 3: auto},))
    save(folder, program, net, runs)


class Derived(nn.Module):
    def forward(self, x: Tensor, y: Tensor, z: Tensor) -> Tuple[Tensor, Tensor]:
        n = x.shape[0]
        folded = x + y[1:] * z.reshape(n, 2, 3).sum(1)
        return folded, torch.arange((3 * n) // 2) * x.sum() + n % 3


@register("pt2-derived-dims", "2.4 2.7 2.14")
def derived_dims(folder: Path) -> None:
    runs = [tuple(torch.randn(size, 3) for size in (n, n + 1, 2 * n)) for n in (4, 7)]
    n = torch.export.Dim("n", min=3, max=32)
    shapes = ({0: n}, {0: n + 1}, {0: 2 * n})
    save(folder, torch.export.export(Derived(), runs[0], dynamic_shapes=shapes), Derived(), runs)


class Nested(nn.Module):
    def forward(self, items: List[Tensor], table: Dict[str, Tensor], *, shift: Tensor) -> Any:
        y = items[0] * table["z"] - items[1] / table["a"].exp() + shift
        return {"y": y, "parts": [y.sum(0), (y.relu(), y.argmax(1))]}


@register("pt2-pytree", "2.1 2.4 2.13")
def pytree(folder: Path) -> None:
    def call(module: Any, items: Any, table: Any, shift: Tensor) -> Any:
        return module(items, table, shift=shift)

    runs = [([a, b], {"z": c, "a": d}, e) for a, b, c, d, e in torch.randn(2, 5, 2, 3).unbind()]
    runs = [copy.deepcopy(run) for run in runs]
    program = torch.export.export(Nested(), runs[0][:2], {"shift": runs[0][2]})
    save(folder, program, Nested(), runs, call)


class Named(nn.Module):
    def forward(self, pair: Pair) -> Pair:
        return Pair(pair.left - pair.right, pair.right.cos())


@register("pt2-namedtuple", "2.13")
def namedtuple(folder: Path) -> None:
    torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="models.Pair")
    torch.serialization.add_safe_globals([Pair])
    runs = [(torch.randn(2, 3), torch.randn(2, 3)) for _ in range(2)]
    program = torch.export.export(Named(), (Pair(*runs[0]),))
    save(folder, program, Named(), runs, lambda module, *pair: module(Pair(*pair)))


class Options(nn.Module):
    def forward(self, times: int, x: Tensor, gain: float, how: str, mask: Optional[Tensor]) -> Any:
        y = x.repeat(1, times).masked_fill(x.repeat(1, times) < 0, float("-inf")).exp() * gain
        return y.sum(0) if how == "sum" and mask is None else y


@register("pt2-constant-inputs", "2.4 2.13")
def constant_inputs(folder: Path) -> None:
    """Export fixes the inputs that are not tensors, so the converted model has only `x`."""
    runs = draws((2, 4), (2, 4))
    program = torch.export.export(Options(), (3, runs[0][0], 0.5, "sum", None))
    save(folder, program, Options(), runs, lambda module, x: module(3, x, 0.5, "sum", None))


class Counted(nn.Module):
    def forward(self, x: Tensor, count: int) -> Tuple[Tensor, int]:
        return x.sum() * torch.arange(count), count + x.shape[0]


@register("pt2-symint-input", "2.13")
def symint_input(folder: Path) -> None:
    runs, free = [(torch.randn(2, 4), 3), (torch.randn(5, 4), 6)], torch.export.Dim.DYNAMIC
    program = torch.export.export(Counted(), runs[0], dynamic_shapes=({0: free}, free))
    save(folder, program, Counted(), runs)


class Constants(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("kept", torch.randn(4))
        if RELEASE >= (2, 3):
            self.register_buffer("transient", torch.randn(4), persistent=False)
        else:
            self.transient = torch.randn(4)
        self.plain = torch.randn(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        return (x * self.kept + self.transient) @ self.plain + torch.tensor([1.0, -2.0, 3.0])


class Mutating(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.randn(4))

    def forward(self, x: Tensor) -> Tensor:
        self.total.add_(x.sum(0))
        return x * self.total


class Wrapped(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        with torch.no_grad():
            y = self.first(x).sin()
        with torch.autocast("cpu", enabled=False):
            return F.silu(self.second(y + x))


class Selecting(nn.Module):
    def forward(self, x: Tensor) -> Tuple[Tensor, Tensor]:
        kept = x[x > 0]
        return kept * 2, torch.ones(kept.shape[0] + 1) * x.max().item()


class Mapping(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        from functorch.experimental.control_flow import map as map_rows

        return map_rows(lambda row, mean: row.cumsum(0) - mean, x, x.mean(0))


class Looping(nn.Module):
    def forward(self, x: Tensor) -> Any:
        return torch.while_loop(
            lambda i, y: y.abs().sum() < 100,
            lambda i, y: (i + 1, y * 2 + x),
            (torch.zeros((), dtype=torch.int64), x.clone()),
        )


class Scanning(nn.Module):
    def forward(self, x: Tensor) -> Any:
        from torch._higher_order_ops.scan import scan

        return scan(lambda carry, row: (carry.tanh() + row, carry * row), torch.ones(4), x)


register("pt2-constants", "2.1 2.3 2.7 2.8 2.9 2.14")(batched(Constants))
register("pt2-views", "2.8 2.9 2.14")(batched(Views))
register("pt2-buffer-mutation", "2.1 2.4 2.13")(batched(Mutating))
register("pt2-buffer-mutation-functional", "2.13")(batched(Mutating, decompose=True))
register("pt2-grad-autocast", "2.6 2.13")(batched(Wrapped))
register("pt2-data-dependent", "2.7 2.13")(batched(Selecting))
register("pt2-map", "2.13")(batched(Mapping))
register("pt2-scan", "2.13")(batched(Scanning))


@register("pt2-while-loop", "2.7 2.13")
def while_loop(folder: Path) -> None:
    """The two runs loop a different number of times."""
    runs = [(torch.randn(2, 4) / 10,), (torch.randn(5, 4),)]
    save(folder, export(Looping(), runs[1], [{0: "batch"}]), Looping(), runs)


@register("pt2-map-static", "2.4")
def map_static(folder: Path) -> None:
    runs = draws((3, 4), (3, 4))
    save(folder, export(Mapping(), runs[0]), Mapping(), runs)


class Branching(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(4))

    def forward(self, x: Tensor) -> Tensor:
        from functorch.experimental.control_flow import cond

        return cond(x.sum() > 0, lambda y, w: y.sin() * w, lambda y, w: y - w, [x, self.weight])


@register("pt2-cond", "2.1 2.4 2.7 2.14")
def cond(folder: Path) -> None:
    net, runs = Branching(), [(torch.rand(2, 4),), (-torch.rand(5, 4),)]
    save(folder, export(net, runs[1], [{0: "batch"}]), net, runs)


class Narrow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for name, dtype in (("a", torch.bfloat16), ("b", torch.float16), ("c", torch.int8)):
            self.register_buffer(name, (torch.randn(4) * 9).to(dtype))
        self.register_buffer("mask", torch.tensor([True, False, False, True]))

    def forward(self, x: Tensor) -> Tensor:
        return torch.where(self.mask, x * self.a.float(), self.b.float() + x) - self.c


register("pt2-dtypes", "2.13")(batched(Narrow))


@register("pt2-several-programs", "2.8 2.13")
def several_programs(folder: Path) -> None:
    from torch.export.pt2_archive._package import load_pt2, package_pt2

    def load_encoder(path: str) -> Any:
        return load_pt2(path).exported_programs["encode"].module()

    net, runs, path = Codec(), rows(), folder / "model.pt2"
    programs = {
        "decode": export(net.decoder, (torch.randn(2, 3),)),
        "encode": export(net.encoder, runs[0], [{0: "batch"}]),
    }
    package_pt2(str(path), exported_programs=programs)
    finish(path, net.encoder, runs, load_encoder, pass_inputs=False, args=["--method", "encode"])
