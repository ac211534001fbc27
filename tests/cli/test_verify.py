"""`torchport verify` and `convert --verify`, in the real ONNX Runtime."""

import json
import os

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from program import LISTENER, REPEATS, SHAPES, cases_of, files_in, run


def write_model(text):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}'), "net.onnx")


def verify(status, *options, **arrays):
    np.savez("case.npz", **arrays)
    return run("verify", "net.onnx", "case.npz", *options, status=status)


@pytest.mark.parametrize("sample", [SHAPES, REPEATS, LISTENER], ids=lambda path: path.name)
def test_every_sample_passes(sample):
    cases = cases_of(sample)
    assert "verified" in run("convert", sample, "-o", "net.onnx", *(f"--verify={case}" for case in cases)).stdout
    assert run("verify", "net.onnx", *cases).stdout.endswith(f"{len(cases)} outputs within tolerance\n")


def test_state_makes_the_order_of_cases_matter():
    run("convert", LISTENER)
    run("verify", "listener.onnx", *reversed(cases_of(LISTENER)), status=1)


def test_a_changed_weight_fails_in_the_output_that_it_feeds():
    run("convert", SHAPES, "-o", "net.onnx", "--also-output", "features")
    model, case = onnx.load("net.onnx"), dict(np.load(cases_of(SHAPES)[0]))
    features = onnxruntime.InferenceSession("net.onnx").run(["features"], {"image": case["image"]})[0]
    bias = next(weight for weight in model.graph.initializer if weight.name == "classify.bias")
    bias.raw_data = (np.frombuffer(bias.raw_data, np.float32) + np.float32([0, 0, 0.5, 0])).tobytes()
    onnx.save(model, "net.onnx")

    result = json.loads(verify(1, "--json", features=features, **case).stdout)
    (failed,) = [each for each in result["comparisons"] if not each["passed"]]
    assert (result["passed"], len(result["comparisons"])) == (False, 2)
    assert (failed["output"], failed["differing"], failed["worst_at"]) == ("output", 1, [0, 2])
    assert failed["absolute_error"] == pytest.approx(0.5, abs=1e-3)


X = np.float32([[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("arrays", "status", "mention"),
    [
        ({"x": X, "y": -X}, 0, "all equal"),
        ({"input_0": X, "output_0": -X}, 0, "all equal"),
        ({"x": np.asfortranarray(X), "output_0": (-X).astype(">f4")}, 0, "all equal"),
        ({"x": X[:0], "y": X[:0]}, 0, "0 of 0"),
        ({"x": X, "y": -X + (X == 6)}, 1, "[1,2] is -6, not -5"),
        ({"x": X, "y": np.where(X == 2, np.nan, -X)}, 1, "[0,1] is -2, not nan"),
        ({"x": X, "y": -X.ravel()}, 1, "is float32[2,3], not float32[6]"),
        ({"x": X, "y": -X.astype(np.float64)}, 1, "is float32[2,3], not float64[2,3]"),
        ({"x": X}, 1, "nothing to compare"),
        ({"y": X}, 1, "no array `x` or `input_0`"),
        ({"x": X, "y": -X, "output_1": X}, 1, "`output_1` is none of"),
        ({"x": X.astype(np.float64), "y": -X}, 1, "takes float32"),
        ({"x": X.T, "y": -X.T}, 1, "invalid dimensions"),
        ({"x": np.array([None]), "y": X}, 1, "not supported"),
    ],
)
def test_cases(arrays, status, mention):
    write_model("net (float[n,3] x) => (float[n,3] y) { y = Neg(x) }")
    done = verify(status, **arrays)
    assert mention in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--atol", " 2E-1 "], 0),
        (["--rtol", "0.2"], 0),
        (["--rtol=-1"], 2),
        (["--atol", "nan"], 2),
        (["--atol", "0,2"], 2),
    ],
)
def test_tolerances(options, status):
    write_model("net (float[n,3] x) => (float[n,3] y) { y = Neg(x) }")
    verify(status, *options, x=X, y=0.1 - X)


def test_places_win_over_names_that_look_like_places():
    write_model("net (float[2,3] input_1, float[2,3] x) => (float[2,3] y) { y = Sub(input_1, x) }")
    verify(0, input_0=3 * X, input_1=X, output_0=2 * X)


def test_text_bfloat16_and_sequences():
    write_model(
        "net (string[2,2] a, bfloat16[2,3] b, float[2,3] c) => (string[2,2] x, bfloat16[2,3] y, seq(float[2,3]) z)"
        "{ x = Identity(a)  y = Identity(b)  z = SequenceConstruct(c, c) }"
    )
    words = np.array([["", "café"], ["天気", "new york"]])
    arrays = {"a": np.asfortranarray(words), "b": X, "c": X, "y": X, "z.0": X, "output_3": X}
    assert "4 of 4" in verify(0, x=words, **arrays).stdout
    assert '[0,1] is "caf' in verify(1, x=words.T, **arrays).stdout


def test_weights_in_a_file_of_their_own():
    run("convert", SHAPES, "-o", "whole.onnx")
    onnx.save(onnx.load("whole.onnx"), "net.onnx", save_as_external_data=True, location="net.onnx.data")
    assert os.path.getsize("net.onnx.data") > os.path.getsize("net.onnx")
    run("verify", "net.onnx", *cases_of(SHAPES))


def test_convert_keeps_no_output_that_fails(here):
    run("convert", SHAPES, "-o", "net.onnx")
    before = files_in(here)
    done = run("convert", LISTENER, "-o", "net.onnx", "--verify", cases_of(LISTENER)[1], status=1)
    assert "the output `output` differs" in done.stderr
    assert files_in(here) == before


def test_files_that_are_not_what_they_should_be():
    run("convert", SHAPES)
    assert "as an ONNX model" in run("verify", SHAPES, *cases_of(SHAPES), status=1).stderr
    assert "not a NumPy archive" in run("verify", "shapes.onnx", SHAPES, status=1).stderr
    assert "no file `absent.npz`" in run("verify", "shapes.onnx", "absent.npz", status=1).stderr


def test_without_the_runtime_it_says_how_to_get_it():
    environment = {"TORCHPORT_ONNXRUNTIME": "./absent.so"}
    run("convert", SHAPES, env=environment)
    assert (
        "pip install onnxruntime" in run("verify", "shapes.onnx", *cases_of(SHAPES), status=1, env=environment).stderr
    )
