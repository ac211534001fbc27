"""Runs the built program as its users do."""

import re
import shutil
import subprocess

import pytest
from score import PROGRAM, ROOT, unpacked

SAMPLES = ROOT / "samples"
SHAPES, REPEATS, LISTENER = SAMPLES / "shapes.pt", SAMPLES / "repeats.pt2", SAMPLES / "listener.pt"
CASES = unpacked()
FORMATS = CASES / "formats"
CHECKPOINT = FORMATS / "2.13-refuse-state-dict/model.pt"
CUSTOM_OPERATOR = FORMATS / "2.13-refuse-custom-op/model.pt"


def run(*arguments, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    done = subprocess.run([PROGRAM, *map(str, arguments)], text=True, errors="replace", **options)
    assert status is None or done.returncode == status, f"{done.stdout}{done.stderr}"
    return done


def files_in(folder):
    """The content of every file under a folder, by relative name."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cases_of(sample):
    return sorted(SAMPLES.glob(f"{sample.stem}-*.npz"))


def store(folder, models):
    """Fills a folder with copies of files, by relative name."""
    for name, model in models.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(model, folder / name)


def examples_in(page, language):
    """The fenced blocks of one language on a page under docs/."""
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def require_runtime(part):
    """Installs a target's runtime with scripts/setup, or leaves the test out and says why."""
    if part == "caffe2" and not shutil.which("micromamba") and not (ROOT / ".cache/caffe2.done").exists():
        pytest.skip("Caffe2 was left out: its runtime is installed with micromamba")
    subprocess.run([ROOT / "scripts/setup", part], check=True)
