"""Answers the scorer for a runtime that may crash or hang, one request a line.

Request, on standard input: {"model": PATH, "inputs": NPZ, "outputs": NPZ_TO_WRITE}.
Reply, on standard output: {} or {"error": "..."}.
`input_0`, `input_1`, ... are fed by position and `output_0`, `output_1`, ... are written.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Callable

import numpy as np

TIME_LIMIT_S = 120
ERROR_LIMIT = 2000

Run = Callable[[Path, Sequence[np.ndarray]], Sequence[np.ndarray]]


def answer(run: Run, line: bytes) -> dict[str, str]:
    """Carry out one request."""
    try:
        request = json.loads(line)
        with np.load(request["inputs"]) as arrays:
            count = sum(name.startswith("input_") for name in arrays.files)
            inputs = [arrays[f"input_{i}"] for i in range(count)]
        outputs = run(Path(request["model"]), inputs)
        named: dict[str, Any] = {f"output_{i}": array for i, array in enumerate(outputs)}
        np.savez(request["outputs"], **named)
    except Exception as error:
        message = str(error).partition("frame #0:")[0].strip()  # Drops the C++ stack trace.
        return {"error": f"{type(error).__name__}: {message}"[:ERROR_LIMIT]}
    return {}


def answer_in_child(run: Run, line: bytes) -> str:
    """Answer from a forked process, so that a crash or a hang costs one request and no more."""
    read_end, write_end = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(TIME_LIMIT_S)
            with open(write_end, "w") as pipe:
                json.dump(answer(run, line), pipe)
        finally:
            os._exit(0)
    os.close(write_end)
    with open(read_end) as pipe:
        reply = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == 0 and reply:
        return reply
    if status == -signal.SIGALRM:
        return json.dumps({"error": f"no result after {TIME_LIMIT_S} s"})
    cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    return json.dumps({"error": f"the runtime crashed ({cause})"})


def serve(run: Run) -> None:
    """Serve requests until standard input ends."""
    with open(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # Whatever the runtime prints goes to standard error.
        for line in sys.stdin.buffer:
            print(answer_in_child(run, line), file=replies, flush=True)
