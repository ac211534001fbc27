"""`--keep-op`, with the kept operator really run by a plug-in of ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnxruntime_extensions import PyCustomOpDef, get_library_path, onnx_op
from program import CUSTOM_OPERATOR, FORMATS, run

EXPORTED = FORMATS / "2.13-refuse-custom-op-pt2/model.pt2"  # frobnicate(x.relu()) + 1


@onnx_op(op_type="example::frobnicate", inputs=[PyCustomOpDef.dt_float], outputs=[PyCustomOpDef.dt_float])
def frobnicate(x):
    return x * 3


def test_a_kept_operator_runs_in_a_plug_in():
    run("convert", EXPORTED, "-o", "kept.onnx", "--keep-op", "example::frobnicate")
    onnx.checker.check_model("kept.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(get_library_path())
    x = np.linspace(-1, 1, 8, dtype=np.float32).reshape(2, 4)
    (result,) = onnxruntime.InferenceSession("kept.onnx", options).run(None, {"x": x})
    np.testing.assert_allclose(result, np.maximum(x, 0) * 3 + 1, rtol=1e-6)


def test_the_refusal_shows_the_option():
    assert "--keep-op example::frobnicate" in run("convert", EXPORTED, status=1).stderr


def test_a_file_without_result_types_says_so():
    done = run("convert", CUSTOM_OPERATOR, "--input", "float32[2,4]", "--keep-op", "example::frobnicate", status=1)
    assert "does not record the types" in done.stderr
