"""Run ONNX models in OpenVINO, on the CPU and in float32."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import openvino
from serving import serve


def run(path: Path, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    # By default it computes in bfloat16 wherever the processor can.
    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return list(model(list(inputs)).to_tuple())


if __name__ == "__main__":
    serve(run)
