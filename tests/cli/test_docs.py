"""The examples in the docs run, and the reference misses no option."""

import os
import re
import subprocess

import pytest
from program import PROGRAM, ROOT, SAMPLES, examples_in, run


@pytest.fixture(autouse=True)
def samples(here):
    (here / "samples").symlink_to(SAMPLES)


@pytest.mark.parametrize("page", ["convert.md", "verify.md", "batches.md", "inspect.md"])
def test_commands(page):
    """In a `console` block, each command follows a `$`."""
    commands = re.findall(r"^\$ (.*)", "".join(examples_in(page, "console")), re.MULTILINE)
    assert commands
    for command in commands:
        subprocess.run(command, shell=True, check=True, env={**os.environ, "PATH": f"{PROGRAM.parent}:{os.defpath}"})


def test_python():
    examples = examples_in("python.md", "python")
    assert examples
    exec("\n".join(examples), {})


def test_the_cpp_example_is_the_sample_that_the_install_check_builds():
    example = examples_in("cpp.md", "cpp")[0]
    assert " ".join(example.split()) in " ".join((SAMPLES / "library/to_onnx.cpp").read_text().split())


def test_every_option_is_documented():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    options = set(re.findall(r"--[a-z][a-z0-9-]+", run("convert", "--help").stdout)) - {"--output", "--help"}
    assert [option for option in options if not re.search(f"`{option}[ `]", pages)] == []


def test_the_manual_has_the_options():
    assert r"\-\-also\-output" in run("generate", "man").stdout


@pytest.mark.parametrize(("typed", "offered"), [("ver", "verify"), ("convert --op", "--opset"), ("convert mod", "")])
def test_completion(typed, offered):
    press_tab = (
        f"COMP_WORDS=(torchport {typed}); COMP_CWORD={len(typed.split())}; _torchport torchport {typed.split()[-1]}"
    )
    script = f'{run("generate", "bash").stdout}{press_tab}; echo "${{COMPREPLY[*]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == offered + "\n"
