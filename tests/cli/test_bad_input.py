"""A file that cannot be converted gets one plain message, and damage never does worse than that."""

import io
import json
import os
import random
import zipfile

import pytest
from program import CHECKPOINT, CUSTOM_OPERATOR, FORMATS, SHAPES, files_in, run


def refusal(model, *options):
    done = run("convert", model, "-o", "out.onnx", *options, status=1)
    assert done.stdout == "" and not os.path.exists("out.onnx")
    return done.stderr


@pytest.mark.parametrize(
    ("model", "mentions"),
    [
        ("absent.pt", ["no file `absent.pt`"]),
        (FORMATS / "2.13-refuse-zero-bytes/model.pt", ["empty"]),
        (FORMATS / "2.13-refuse-cut-short/model.pt", ["truncated"]),
        (FORMATS / "2.13-refuse-flipped-byte/model.pt", ["CRC"]),
        (FORMATS / "2.13-refuse-pointer-file/model.pt", ["Git LFS", "git lfs pull"]),
        (FORMATS / "2.13-refuse-web-page/model.pt", ["HTML"]),
        (CHECKPOINT, ["no graph", "torch.export.export(", "torch.export.save("]),
    ],
)
def test_one_message_says_what_the_file_is_and_what_to_do(model, mentions):
    message = refusal(model)
    assert message.count("error:") == 1 and "help:" in message
    assert [mention for mention in mentions if mention not in message] == []


def test_an_unsupported_operator_points_at_its_python_line():
    message = refusal(CUSTOM_OPERATOR, "--input", "float32[2,4]")
    assert "example::frobnicate" in message and "formats.py:" in message


def test_all_unsupported_operators_come_in_one_run(here):
    (here / "net.txt").write_text(
        "graph(%x : Tensor):\n  %y : Tensor = my::first(%x)\n  %z : Tensor = my::second(%y)\n  return (%z)\n"
    )
    message = refusal("net.txt", "--input", "float32[2]")
    assert "my::first" in message and "my::second" in message


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        (["--input", "float32[1,32,32,3]"], "channels"),
        (["--input", "picture=float32[1,3,32,32]"], "picture"),
        (["--method", "predict"], "forward"),
        (["--set", "rate=3"], "rate"),
        (["--also-output", "head"], "head"),
    ],
)
def test_options_that_do_not_fit_the_model(options, mention):
    assert mention in refusal(SHAPES, *options)


def flipped(content, chance):
    damaged = bytearray(content)
    damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
    return damaged


def flipped_inside(content, chance):
    """Damage to an archive's code or structure, which its checksums do not give away."""
    if not content.startswith(b"PK"):
        return flipped(content, chance)
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        victim = chance.choice([entry for entry in old.infolist() if entry.file_size > 0])
        for entry in old.infolist():
            data = old.read(entry)
            new.writestr(entry.filename, flipped(data, chance) if entry is victim else data)
    return result.getvalue()


def cut(content, chance):
    return content[: chance.randrange(len(content))]


@pytest.mark.parametrize("damage", [cut, flipped, flipped_inside])
def test_damage_ends_in_success_or_a_refusal(damage, here):
    cases = [path for path in sorted(FORMATS.glob("*/case.json")) if "refuse" not in path.parent.name]
    assert len(cases) > 100
    for path in cases:
        case, chance = json.loads(path.read_text()), random.Random(path.parent.name)
        content = (path.parent / case["model"]).read_bytes()
        output = "out.npz" if case["expect"] == "weights" else "out.onnx"
        inputs = [f"--input={spec}" for spec in case.get("inputs", [])]
        for _ in range(3):
            try:
                (here / "model").write_bytes(damage(content, chance))
            except zipfile.BadZipFile:  # PyTorch can save without checksums, which Python then will not read.
                continue
            done = run("convert", "model", "-o", output, *inputs, status=None)
            assert done.returncode in (0, 1) and "internal error" not in done.stderr, f"{path.parent.name}: {done}"
            if done.returncode == 1:
                assert done.stderr.startswith("error:") and list(files_in(here)) == ["model"], path.parent.name
            for written in here.glob("out.*"):
                written.unlink()
