"""Runs the tests that need PyTorch, which has an environment of its own."""

import subprocess

import pytest
from program import ROOT


@pytest.mark.skipif(not (ROOT / ".cache/torch.done").exists(), reason="`scripts/setup torch` installs PyTorch")
def test_with_pytorch():
    tests = ROOT / "tests/python/with_pytorch.py"
    subprocess.run([ROOT / ".cache/torch/bin/python", "-m", "pytest", "-q", "--basetemp=scratch", tests], check=True)
