"""Write one conformance case: a model file, PyTorch's own results for it, and what must happen.

A case is a folder holding the model, `case.json` and one `runN.npz` per set of inputs
(`input_0`, `input_1`, ... and `output_0`, `output_1`, ..., nested values flattened in order).
Runs on every PyTorch from 1.6 on, so that old releases can write their own files.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np
import torch


def flatten(value: Any) -> list[np.ndarray]:
    """The tensors and numbers inside a nested value, in order; None is left out."""
    if value is None:
        return []
    if isinstance(value, torch.Tensor):
        tensor = value.dequantize() if value.is_quantized else value
        return [tensor.detach().cpu().contiguous().numpy().copy()]
    if isinstance(value, (bool, int, float)):
        return [np.asarray(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    raise TypeError(f"cannot record a {type(value).__name__}")


def cloned(value: Any) -> Any:
    """A deep copy of nested tensors, so that a model that writes to its input spoils nothing."""
    if isinstance(value, torch.Tensor):
        return value.detach().clone()
    if isinstance(value, dict):
        return {key: cloned(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(cloned(item) for item in value)
    return value


def input_specs(runs: Sequence[Sequence[np.ndarray]]) -> list[str]:
    """One `--input` value per input. Sizes that differ between runs become shared symbols."""
    symbols: dict[tuple[int, ...], str] = {}
    specs = []
    for arrays in zip(*runs):
        dims = [
            str(sizes[0]) if len(set(sizes)) == 1 else symbols.setdefault(sizes, f"d{len(symbols)}")
            for sizes in zip(*(array.shape for array in arrays))
        ]
        specs.append(f"{arrays[0].dtype.name}[{','.join(dims)}]")
    return specs


def describe(folder: Path, **fields: Any) -> None:
    """Write `case.json`; README.md lists its fields."""
    (folder / "case.json").write_text(json.dumps(fields, indent=1) + "\n")


def record(
    model: Path,
    reference: Callable[..., Any],
    runs: Sequence[tuple[Any, ...]],
    *,
    pass_inputs: bool = True,
    **fields: Any,
) -> None:
    """Make the folder of `model` a case whose right answers come from calling `reference`.

    `pass_inputs` is false where the converter must do without `--input`.
    """
    inputs = [flatten(args) for args in runs]
    for index, (args, arrays) in enumerate(zip(runs, inputs)):
        with torch.no_grad():
            outputs = flatten(reference(*cloned(args)))
        named: dict[str, Any] = {f"input_{i}": array for i, array in enumerate(arrays)}
        named.update({f"output_{i}": array for i, array in enumerate(outputs)})
        np.savez(model.parent / f"run{index}.npz", **named)
    if pass_inputs:
        fields["inputs"] = input_specs(inputs)
    describe(model.parent, model=model.name, expect="match", torch=torch.__version__, **fields)
