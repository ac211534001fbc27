"""Outputs appear whole or not at all, and never at the cost of an input or an earlier output."""

import os
import pty
import resource
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import CASES, CUSTOM_OPERATOR, LISTENER, PROGRAM, SHAPES, files_in, run


@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
def test_the_input_is_not_overwritten(alias, here):
    (here / "net.onnx").write_bytes(SHAPES.read_bytes())
    if alias:
        alias("net.onnx", "alias.onnx")
    assert "is the input" in run("convert", "net.onnx", "-o", "alias.onnx" if alias else "./net.onnx", status=1).stderr
    assert set(files_in(here).values()) == {SHAPES.read_bytes()}


def test_an_input_with_a_companions_name_is_kept(here):
    (here / "net.state.npz").write_bytes(SHAPES.read_bytes())
    run("convert", "net.state.npz", "-o", "net.onnx")
    assert (here / "net.state.npz").read_bytes() == SHAPES.read_bytes()


@pytest.mark.parametrize(
    ("make", "output", "mention"),
    [
        (os.mkdir, "taken.onnx", "is a folder"),
        (os.mkfifo, "taken.onnx", "not a regular file"),
        (os.mkdir, "absent/net.onnx", "no folder `absent`"),
        (os.mkdir, "n" * 300 + ".onnx", "too long"),
    ],
)
def test_places_that_cannot_be_written(make, output, mention, here):
    make("taken.onnx")
    assert mention in run("convert", SHAPES, "-o", output, status=1).stderr
    assert os.listdir() == ["taken.onnx"]


def test_a_link_is_written_through(here):
    (here / "real.onnx").write_text("earlier")
    os.symlink("real.onnx", "link.onnx")
    run("convert", SHAPES, "-o", "link.onnx")
    assert (here / "link.onnx").is_symlink() and (here / "real.onnx").stat().st_size > 1000


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize(
    ("model", "limit", "mention"), [(CUSTOM_OPERATOR, None, "error"), (SHAPES, no_room, "cannot write")]
)
def test_a_failure_leaves_the_earlier_output_and_its_companion(model, limit, mention, here):
    run("convert", LISTENER, "-o", "net.onnx")
    before = files_in(here)
    assert mention in run("convert", model, "-o", "net.onnx", status=1, preexec_fn=limit).stderr
    assert files_in(here) == before


@pytest.mark.parametrize("room", [1000, 2_500_000, 3_999_000])
def test_a_disk_that_fills_at_any_point_is_noticed(room, here):
    np.save("big.npy", np.zeros(1_000_000, np.float32))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    assert "too large" in run("convert", "big.npy", "--to=safetensors", status=1, preexec_fn=limit).stderr
    assert os.listdir() == ["big.npy"]


def test_only_a_large_model_on_a_terminal_gets_a_bar():
    np.save("big.npy", np.zeros(30_000_000, np.float32))
    assert run("convert", "big.npy", "--to=safetensors").stderr == ""
    screen, terminal = pty.openpty()
    with subprocess.Popen([PROGRAM, "convert", "big.npy", "--to=safetensors"], stderr=terminal):
        shown = b""
        while not shown.endswith(b"100%\r\33[K"):
            assert select.select([screen], [], [], 60)[0]
            shown += os.read(screen, 4096)
    assert b"] 50%" in shown
    run("convert", SHAPES, stderr=terminal)
    assert not select.select([screen], [], [], 0)[0]


def test_a_refusal_names_the_targets_that_can():
    model = CASES / "traps/empty_selection-pt2/model.pt2"
    assert "name in .onnx or .pb or .c2" in run("convert", model, "-o", "net.mlir", status=1).stderr
    assert "another target" not in run("convert", SHAPES, status=1, preexec_fn=no_room).stderr


def test_stale_companions_go_with_the_output_that_they_belonged_to(here):
    assert "net.state.npz" in run("convert", LISTENER, "-o", "net.onnx").stdout
    (here / "net.onnx.data").write_text("weights")
    run("convert", SHAPES, "-o", "net.onnx")
    assert os.listdir() == ["net.onnx"]


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space" in run("ops", status=1, stdout=full).stderr


def bytes_written(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[3])


def test_kill_leaves_nothing_behind(here):
    np.save("big.npy", np.zeros(50_000_000, np.float32))
    (here / "out.safetensors").write_text("earlier")
    with subprocess.Popen([PROGRAM, "convert", "big.npy", "-o", "out.safetensors"]) as process:
        while process.poll() is None and bytes_written(process) == 0:
            pass
        process.kill()
    os.remove("big.npy")
    assert process.returncode == -signal.SIGKILL
    assert files_in(here) == {"out.safetensors": b"earlier"}
