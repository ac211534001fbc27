"""Measures torchport beside its peers, and prints the tables of docs/performance.md.

    scripts/setup benchmarks && cmake --build build && .cache/torch/bin/python benchmarks/run.py [GROUP...]

Files are in the page cache, and each output is new. The group `peers` takes half an hour, and redraws docs/speed.png.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import halves
import peers
import torch
from timing import CASES, ROOT, TORCHPORT, Command, best_of, print_table

Rows = dict[str, Command]
SAMPLE = ROOT / "samples/shapes.pt"


def checkpoint(folder: Path, tensors: int, elements: int) -> Path:
    path = folder / f"{tensors}-tensors.pt"
    torch.save({f"layers.{n}.weight": torch.rand(elements) for n in range(tensors)}, path)
    return path


def chain(folder: Path, nodes: int) -> Path:
    blocks = [torch.nn.Sequential(*(torch.nn.Tanh() for _ in range(100))) for _ in range(nodes // 100)]
    path = folder / f"{nodes}-nodes.pt"
    torch.jit.trace(torch.nn.Sequential(*blocks), torch.zeros(1, 8), check_trace=False).save(path)
    return path


def scaling(folder: Path) -> Rows:
    rows: Rows = {"`samples/shapes.pt`": [TORCHPORT, "convert", SAMPLE]}
    for count in (1000, 10_000):
        rows[f"{count:,} nodes"] = [TORCHPORT, "convert", chain(folder, count)]
    for count in (3000, 30_000):
        rows[f"{count:,} tensors"] = [TORCHPORT, "convert", checkpoint(folder, count, 256), "--to=safetensors"]
    return rows


def batch(folder: Path) -> Rows:
    """The two sizes show whether memory stays flat."""
    for count in (100, 1000):
        (folder / str(count)).mkdir()
        for number in range(count):
            shutil.copyfile(SAMPLE, folder / f"{count}/{number}.pt")
    return {
        f"{count:,} small models, `--jobs {jobs}`": [
            TORCHPORT,
            "convert",
            folder / str(count),
            "--out-dir=out",
            f"--jobs={jobs}",
        ]
        for count, jobs in [(100, 1), (1000, 1), (1000, 2)]
    }


def inspect(folder: Path) -> Rows:
    resnet = CASES / "models/resnet50-trace/model.pt"
    rows: Rows = {
        "A 3 GB checkpoint in the terminal": [TORCHPORT, "inspect", checkpoint(folder, 300, 2_500_000)],
        "ResNet-50 in the terminal": [TORCHPORT, "inspect", resnet],
        "ResNet-50 as a report": [TORCHPORT, "inspect", resnet, "-o", "report.html"],
    }
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir=."]
    for name, model in {"a sample": SAMPLE, "ResNet-50": resnet, "10,000 nodes": chain(folder, 10_000)}.items():
        page = folder / f"{model.stem}.html"
        subprocess.run([TORCHPORT, "inspect", model, "-o", page], stdout=subprocess.DEVNULL, check=True)
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        rows[f"Start Chromium on the graph of {name} ({size})"] = [*browser, "--dump-dom", f"{page.as_uri()}#graph"]
    return rows


def table_of(make_rows: Callable[[Path], Rows]) -> Callable[[int], None]:
    """`make_rows` is given a folder for its inputs."""

    def report(repeats: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            rows = [(name, best_of(repeats, command)) for name, command in make_rows(Path(folder)).items()]
        print_table([make_rows.__name__.capitalize(), "Time and memory"], rows)

    return report


GROUPS = {
    "peers": peers.report,
    "scaling": table_of(scaling),
    "batch": table_of(batch),
    "inspect": table_of(inspect),
    "fp16": halves.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    for group in options.groups or GROUPS:
        GROUPS[group](options.repeats)


if __name__ == "__main__":
    main()
