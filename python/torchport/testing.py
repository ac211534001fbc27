"""Tests that an export is faithful, with PyTorch's own results as the truth. This module needs PyTorch and NumPy."""

from __future__ import annotations

import copy
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import torch
from torch.utils import _pytree as pytree

from . import Comparison, Error, Options, Port, Summary, convert, verify
from ._program import StrPath

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["assert_export_matches", "record"]

Model: TypeAlias = torch.nn.Module | torch.export.ExportedProgram | StrPath
Inputs = tuple[Any, ...]


def record(path: StrPath, model: Model, inputs: Any, *, method: str = "forward") -> None:
    """Calls the model once, as it is, and writes a case for `torchport verify`. `inputs` is a tensor or a tuple."""
    runnable, arguments = _runnable(model), _arguments(inputs)
    _write_case(path, _leaves(arguments), _call(runnable, method, arguments))


def assert_export_matches(
    model: Model,
    inputs: Any,
    *,
    capture: Literal["export", "trace", "script"] = "export",
    dynamic_shapes: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[Options],
) -> None:
    """Converts the model, and holds the result to PyTorch's on `inputs` and on other sizes of each dynamic axis.

    A live module is first saved as `capture` says, in eval mode, and stays the truth. `dynamic_shapes` is that of
    `torch.export.export`; by default each input's first axis is dynamic if it can be. The model is not changed.
    """
    __tracebackhide__ = True
    arguments = _arguments(inputs)
    is_live = isinstance(model, torch.nn.Module) and not isinstance(model, torch.jit.ScriptModule)
    live = copy.deepcopy(_runnable(model)).eval() if is_live else None
    with tempfile.TemporaryDirectory() as folder:
        saved = _save(model if live is None else _capture(live, arguments, capture, dynamic_shapes), Path(folder))
        export = _Export(saved, live, options, rtol, atol, Path(folder))
        summary = convert(saved, export.onnx, **options)
        export.check(summary, arguments, "the given inputs")
        for symbol, trials in _other_sizes(summary, arguments):
            tried = [trial for trial in trials.items() if export.takes(trial[1])]
            if not tried and not any(re.search(rf"\b{symbol}\b", guard) for guard in summary.guards):
                raise AssertionError(
                    f"`{symbol}` is dynamic in the export, but the saved model fails in PyTorch at each of "
                    f"{list(trials)}: if it is a trace, it has baked that size in"
                )
            for size, resized in tried:
                export.check(summary, resized, f"{symbol}={size}")


@dataclass
class _Export:
    saved: Path
    live: torch.nn.Module | None
    options: Options
    rtol: float | None
    atol: float | None
    folder: Path

    @property
    def onnx(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def method(self) -> str:
        return self.options.get("method", "forward")

    def loaded(self) -> Any:
        module = _runnable(self.saved)
        return module.eval() if isinstance(module, torch.jit.ScriptModule) else module

    def takes(self, arguments: Inputs) -> bool:
        try:
            _call(self.loaded(), self.method, arguments)
        except Exception:  # A model may reject a size in any way that it likes.
            return False
        return True

    def mismatches(self, onnx: Path, cases: Sequence[Path]) -> list[Comparison]:
        return [each for each in verify(onnx, cases, rtol=self.rtol, atol=self.atol).comparisons if not each.passed]

    def check(self, summary: Summary, arguments: Inputs, what: str) -> None:
        __tracebackhide__ = True
        truth = self.loaded() if self.live is None else copy.deepcopy(self.live)
        calls = 1 if _plain_inputs(summary) == summary.inputs else 3  # State shows only in later calls.
        cases = [self.folder / f"call{number + 1}.npz" for number in range(calls)]
        for case in cases:
            _write_case(case, _fed(summary, arguments), _call(truth, self.method, arguments))
        try:
            mismatches = self.mismatches(self.onnx, cases)
        except Error as error:
            raise AssertionError(f"the export does not run on {what}:\n{error}") from None
        if not mismatches:
            return
        lines = [f"the export differs from PyTorch on {what}:"]
        lines += [f"  {each.case_file.stem + ': ' if calls > 1 else ''}{_describe(each)}" for each in mismatches]
        if self.live is not None and (submodule := self.first_to_part(summary, arguments)):
            lines.append(f"they first part at the submodule `{submodule}`")
        raise AssertionError("\n".join(lines))

    def first_to_part(self, summary: Summary, arguments: Inputs) -> str | None:
        """Converts once for each submodule, since a saved model need not have kept them all."""
        probe, case = self.folder / "probe.onnx", self.folder / "probe.npz"
        for name, result in _submodule_results(copy.deepcopy(self.live), self.method, arguments).items():
            options: Options = {**self.options, "also_output": name}
            try:
                added = [
                    port.name for port in convert(self.saved, probe, **options).outputs if port not in summary.outputs
                ]
                _write_case(case, _fed(summary, arguments), result, added)
                if self.mismatches(probe, [case]):
                    return name
            except Error:
                continue
        return None


def _describe(each: Comparison) -> str:
    count = f"; {each.differing} of {each.elements} elements differ" if each.differing else ""
    return f"{each.output}{each.worst_at or ''} is {each.actual}, not {each.expected}{count}"


def _arguments(inputs: Any) -> Inputs:
    return inputs if isinstance(inputs, tuple) else (inputs,)


def _is_exported(path: StrPath) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith(("archive_format", "exported_program.json")) for name in archive.namelist())


def _runnable(model: Model) -> Any:
    if isinstance(model, torch.nn.Module):
        return model
    if isinstance(model, torch.export.ExportedProgram):
        return model.module()
    with open(model, "rb") as file:
        return torch.export.load(file).module() if _is_exported(model) else torch.jit.load(file, "cpu")


def _capture(module: torch.nn.Module, arguments: Inputs, how: str, dynamic_shapes: Any) -> Model:
    module, arguments = copy.deepcopy(module), _cloned(arguments)  # Capturing may run it.
    if how == "script":
        return torch.jit.script(module)
    if how == "trace":
        return torch.jit.trace(module, arguments, strict=False, check_trace=False)
    if how != "export":
        raise ValueError(f"capture is 'export', 'trace' or 'script', not {how!r}")
    if dynamic_shapes is None:
        dynamic_shapes = torch.export.ShapesCollection()
        for leaf in pytree.tree_leaves(arguments):
            if isinstance(leaf, torch.Tensor) and leaf.dim() > 0:
                dynamic_shapes[leaf] = {0: torch.export.Dim.AUTO}
    return torch.export.export(module, arguments, dynamic_shapes=dynamic_shapes)


def _save(model: Any, folder: Path) -> Path:
    if isinstance(model, torch.export.ExportedProgram):
        torch.export.save(model, path := folder / "model.pt2")
    elif isinstance(model, torch.jit.ScriptModule | torch.jit.ScriptFunction):
        torch.jit.save(model, path := folder / "model.pt")
    else:
        path = Path(model)
    return path


def _cloned(value: Any) -> Any:
    return pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), value)


def _leaves(value: Any) -> list[Any]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor | int | float)]


def _call(model: Any, method: str, arguments: Inputs) -> list[Any]:
    with torch.no_grad():
        return _leaves((model if method == "forward" else getattr(model, method))(*_cloned(arguments)))


def _to_numpy(leaf: Any) -> Any:
    if not isinstance(leaf, torch.Tensor):
        return np.asarray(leaf)
    in_numpy = leaf.dtype in (torch.float16, torch.float64) or not leaf.is_floating_point()
    return (leaf.dequantize() if leaf.is_quantized else leaf if in_numpy else leaf.float()).numpy(force=True)


def _write_case(path: StrPath, inputs: list[Any], outputs: list[Any], names: Sequence[str] | None = None) -> None:
    arrays = {f"input_{i}": leaf for i, leaf in enumerate(inputs)}
    arrays |= zip([f"output_{i}" for i in range(len(outputs))] if names is None else names, outputs)
    with open(path, "wb") as file:
        np.savez(file, **{name: _to_numpy(leaf) for name, leaf in arrays.items()})


def _plain_inputs(summary: Summary) -> list[Port]:
    outputs = {port.name for port in summary.outputs}
    return [port for port in summary.inputs if f"{port.name}.next" not in outputs]


def _fed(summary: Summary, arguments: Inputs) -> list[Any]:
    """The arguments that are inputs of the export. Python's numbers may have been fixed instead."""
    leaves = _leaves(arguments)
    are_all_inputs = len(leaves) == len(_plain_inputs(summary))
    return [leaf for leaf in leaves if are_all_inputs or isinstance(leaf, torch.Tensor)]


def _other_sizes(summary: Summary, arguments: Inputs) -> Iterator[tuple[str, dict[int, Inputs]]]:
    """Each named size, with the arguments at other values of it. Repeating elements keeps them in their domain."""
    places: dict[str, list[tuple[torch.Tensor, int]]] = {}
    for port, leaf in zip(_plain_inputs(summary), _fed(summary, arguments)):
        for axis, size in enumerate(port.type.partition("[")[2][:-1].split(",")):
            if size.isidentifier() and leaf.shape[axis] > 0:
                places.setdefault(size, []).append((leaf, axis))
    for symbol, axes in places.items():
        given = axes[0][0].shape[axes[0][1]]
        sizes = sorted({given - 1, given + 1, 2 * given} - {0, 1})
        yield symbol, {size: pytree.tree_map_only(torch.Tensor, _resizer(axes, size), arguments) for size in sizes}


def _resizer(axes: list[tuple[torch.Tensor, int]], size: int) -> Callable[[torch.Tensor], torch.Tensor]:
    def resize(tensor: torch.Tensor) -> torch.Tensor:
        for axis in [axis for owner, axis in axes if owner is tensor]:
            tensor = tensor.index_select(axis, torch.arange(size, device=tensor.device) % tensor.shape[axis])
        return tensor

    return resize


def _submodule_results(module: Any, method: str, arguments: Inputs) -> dict[str, list[Any]]:
    """Of those that are called once, in the order in which they return."""
    calls: dict[str, list[Any]] = {}
    for name, submodule in list(module.named_modules())[1:]:
        if not isinstance(submodule, torch.jit.ScriptModule):
            submodule.register_forward_hook(
                lambda _, __, out, name=name: calls.setdefault(name, []).append(_cloned(out))
            )
    _call(module, method, arguments)
    return {name: _leaves(results) for name, results in calls.items() if len(results) == 1}
