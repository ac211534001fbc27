"""Run Caffe2 models in the real Caffe2 runtime (PyTorch 1.10.2).

Unicode arrays stand for string tensors, in both directions.

`NAME.pb` is a predict net whose init net is `NAME_init.pb`; `NAME.c2` is a minidb predictor file.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from caffe2.proto import caffe2_pb2, metanet_pb2
from caffe2.python import workspace
from caffe2.python.predictor import predictor_exporter, predictor_py_utils
from caffe2.python.predictor_constants import predictor_constants
from serving import serve


class Loaded(NamedTuple):
    """A net that is ready to run in the current workspace, with the names of its blobs."""

    net: caffe2_pb2.NetDef
    inputs: list[str]
    outputs: list[str]


def load_nets(path: Path) -> Loaded:
    """Read a predict net and run the init net beside it."""
    net = caffe2_pb2.NetDef.FromString(path.read_bytes())
    init = caffe2_pb2.NetDef.FromString(path.with_name(f"{path.stem}_init.pb").read_bytes())
    workspace.RunNetOnce(init)
    weights = {name for op in init.op for name in op.output}
    inputs = [name for name in net.external_input if name not in weights]
    return Loaded(net, inputs, list(net.external_output))


def load_predictor(path: Path) -> Loaded:
    """Load a predictor file through Caffe2's own loader."""
    net = predictor_exporter.prepare_prediction_net(str(path), "minidb")
    meta = metanet_pb2.MetaNetDef.FromString(workspace.FetchBlob(predictor_constants.META_NET_DEF))
    inputs = predictor_py_utils.GetBlobs(meta, predictor_constants.INPUTS_BLOB_TYPE)
    outputs = predictor_py_utils.GetBlobs(meta, predictor_constants.OUTPUTS_BLOB_TYPE)
    return Loaded(net.Proto(), list(inputs), list(outputs))


def feed(name: str, array: np.ndarray) -> None:
    """Store an array in a blob; text becomes UTF-8 strings."""
    if array.dtype.kind == "U":
        strings = [text.encode() for text in array.flat]
        array = np.array(strings, dtype=object).reshape(array.shape)
    workspace.FeedBlob(name, array)


def fetch(name: str) -> np.ndarray:
    """The tensor in a blob; strings become text."""
    value = workspace.FetchBlob(name)
    if not isinstance(value, np.ndarray):
        raise ValueError(f"output {name!r} is not a tensor")
    if value.dtype == object:
        return np.array([item.decode() for item in value.flat], dtype=str).reshape(value.shape)
    return value


def run(path: Path, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The outputs of the model at `path`.

    The net runs twice and the second result counts. Blobs outlive a run, so a net that
    overwrites its own weights is right only the first time, which is of no use to a server.
    """
    loaders = {".pb": load_nets, ".c2": load_predictor}
    if path.suffix not in loaders:
        raise ValueError(f"{path.name} ends in neither .pb nor .c2")
    model = loaders[path.suffix](path)
    # Caffe2's mobile exporter fills the inputs too, with placeholders; they are listed first.
    names = model.inputs or list(model.net.external_input)[: len(inputs)]
    if len(inputs) != len(names):
        raise ValueError(f"the net takes {names}, but got {len(inputs)} inputs")
    if not model.outputs:
        raise ValueError("the net has no outputs")
    for name in names:
        workspace.CreateBlob(name)
    workspace.CreateNet(model.net, overwrite=True)
    for _ in range(2):
        for name, array in zip(names, inputs):
            feed(name, array)
        workspace.RunNet(model.net.name)
    return [fetch(name) for name in model.outputs]


if __name__ == "__main__":
    serve(run)
