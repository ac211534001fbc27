"""Converts saved PyTorch models, with no need for PyTorch.

Every option of the command line is a keyword here, and every refusal is an `Error`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from ._program import StrPath, run
from ._results import (
    Comparison,
    Diagnostic,
    Error,
    File,
    ModelOutcome,
    Port,
    SourceLine,
    Summary,
    UsageError,
    Verification,
    from_json,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from typing_extensions import Unpack

__all__ = [
    "Comparison", "Diagnostic", "Error", "File", "Options", "ModelOutcome", "Port", "SourceLine", "Summary",
    "UsageError", "Verification", "convert", "convert_many", "inspect", "verify",
]  # fmt: skip


class Options(TypedDict, total=False):
    """The options of `torchport convert` that say what to make of a model."""

    to: str
    input: str | Sequence[str] | Mapping[str, str]
    set: Mapping[str, object]
    method: str
    output_names: str | Sequence[str]
    also_output: str | Sequence[str]
    vocab: Mapping[str, StrPath]
    labels: Mapping[str, StrPath]
    opset: int
    fp16: bool
    keep_op: str | Sequence[str]


def _paths(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def convert(
    model: StrPath,
    output: StrPath | None = None,
    *,
    verify: StrPath | Iterable[StrPath] = (),
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Converts one file. With `verify`, the output is kept only if it gives the results in those cases."""
    checks = {"verify": _paths(verify), "rtol": rtol, "atol": atol}
    return from_json(Summary, run("convert", [model], {"output": output, **checks, **options})[0])


def convert_many(
    models: StrPath | Iterable[StrPath],
    out_dir: StrPath,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    shards: int = 32,
    **options: Unpack[Options],
) -> list[ModelOutcome]:
    """Converts files and folders into `out_dir`, skipping what is up to date. A model that fails is only an outcome.

    With an `executor`, the work is `shards` tasks of one job each unless `jobs` says otherwise. Its workers must see
    the same files under the same paths. A task that runs again does only what is left.
    """
    operands = [os.path.abspath(path) for path in _paths(models)]
    common = {"out_dir": os.path.abspath(out_dir), "jobs": jobs, **options}
    if executor is None:
        lines = run("convert", operands, common)
    else:
        if shards < 1:
            raise UsageError("there must be at least one shard")
        parts = [{**common, "jobs": jobs or 1, "shard": f"{k + 1}/{shards}"} for k in range(shards)]
        tasks = [executor.submit(run, "convert", operands, part) for part in parts]
        lines = [line for task in tasks for line in task.result()]
    return sorted(from_json(list[ModelOutcome], lines), key=lambda outcome: outcome.model)


def inspect(model: StrPath) -> dict[str, Any]:
    """What `torchport inspect --json` says of a file."""
    return run("inspect", [model], {})[0]


def verify(
    model: StrPath, cases: StrPath | Iterable[StrPath], *, rtol: float | None = None, atol: float | None = None
) -> Verification:
    """Runs an ONNX model on recorded cases, in order. A mismatch is a false result, and no exception."""
    return from_json(Verification, run("verify", [model, *_paths(cases)], {"rtol": rtol, "atol": atol})[0])
