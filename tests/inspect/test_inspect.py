"""What `inspect` says, in the terminal and as JSON."""

import json
import os
import pickle
import re
import shutil
import subprocess
import zipfile
from collections import Counter

import numpy as np
import pytest
from program import CHECKPOINT, CUSTOM_OPERATOR, FORMATS, LISTENER, PROGRAM, REPEATS, ROOT, SHAPES, files_in, run
from score import find_cases, unpacked
from script_archive import write_archive


def inspected(model, *options, status=0):
    return json.loads(run("inspect", model, "--json", *options, status=status).stdout)


def by_name(rows, field):
    return {row["name"]: row[field] for row in rows}


@pytest.mark.parametrize(
    ("model", "mentions"),
    [
        (SHAPES, ["TorchScript archive", "float32[batch,3,32,32]", "aten::_convolution", "-o shapes.onnx"]),
        (REPEATS, ["exported program", "aten::linear", "parameters"]),
        (LISTENER, ["forward(frame: Tensor)", "state", "memory"]),
        (CHECKPOINT, ["no graph", "weight", "-o model.safetensors", "collections.OrderedDict"]),
        (CUSTOM_OPERATOR, ["blocked", "example::frobnicate", "--input 'x="]),
    ],
)
def test_one_screen(model, mentions, here):
    text = run("inspect", model).stdout
    assert [mention for mention in mentions if mention not in text] == []
    assert len(text.splitlines()) <= 45 and files_in(here) == {}


@pytest.mark.parametrize(("model", "options"), [(SHAPES, ["--input", "float32[1,3,32,32]"]), (CHECKPOINT, [])])
def test_verdicts_come_true(model, options):
    name = shutil.copy(model, "it's a $(model).pt")
    for verdict in inspected(name, *options)["verdicts"]:
        if verdict["blockers"]:
            assert verdict["blockers"][0]["message"] in run("convert", name, "--to", verdict["target"], status=1).stderr
        else:
            subprocess.run(verdict["command"], shell=True, check=True, env={"PATH": f"{PROGRAM.parent}:{os.defpath}"})


def test_values_are_those_that_numpy_finds():
    finite = np.random.default_rng(0).normal(size=1000)
    np.savez("arrays.npz", odd=np.append(finite, [np.nan, np.nan, -np.inf]), empty=np.zeros(0))
    odd, empty = inspected("arrays.npz")["tensors"]
    histogram = np.histogram(finite, 16)[0].tolist()
    assert odd["values"] == {"min": finite.min(), "max": finite.max(), "nan": 2, "infinite": 1, "histogram": histogram}
    assert empty["values"]["min"] is None


def test_a_callable_is_flagged_and_not_called(here):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("called",)

    (here / "model.pt").write_bytes(pickle.dumps({"weight": np.ones(2), "payload": Payload()}))
    assert [name for name, known in by_name(inspected("model.pt")["globals"], "is_known").items() if not known] == [
        "posix.mkdir"
    ]
    assert re.search("UNKNOWN +posix.mkdir", run("inspect", "model.pt").stdout)
    assert not os.path.exists("called")


def test_control_characters_do_not_reach_the_terminal():
    escape = "\x1b[2J\x07"
    np.savez(f"{escape}.npz", **{escape: np.ones(2)})
    for model in f"{escape}.npz", write_archive("net.pt", ["x = ops.example.missing(x)"], escape):
        text = run("inspect", model, "--input", "float32[2]").stdout
        assert r"\x1b[2J" in text and text.replace("\n", "").isprintable()


def test_damaged_code_leaves_the_tensors():
    with zipfile.ZipFile(SHAPES) as whole, zipfile.ZipFile("model.pt", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, "class (" if name.endswith(".py") else whole.read(name))
    found = inspected("model.pt", status=1)
    assert found["faults"] and found["entries"] and not any(verdict["command"] for verdict in found["verdicts"])
    assert by_name(found["tensors"], "values") == by_name(inspected(SHAPES)["tensors"], "values")


def test_only_the_full_forms_read_the_weights():
    with open(shutil.copy(SHAPES, "model.pt"), "r+b") as file, zipfile.ZipFile(SHAPES) as archive:
        largest = max(archive.infolist(), key=lambda entry: entry.compress_size)
        file.seek(largest.header_offset + largest.compress_size)
        file.write(b"damage")
    assert "-o model.onnx" in run("inspect", "model.pt").stdout
    assert "CRC" in inspected("model.pt", status=1)["faults"][0]["message"]


def test_the_report_does_not_replace_the_model():
    run("inspect", shutil.copy(SHAPES, "model.pt"), "-o", "model.pt", status=1)
    assert zipfile.is_zipfile("model.pt")


def test_every_format():
    cases = [case for case in find_cases(unpacked(), ["formats"]) if case.fields["expect"] != "refuse"]
    assert cases
    for case in cases:
        run("inspect", case.model, "-o", "report.html")


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from objects_in(inner)


def test_every_field_is_documented():
    fields = {name for model in (SHAPES, CUSTOM_OPERATOR) for each in objects_in(inspected(model)) for name in each}
    page = (ROOT / "docs/inspect.md").read_text()
    assert sorted(name for name in fields if f"`{name}`" not in page) == []


@pytest.mark.skipif(not (ROOT / ".cache/torch.done").exists(), reason="`scripts/setup torch` installs PyTorch")
@pytest.mark.parametrize(
    "model", [SHAPES, LISTENER, FORMATS / "2.13-script-views/model.pt", FORMATS / "2.13-zip-cuda-storages/model.pt"]
)
def test_sizes_are_those_of_model_dump(model):
    command = [ROOT / ".cache/torch/bin/python", "-m", "torch.utils.model_dump", "--style", "json", model]
    dump = json.loads(subprocess.check_output(command))["model"]
    files = [entry for entry in dump["zip_files"] if not entry["filename"].endswith("/")]  # Folders are overhead.
    stored, compressed = (
        sum(entry["compressed_size"] for entry in files if entry["compression"] == method)
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    )
    memory = Counter()
    for part in "model_data", "constants":
        storages = {tuple(each["__tensor_v2__"][0]) for each in objects_in(dump[part]) if "__tensor_v2__" in each}
        for dtype, _, device, count in storages:
            memory[device] += count * {"Float": 4, "Long": 8}[dtype]

    found = inspected(model)
    overhead = dump["file_size"] - stored - compressed
    assert found["sizes"] == {
        "file": dump["file_size"],
        "stored": stored,
        "compressed": compressed,
        "overhead": overhead,
    }
    assert by_name(found["devices"], "bytes") == memory
