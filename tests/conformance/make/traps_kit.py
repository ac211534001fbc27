"""The row type of the trap tables, and the code that turns a row into cases."""

import argparse
import re
import shutil
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import case
import numpy as np
import torch
from torch import Tensor, nn

Args = tuple[Tensor, ...]
Two = tuple[Tensor, Tensor]
Three = tuple[Tensor, Tensor, Tensor]
Four = tuple[Tensor, Tensor, Tensor, Tensor]

ALL_FORMS = ("script", "trace", "pt2")
SCRIPT_ONLY = ("script",)
PT2_ONLY = ("pt2",)
NO_SCRIPT = ("trace", "pt2")
NO_PT2 = ("script", "trace")


@dataclass(frozen=True)
class Trap:
    """A module, and how to make its inputs.

    `inputs` is called once for each entry of `runs`, with that entry as its arguments. The first
    run is the example for tracing and export, and a size that differs between runs is dynamic.
    `forms` leaves out the files that PyTorch cannot save, or would save with one branch fixed.
    `pt2_runs` replaces `runs` for the exported program where torch.export allows fewer sizes.
    """

    module: type[nn.Module]
    inputs: Callable[..., Sequence[Tensor]]
    runs: Sequence[tuple[Any, ...]] = ((), ())
    forms: Sequence[str] = ALL_FORMS
    pt2_runs: Sequence[tuple[Any, ...]] = ()

    @property
    def name(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", self.module.__name__).lower()


def ints(low: int, high: int, *shape: int, dtype: torch.dtype = torch.int64) -> Tensor:
    """Whole numbers from `low` to `high`, both included."""
    return torch.randint(low, high + 1, shape).to(dtype)


def quarters(*shape: int) -> Tensor:
    """Multiples of 1/4 from -8 to 8: sums and products of these are exact, even in float16."""
    return ints(-32, 32, *shape) / 4


def signs(*shape: int) -> Tensor:
    """Each element -1 or 1."""
    return ints(0, 1, *shape) * 2 - 1


def flags(*shape: int) -> Tensor:
    """Booleans, about half of them true."""
    return torch.rand(shape) < 0.5


def boxes(count: int, extent: float) -> Tensor:
    """Well-formed (x1, y1, x2, y2) rows that often overlap and may reach past `extent`."""
    corner = torch.rand(count, 2) * extent * 0.5
    return torch.cat([corner, corner + (0.3 + 0.4 * torch.rand(count, 2)) * extent], dim=1)


def build(trap: Trap) -> nn.Module:
    """The module in eval mode, with no weight or statistic left at a neutral 0 or 1."""
    module = trap.module().eval()
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
        for name, buffer in module.named_buffers():
            if name.endswith(("running_mean", "running_var")):
                buffer.uniform_(0.5, 2.0)
    return module


def dynamic_shapes(runs: Sequence[Args]) -> tuple[dict[int, Any], ...]:
    """For each input, the dimensions whose size differs between runs."""
    return tuple(
        {
            dim: torch.export.Dim.DYNAMIC
            for dim, sizes in enumerate(zip(*(tensor.shape for tensor in tensors)))
            if len(set(sizes)) > 1
        }
        for tensors in zip(*runs)
    )


def save_and_reload(module: nn.Module, form: str, runs: Sequence[Args], path: Path) -> Callable[..., Any]:
    """Write `module` to `path` in the given form; return what PyTorch reads back from there."""
    example = case.cloned(runs[0])
    if form == "pt2":
        program = torch.export.export(module, example, dynamic_shapes=dynamic_shapes(runs))
        torch.export.save(program, path)
        return torch.export.load(path).module()
    if form == "script":
        torch.jit.script(module).save(path)
    else:
        with torch.no_grad():
            torch.jit.trace(module, example, strict=False, check_trace=False).save(path)
    return torch.jit.load(path)


def check_faithful(module: nn.Module, folder: Path, runs: Sequence[Args]) -> None:
    """Fail if the recorded results are not the module's own, as when a trace fixes a size."""
    for index, args in enumerate(runs):
        with torch.no_grad():
            wanted = case.flatten(module(*case.cloned(args)))
        with np.load(folder / f"run{index}.npz") as run:
            for position, array in enumerate(wanted):
                recorded = run[f"output_{position}"]
                np.testing.assert_allclose(recorded, array, rtol=1e-5, atol=1e-5, strict=True)


def write(trap: Trap, form: str, out_dir: Path) -> None:
    """Write the case `<name>-<form>`, seeded by the name so that all forms share their weights."""
    torch.manual_seed(zlib.crc32(trap.name.encode()))
    module = build(trap)
    settings = trap.pt2_runs if form == "pt2" and trap.pt2_runs else trap.runs
    runs = [tuple(trap.inputs(*arguments)) for arguments in settings]
    folder = out_dir / f"{trap.name}-{form}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    path = folder / ("model.pt2" if form == "pt2" else "model.pt")
    reference = save_and_reload(module, form, runs, path)
    case.record(path, reference, runs, pass_inputs=form != "pt2")
    check_faithful(module, folder, runs)


def main(traps: Sequence[Trap]) -> None:
    """The command line of a trap table: `OUT_DIR [NAME ...]`."""
    parser = argparse.ArgumentParser(description="Write the trap cases.")
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("names", nargs="*", help="write only these traps")
    options = parser.parse_args()
    if unknown := set(options.names) - {trap.name for trap in traps}:
        parser.error(f"no such trap: {', '.join(sorted(unknown))}")
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for trap in traps:
        if not options.names or trap.name in options.names:
            for form in trap.forms:
                print(f"{trap.name}-{form}", flush=True)
                write(trap, form, options.out_dir)
