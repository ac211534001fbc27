"""Many models in one run."""

import contextlib
import json
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import (
    CHECKPOINT,
    CUSTOM_OPERATOR,
    FORMATS,
    LISTENER,
    PROGRAM,
    REPEATS,
    SHAPES,
    cases_of,
    files_in,
    run,
    store,
)

MIXED = {
    "shapes.pt": SHAPES,
    "shapes.npz": cases_of(SHAPES)[0],
    "shapes.txt": Path(__file__),
    "audio/listener.pt": LISTENER,
    "deep/er/repeats.v2.data": REPEATS,
    "weights.pth": CHECKPOINT,
    "cut.pt": FORMATS / "2.13-refuse-cut-short/model.pt",
    "pointer.PT": FORMATS / "2.13-refuse-pointer-file/model.pt",
    "custom.pt2": FORMATS / "2.13-refuse-custom-op-pt2/model.pt2",
    ".git/hidden.pt": SHAPES,
}
MANY = {f"{number:03}.pt": SHAPES for number in range(100)}


def statuses(*arguments, status=0, **options):
    lines = run("convert", *arguments, "--json", status=status, **options).stdout.splitlines()
    return {line["model"]: line["status"] for line in map(json.loads, lines)}


def outputs_in(folder):
    return sorted(name for name in files_in(folder) if not name.startswith(".torchport/"))


def test_a_mixed_folder_gets_a_true_report(here):
    store(here / "in", MIXED)
    store(here, {"more.pt": SHAPES, "named.pth": CHECKPOINT})
    done = run("convert", "in", "more.pt", "named.pth", "--out-dir", "out", "--report", "report.jsonl", status=1)

    assert done.stdout.splitlines() == [
        "4 converted, 0 up to date, 3 skipped, 4 failed",
        "missing operators:",
        "  example::frobnicate  blocks 1 model",
    ]
    assert "in/cut.pt:\nerror:" in done.stderr and "\r" not in done.stderr
    report = [json.loads(line) for line in (here / "report.jsonl").read_text().splitlines()]
    assert [(line["model"], line["status"]) for line in report] == [
        ("in/audio/listener.pt", "converted"),
        ("in/custom.pt2", "failed"),
        ("in/cut.pt", "failed"),
        ("in/deep/er/repeats.v2.data", "converted"),
        ("more.pt", "converted"),
        ("named.pth", "failed"),
        ("in/pointer.PT", "failed"),
        ("in/shapes.npz", "skipped"),
        ("in/shapes.pt", "converted"),
        ("in/shapes.txt", "skipped"),
        ("in/weights.pth", "skipped"),
    ]
    written = ["audio/listener.onnx", "audio/listener.state.npz", "deep/er/repeats.v2.onnx", "more.onnx", "shapes.onnx"]
    assert outputs_in(here / "out") == written
    assert [file["path"] for line in report for file in line["summary"]["files"]] == [f"out/{name}" for name in written]
    run("convert", SHAPES)
    assert (here / "out/shapes.onnx").read_bytes() == (here / "shapes.onnx").read_bytes()


def test_missing_operators_are_ranked_by_the_models_that_they_block(here):
    for name, operators in {"one": "aab", "two": "b"}.items():
        calls = "".join(f"  %{i + 1} : Tensor = my::{operator}(%{i})\n" for i, operator in enumerate(operators))
        (here / name).write_text(f"graph(%0 : Tensor):\n{calls}  return (%{len(operators)})\n")
    done = run("convert", "one", "two", "--out-dir", "out", "--input", "float32[2]", status=1)
    assert done.stdout.splitlines()[2:] == ["  my::b  blocks 2 models", "  my::a  blocks 1 model"]


def test_a_shared_output_is_an_error_before_any_work(here):
    store(here / "in", {"a.pt": SHAPES, "net.pt": SHAPES, "net.pt2": REPEATS})
    assert "`in/net.pt` and `in/net.pt2`" in run("convert", "in", "--out-dir", "out", status=2).stderr
    assert not (here / "out").exists()


def test_an_init_net_is_an_output_too(here):
    store(here / "in", {"net.pt": SHAPES, "net_init.pt": SHAPES})
    assert "share the output `net_init.pb`" in run("convert", "in", "--out-dir=out", "--to=caffe2", status=2).stderr
    assert not (here / "out").exists()


def test_nothing_is_taken_twice(here):
    store(here / "in", {"net.pt": SHAPES})
    os.symlink(".", "in/loop")
    assert statuses("in", "in/net.pt", "--out-dir", "in/out") == {"in/net.pt": "converted"}
    assert statuses("in", "--out-dir", "in/out") == {"in/net.pt": "up_to_date"}


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        (lambda: None, [], "up_to_date"),
        (lambda: None, ["--opset", "18"], "converted"),
        (lambda: os.utime("net.pt", (1, 1)), [], "converted"),
        (lambda: os.remove("out/net.state.npz"), [], "converted"),
        (lambda: os.truncate("out/net.onnx", 9), [], "converted"),
        (lambda: os.utime("out/net.onnx", (time.time() + 9,) * 2), [], "converted"),
        (lambda: os.truncate("out/.torchport/net.onnx.stamp", 200), [], "converted"),
    ],
)
def test_a_rerun_does_only_what_has_changed(change, options, expected, here):
    store(here, {"net.pt": LISTENER})
    statuses("net.pt", "--out-dir", "out")
    change()
    assert statuses("net.pt", "--out-dir", "out", *options) == {"net.pt": expected}


def started(*arguments):
    """The small pipe holds the batch back until its lines are read. A shell's background jobs ignore Ctrl-C."""
    return subprocess.Popen(
        [PROGRAM, "convert", *arguments, "--json"],
        stdout=subprocess.PIPE,
        text=True,
        pipesize=4096,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_midway_and_rerun_it_ends_with_the_same_bytes(stop, here):
    store(here / "in", MANY)
    statuses("in", "--out-dir", "whole")
    with started("in", "--out-dir", "out", "--jobs", "2") as process:
        for _ in range(5):
            process.stdout.readline()
        process.send_signal(stop)
        process.stdout.read()  # This ends when the workers have too.
    assert process.returncode == -stop
    assert files_in(here / "out").items() < files_in(here / "whole").items()
    assert set(statuses("in", "--out-dir", "out").values()) == {"up_to_date", "converted"}
    assert files_in(here / "out") == files_in(here / "whole")


def test_a_model_that_kills_its_process_stops_no_other(here):
    store(here / "in", MANY)
    with started("in", "--out-dir", "out", "--jobs", "1") as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        lines = []
        while not any("signal 9" in line for line in lines) and len(lines) < len(MANY):
            for child in children.read_text().split():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)
            lines.append(process.stdout.readline())
        lines += process.stdout.readlines()
    assert process.returncode == 1 and len(lines) == len(MANY)
    assert json.loads(lines[-1])["status"] == "converted"


def test_a_full_disk_leaves_earlier_outputs_whole(here):
    store(here, {"net.pt": SHAPES})
    statuses("net.pt", "--out-dir", "out")
    before = files_in(here)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert statuses("net.pt", "--out-dir", "out", "--opset", "18", status=1, preexec_fn=no_room) == {"net.pt": "failed"}
    assert files_in(here) == before


def test_shards_split_the_list_evenly_whatever_its_order(here):
    names = list(MANY)[:7]
    store(here, dict.fromkeys(names, SHAPES))
    parts = [
        statuses(*names[::step], "--out-dir", "out", "--shard", shard)
        for shard, step in [("1/3", 1), (" 2 / 3 ", -1), ("3/3", 1)]
    ]
    assert [sorted(part) for part in parts] == [names[0::3], names[1::3], names[2::3]]


def test_checkpoints_convert_when_the_target_is_weights(here):
    store(here / "in", {"weights.pth": CHECKPOINT})
    statuses("in", "--out-dir", "out", "--to", "safetensors")
    assert outputs_in(here / "out") == ["weights.safetensors"]


def test_a_terminal_gets_a_bar():
    screen, terminal = pty.openpty()
    run("convert", SHAPES, LISTENER, "--out-dir", "out", stderr=terminal)
    assert b"] 1/2" in os.read(screen, 4096)


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ([CUSTOM_OPERATOR], "--out-dir"),
        (["--jobs", "2"], "--out-dir"),
        (["--out-dir", "out", "-o", "a.onnx"], "one model"),
        (["--out-dir", "out", "--jobs", "0"], "at least 1"),
        (["--out-dir", "out", "--shard", "0/2"], "count from 1"),
        (["--out-dir", "out", "--shard", "2"], "2/8"),
        (["--out-dir", "out", "--input", "float32"], "float32"),
        ([".", "--out-dir", ".", "--shard", "1/2"], "folder that they read"),
    ],
)
def test_bad_usage(options, mention):
    assert mention in run("convert", SHAPES, *options, status=2).stderr
    assert os.listdir() == []
