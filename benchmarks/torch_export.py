"""The peer: `torch.onnx.export` on a saved model, as `python torch_export.py MODEL OUTPUT RUN0.npz RUN1.npz`.

TorchScript takes the older exporter, and an exported program the newer. Sizes that differ between the runs vary.
"""

import sys

import numpy as np
import torch


def load_script(model: str) -> torch.nn.Module:
    try:
        return torch.jit.load(model)
    except RuntimeError:
        import torchvision  # noqa: F401  A detector needs its operators. Other models are spared the wait.

        return torch.jit.load(model)


def export(model: str, output: str, *runs: str) -> None:
    if model.endswith(".pt2"):
        torch.onnx.export(torch.export.load(model), f=output, dynamo=True, verbose=False)
        return
    first, second = (np.load(run) for run in runs)
    names = [name for name in first if name.startswith("input_")]
    varying = {
        name: {axis: f"n{a}_{b}" for axis, (a, b) in enumerate(zip(first[name].shape, second[name].shape)) if a != b}
        for name in names
    }
    examples = tuple(torch.from_numpy(first[name]) for name in names)
    torch.onnx.export(
        load_script(model), examples, output, dynamo=False, opset_version=17, input_names=names, dynamic_axes=varying
    )


if __name__ == "__main__":
    export(*sys.argv[1:])
