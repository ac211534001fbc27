import os

import pytest
from score import PROGRAM

os.environ["TORCHPORT_PROGRAM"] = str(PROGRAM)


def pytest_addoption(parser):
    parser.addoption("--rewrite-refusals", action="store_true", help="rewrite the lists in tests/conformance/refusals")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Each test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
