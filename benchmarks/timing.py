"""Times whole processes, and takes their peak memory in the same runs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TORCHPORT = ROOT / "build/bin/torchport"
CASES = ROOT / ".cache/cases"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int  # The most that was resident in any one process, mapped pages included.

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.peak_bytes / 1e6:,.0f} MB"


def run_in(folder: str | Path, command: Command) -> Cost:
    # A process inherits its parent's peak, so it is started by GNU time, which is far smaller than Python.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", usage.name, *command], cwd=folder, capture_output=True, check=True)
        return Cost(time.perf_counter() - start, int(usage.read()) * 1024)


def run_afresh(command: Command) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return run_in(folder, command)


def best_of(repeats: int, command: Command) -> Cost:
    """The least time and the highest peak of runs in a row, after one that fills the caches.

    A virtual machine may pay several times over for memory that it has not used lately, whatever the program. The
    fastest run is the one that this troubled least.
    """
    os.sync()
    runs = [run_afresh(command) for _ in range(repeats + 1)][1:]
    return Cost(min(run.seconds for run in runs), max(run.peak_bytes for run in runs))


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [heading, ["---"] * len(heading), *rows]
    print("".join(f"\n| {' | '.join(map(str, line))} |" for line in lines), flush=True)
