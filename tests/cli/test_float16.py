"""`--fp16` halves a model, and keeps wide whatever would overflow."""

import onnx
import pytest
from program import CASES, SHAPES, cases_of, run

NEAR = ["--rtol", "0.02", "--atol", "0.01"]  # Float16 has three digits, and each layer rounds.


def test_the_file_is_halved_and_agrees(here):
    run("convert", SHAPES, "-o", "wide.onnx")
    run("convert", SHAPES, "-o", "narrow.onnx", "--fp16")
    assert (here / "narrow.onnx").stat().st_size < 0.55 * (here / "wide.onnx").stat().st_size
    run("verify", "narrow.onnx", *cases_of(SHAPES), *NEAR)


@pytest.mark.parametrize("form", ["trace", "pt2"])
def test_what_does_not_fit_stays_wide(form):
    case = CASES / f"analysis/beyond_halves-{form}"
    run("convert", *case.glob("model.pt*"), "--fp16", "--verify", case / "run0.npz", *NEAR)
    types = {weight.name: weight.data_type for weight in onnx.load("model.onnx").graph.initializer}
    assert (types["first.weight"], types["huge.weight"]) == (onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT)
