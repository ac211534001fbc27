"""What `torchport convert` writes and says, and how it takes its options."""

import os
import pty
import re
import subprocess
import zipfile

import numpy as np
import onnx
import onnxruntime
import pytest
from program import CHECKPOINT, LISTENER, PROGRAM, REPEATS, ROOT, SHAPES, cases_of, files_in, run


def metadata(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


@pytest.mark.parametrize("sample", [SHAPES, REPEATS, LISTENER], ids=lambda path: path.name)
def test_samples_convert_without_options_and_match_pytorch(sample, here):
    run("convert", sample)
    session = onnxruntime.InferenceSession(f"{sample.stem}.onnx")
    state = dict(np.load("listener.state.npz")) if sample == LISTENER else {}
    assert len(cases_of(sample)) >= 2
    for path in cases_of(sample):
        case = dict(np.load(path))
        expected = case.pop("output")
        output, *carried = session.run(None, case | state)
        state = dict(zip(state, carried, strict=True))
        np.testing.assert_allclose(output, expected, rtol=1e-4, atol=1e-4)


def test_summary_shows_the_signature():
    done = run("convert", SHAPES, "-o", "net.onnx", "--output-names", "scores")
    first, *rows = done.stdout.splitlines()
    assert re.fullmatch(r"wrote net\.onnx \(ONNX opset 17, \d+ nodes, [\d.]+ kB\)", first)
    assert [row.split() for row in rows] == [
        ["input", "image", "float32[batch,3,32,32]"],
        ["output", "scores", "float32[batch,4]"],
    ]
    assert done.stderr == ""


def test_convert_is_the_same_program_and_gives_the_same_bytes(here):
    run("convert", SHAPES, "-o", "a.onnx")
    subprocess.run([PROGRAM.with_name("convert"), SHAPES, "-o", "b.onnx"], check=True)
    assert (here / "a.onnx").read_bytes() == (here / "b.onnx").read_bytes()


def test_metadata_has_the_version_and_the_text_entries(here):
    (here / "net.pt").write_bytes(SHAPES.read_bytes())
    with zipfile.ZipFile("net.pt", "a") as archive:
        archive.writestr("shapes/extra/blob", b"\0\xff")
    assert "`blob` is left out" in run("convert", "net.pt").stdout
    version = run("--version").stdout.split()[1]
    assert metadata("net.onnx") == {"torchport.version": version, "labels.txt": "disc\nsquare\ndiamond\ncross\n"}


@pytest.mark.parametrize(
    "options",
    [
        ["--input", " Float32 [ n , 3 , 32 , 32 ] "],
        ["--input", " image = FLOAT32[n, 3, 32, 32]\r"],
        ["--input=torch.float32[n,3,32,32]", "--to", " ONNX "],
        ["--input", "float32[n,3,32,32]", "--opset", " 17 ", "--method", " forward ", "--output-names", " output "],
    ],
)
def test_spaces_and_letter_case_make_no_difference(options, here):
    run("convert", SHAPES, "-o", "clean.onnx", "--input", "float32[n,3,32,32]")
    run("convert", SHAPES, "-o", "typed.ONNX", *options)
    assert (here / "typed.ONNX").read_bytes() == (here / "clean.onnx").read_bytes()


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        (["--frobnicate"], "--frobnicate"),
        (["--outp", "a.onnx"], "--outp"),
        (["--opset"], "missing"),
        (["--opset", "new"], "whole number"),
        (["--opset", "12"], "13 to 23"),
        (["-o", "a.onnx", "-o", "b.onnx"], "more than once"),
        (["-o", ""], "empty"),
        (["-o", "model.tflite"], ".onnx"),
        (["--to", "tflite"], "no target `tflite`"),
        (["-o", "a.npz", "--opset", "17"], "only for ONNX"),
        (["-o", "a.npz", "--input", "float32[1]"], "only weights"),
        (["--input", "float[1,3]"], "not a dtype"),
        (["--input", "float32[1,3"], "float32[1,3"),
        (["--input", "float32[-1,3]"], "`batch`"),
        (["--input", "float32[None,3]"], "`batch`"),
        (["--input", "float32[1x3x32x32]"], "1x3x32x32"),
        (["--input", "float32[99999999999999999999]"], "99999999999999999999"),
        (["--input", "float32[1],float32[1]"], "an option of its own"),
        (["--set", "sr"], "sr=16000"),
        (["--output-names", "a,,b"], "empty name"),
        (["--output-names", "a,a"], "twice"),
        (["--dump", "all"], "`aten` or `ir`"),
    ],
)
def test_bad_usage(options, mention, here):
    done = run("convert", SHAPES, *options, status=2)
    assert mention in done.stderr
    assert (done.stdout, files_in(here)) == ("", {})


@pytest.mark.parametrize("words", [[], ["model.pt"], ["convert"], ["ops", "more"]])
def test_bad_commands(words):
    assert "help:" in run(*words, status=2).stderr


@pytest.mark.parametrize(("stage", "mention"), [("aten", "aten::linear"), (" IR ", "%image: float32[batch,3,32,32]")])
def test_dump_prints_and_writes_nothing(stage, mention, here):
    assert mention in run("convert", SHAPES, "--dump", stage).stdout
    assert files_in(here) == {}


def test_weights_come_out_of_a_checkpoint():
    run("convert", CHECKPOINT, "--to", "npz")
    assert any(name.endswith(".weight") for name in np.load("model.npz"))


def test_every_command_has_help_with_examples():
    commands = re.findall(r"^  ([a-z]+) .*  [A-Z]", run("--help").stdout, re.MULTILINE)
    assert {"convert", "inspect", "ops"} <= set(commands)
    for command in commands:
        assert re.search(f"Examples:\n.*\n  torchport {command} ", run(command, "--help").stdout)


def test_colour_is_only_for_a_terminal():
    assert "\x1b" not in run("convert", "absent.pt", status=1).stderr
    for environment, is_coloured in [({}, True), ({"NO_COLOR": "1"}, False)]:
        screen, terminal = pty.openpty()
        run("convert", "absent.pt", status=1, stderr=terminal, env=environment)
        assert (b"\x1b[" in os.read(screen, 4096)) == is_coloured


def test_the_page_of_operators_is_current():
    page = subprocess.run([ROOT / "scripts/list-operators"], capture_output=True, text=True, check=True).stdout
    assert "`conv2d`" in page
    assert (ROOT / "docs/operators.md").read_text() == page, "run scripts/list-operators > docs/operators.md"
