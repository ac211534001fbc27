"""Times whole processes, and takes their peak memory in the same runs. Prints a Markdown table for each group.

    scripts/setup benchmarks && cmake --build build && python3 benchmarks/run.py [GROUP...]

Files are in the page cache, and each output is new. A measurement is a row in one of the groups below.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TORCHPORT = ROOT / "build/bin/torchport"
PYTHON = ROOT / ".cache/torch/bin/python"
CASES = ROOT / ".cache/cases/models"

TORCH_EXPORT = """
import sys, torch
example = (torch.zeros(1, 3, 224, 224),)
torch.onnx.export(torch.jit.load(sys.argv[1]), example, "out.onnx", dynamo=False, opset_version=17)
"""

# Arguments: the path, the number of tensors, and the elements in each.
TORCH_SAVE = """
import sys, torch
torch.save({f"layers.{n}.weight": torch.rand(int(sys.argv[3])) for n in range(int(sys.argv[2]))}, sys.argv[1])
"""

# Arguments: the path, and the number of operators.
TORCH_TRACE = """
import sys, torch
blocks = [torch.nn.Sequential(*(torch.nn.Tanh() for _ in range(100))) for _ in range(int(sys.argv[2]) // 100)]
torch.jit.trace(torch.nn.Sequential(*blocks), torch.zeros(1, 8), check_trace=False).save(sys.argv[1])
"""


@dataclass(frozen=True)
class Row:
    name: str
    command: list[str | Path]  # It runs in an empty folder.


def start_up(_: Path) -> list[Row]:
    return [
        Row("`true`", ["true"]),
        Row("`torchport --version`", [TORCHPORT, "--version"]),
        Row("convert `samples/shapes.pt`", [TORCHPORT, "convert", ROOT / "samples/shapes.pt"]),
    ]


def traced_resnet50() -> Path:
    model = CASES / "resnet50-trace/model.pt"
    if not model.exists():
        subprocess.run([PYTHON, ROOT / "tests/conformance/make/models.py", CASES, "resnet50"], check=True)
    return model


def resnet50(_: Path) -> list[Row]:
    model = traced_resnet50()
    return [
        Row(f"`cp` ({model.stat().st_size / 1e6:.0f} MB)", ["cp", "--reflink=never", model, "out.pt"]),
        Row("`torchport convert`", [TORCHPORT, "convert", model]),
        Row("`torch.onnx.export`", [PYTHON, "-W", "ignore", "-c", TORCH_EXPORT, model]),
    ]


def checkpoint(inputs: Path) -> list[Row]:
    def converting(name: str, tensors: int, elements: int) -> Row:
        model = inputs / f"{tensors}.pt"
        subprocess.run([PYTHON, "-c", TORCH_SAVE, model, str(tensors), str(elements)], check=True)
        return Row(f"{name} to safetensors", [TORCHPORT, "convert", model, "-o", "out.safetensors"])

    return [
        Row("`cp` (400 MB)", ["cp", "--reflink=never", inputs / "100.pt", "out.pt"]),
        converting("400 MB in 100 tensors", 100, 1_000_000),
        converting("3,000 small tensors", 3_000, 256),
        converting("30,000 small tensors", 30_000, 256),
    ]


def batch(folder: Path) -> list[Row]:
    """The two sizes show whether memory stays flat."""
    for count in (100, 1000):
        (folder / str(count)).mkdir()
        for number in range(count):
            shutil.copyfile(ROOT / "samples/shapes.pt", folder / f"{count}/{number}.pt")
    return [
        Row(
            f"{count:,} small models, `--jobs {jobs}`",
            [TORCHPORT, "convert", folder / str(count), "--out-dir=out", f"--jobs={jobs}"],
        )
        for count, jobs in [(100, 1), (1000, 1), (1000, 2)]
    ]


def inspect(inputs: Path) -> list[Row]:
    def opening(name: str, model: Path) -> Row:
        page = inputs / f"{model.stem}.html"
        subprocess.run([TORCHPORT, "inspect", model, "-o", page], stdout=subprocess.DEVNULL, check=True)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir=."]
        size = f"{page.stat().st_size / 1e6:.2f} MB"
        return Row(
            f"start Chromium on the graph of {name} ({size})", [*browser, "--dump-dom", f"{page.as_uri()}#graph"]
        )

    subprocess.run([PYTHON, "-c", TORCH_SAVE, inputs / "large.pt", "300", "2500000"], check=True)
    subprocess.run([PYTHON, "-c", TORCH_TRACE, inputs / "long.pt", "10000"], check=True)
    return [
        Row("a 3 GB checkpoint in the terminal", [TORCHPORT, "inspect", inputs / "large.pt"]),
        Row("ResNet-50 in the terminal", [TORCHPORT, "inspect", traced_resnet50()]),
        Row("ResNet-50 as a report", [TORCHPORT, "inspect", traced_resnet50(), "-o", "report.html"]),
        opening("`samples/shapes.pt`", ROOT / "samples/shapes.pt"),
        opening("ResNet-50", traced_resnet50()),
        opening("10,000 nodes", inputs / "long.pt"),
    ]


# Each is given a folder for its inputs.
GROUPS: dict[str, Callable[[Path], list[Row]]] = {
    "start-up": start_up,
    "resnet50": resnet50,
    "checkpoint": checkpoint,
    "inspect": inspect,
    "batch": batch,
}


def measure(row: Row) -> tuple[float, int]:
    """Seconds, and the most bytes that were resident in any one process."""
    # A process inherits its parent's peak, so it is started by GNU time, which is far smaller than Python.
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("r") as usage:
        os.sync()
        start = time.perf_counter()
        subprocess.run(
            ["time", "-f", "%M", "-o", usage.name, *row.command], cwd=folder, stdout=subprocess.DEVNULL, check=True
        )
        return time.perf_counter() - start, int(usage.read()) * 1024


def report(group: str, rows: list[Row], repeats: int) -> None:
    # The rows take turns, so that a change in the machine's load falls on all. The first turn fills the caches.
    turns = [[measure(row) for row in rows] for _ in range(repeats + 1)][1:]
    print(f"\n| {group} | Median of {repeats} | Fastest | Peak memory |\n| --- | ---: | ---: | ---: |")
    for row, runs in zip(rows, zip(*turns)):
        seconds, peaks = zip(*runs)
        median, fastest = statistics.median(seconds) * 1e3, min(seconds) * 1e3
        print(f"| {row.name} | {median:,.1f} ms | {fastest:,.1f} ms | {max(peaks) / 1e6:.1f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    if not shutil.which("time"):
        parser.error("GNU time is missing; `scripts/setup benchmarks` installs it")
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as inputs:
            report(group, GROUPS[group](Path(inputs)), options.repeats)


if __name__ == "__main__":
    main()
