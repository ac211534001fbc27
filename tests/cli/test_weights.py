"""Weights files, as the real NumPy and safetensors packages read them."""

import json
import pickle

import numpy as np
import pytest
from program import FORMATS, SHAPES, run
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

WEIGHTS_CASES = sorted(path.parent for path in FORMATS.glob("*/weights.npz"))


def assert_same(got, want):
    assert sorted(got) == sorted(want)
    for name, array in want.items():
        assert (got[name].shape, got[name].dtype.name) == (array.shape, array.dtype.name), name
        np.testing.assert_array_equal(got[name], array, err_msg=name)


@pytest.mark.parametrize("case", WEIGHTS_CASES, ids=lambda case: case.name)
def test_safetensors_hold_what_pytorch_loads(case):
    model = case / json.loads((case / "case.json").read_text())["model"]
    want = dict(np.load(case / "weights.npz"))
    if any(array.dtype == np.complex128 for array in want.values()):
        assert "complex128" in run("convert", model, "-o", "out.safetensors", status=1).stderr
    else:
        run("convert", model, "-o", "out.safetensors")
        assert_same(load_file("out.safetensors"), want)


def test_safetensors_keep_bfloat16_and_npz_widens_it(here):
    header = b'{"w":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}}'
    (here / "in").write_bytes(len(header).to_bytes(8, "little") + header + b"\x80\x3f\x20\xc0")
    run("convert", "in", "-o", "out.safetensors")
    with safe_open("out.safetensors", "numpy") as written:
        assert written.get_slice("w").get_dtype() == "BF16"
    run("convert", "out.safetensors", "-o", "out.npz")
    assert_same(np.load("out.npz"), {"w": np.float32([1, -2.5])})


@pytest.mark.parametrize("protocol", range(6))
def test_every_pickle_protocol(here, protocol):
    array = np.arange(6.0).reshape(2, 3).T
    (here / "in").write_bytes(pickle.dumps({'é"\\': [2**80, array], "names": np.array(["cat"])}, protocol))
    run("convert", "in", "-o", "out.safetensors")
    assert_same(load_file("out.safetensors"), {'é"\\.1': array})


def test_more_arrays_than_a_plain_zip_can_count():
    save_file({str(number): np.int32([number]) for number in range(2**16 + 1)}, "in")
    run("convert", "in", "-o", "out.npz")
    written = np.load("out.npz")
    assert (len(written), written["65536"].tolist()) == (2**16 + 1, [65536])


def test_no_name_leads_out_of_an_npz():
    save_file({"../w": np.zeros(1)}, "in")
    assert "not safe" in run("convert", "in", "-o", "out.npz", status=1).stderr


def test_a_graph_file_gives_its_weights():
    run("convert", SHAPES, "-o", "out.npz")
    run("convert", SHAPES, "-o", "out.safetensors")
    assert any(name.endswith(".weight") for name in np.load("out.npz"))
    assert_same(load_file("out.safetensors"), dict(np.load("out.npz")))
