"""Runs the program that the package carries.

Each call is a process of its own. That takes a few milliseconds, leaves other threads free, and keeps whatever a model
file does to the converter away from the caller.
"""

from __future__ import annotations

import importlib.util
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ._results import Diagnostic, Error, UsageError, from_json

StrPath = str | os.PathLike[str]


def program() -> str:
    return os.environ.get("TORCHPORT_PROGRAM") or str(Path(__file__).with_name("bin") / "torchport")


def environment() -> dict[str, str]:
    """Ours, and where this Python keeps ONNX Runtime."""
    package = importlib.util.find_spec("onnxruntime")
    library = package and package.origin and next(Path(package.origin).parent.glob("capi/libonnxruntime.so*"), None)
    return {"TORCHPORT_ONNXRUNTIME": str(library), **os.environ} if library else dict(os.environ)


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    """`out_dir="a"` is `--out-dir=a`. A list repeats its option, and so does a dict, as `NAME=VALUE`."""
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from (f"{flag}={item}" for item in value)
        elif value is not None and value is not False:
            yield flag if value is True else f"{flag}={value}"


def run(command: str, operands: Iterable[StrPath], options: Mapping[str, Any]) -> list[Any]:
    """Each line of JSON that the command prints."""
    words = [program(), command, "--json", *flags(options), "--", *operands]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", env=environment())
    if done.returncode not in (0, 1, 2):
        raise Error(f"torchport ended with status {done.returncode}\n{done.stderr}".strip())
    lines = [json.loads(line) for line in done.stdout.split("\n") if line]
    if lines and "error" in lines[-1]:
        kind = UsageError if done.returncode == 2 else Error
        raise kind(done.stderr.strip(), from_json(list[Diagnostic], lines[-1]["error"]))
    return lines


def main() -> NoReturn:
    """The `torchport` command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execve(program(), ["torchport", *sys.argv[1:]], environment())
