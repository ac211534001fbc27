"""Converts every model of the `models` and `pretrained` suites beside `cp`, `torch.onnx` and `pnnx`."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import outputs
from matplotlib.figure import Figure
from timing import CASES, ROOT, TORCHPORT, Cost, best_of, print_table, run_in

HEADLINES = {
    "ResNet-50": "models/resnet50",
    "MiniLM": "pretrained/minilm",
    "GPT-2": "pretrained/gpt2",
    "Llama": "pretrained/llama_3gb",
}
LARGE_BYTES = 400e6


@dataclass
class Result:
    size: int
    cp: Cost
    ours: Cost
    torch_onnx: Cost | None = None  # None where it fails.
    ratios: outputs.Ratios | None = None  # None where the runtime rejects the peer's output.


def model_in(case: Path) -> Path:
    return next(case.glob("model.pt*"))


def inputs_of(run: Path) -> list[np.ndarray]:
    return [array for name, array in np.load(run).items() if name.startswith("input_")]


def input_options(case: Path) -> list[str]:
    """The same sizes vary as in the peer's output. An exported program has its own."""
    options = []
    for first, second in zip(inputs_of(case / "run0.npz"), inputs_of(case / "run1.npz")):
        sizes = (str(a) if a == b else f"n{a}_{b}" for a, b in zip(first.shape, second.shape))
        options.append(f"--input={first.dtype}[{','.join(sizes)}]")
    return options if model_in(case).suffix == ".pt" else []


def measure(case: Path, repeats: int) -> Result:
    model, runs = model_in(case), sorted(case.glob("run*.npz"))
    convert: list[str | Path] = [TORCHPORT, "convert", model, *input_options(case)]
    cp, ours = best_of(repeats, ["cp", "--reflink=never", model, "copy"]), best_of(repeats, convert)
    result = Result(model.stat().st_size, cp, ours)
    with tempfile.TemporaryDirectory() as our_folder, tempfile.TemporaryDirectory() as peers_folder:
        try:
            export = ROOT / "benchmarks/torch_export.py"
            result.torch_onnx = run_in(peers_folder, [sys.executable, export, model, "model.onnx", *runs])
            run_in(our_folder, convert)
            result.ratios = outputs.compare(Path(our_folder, "model.onnx"), Path(peers_folder, "model.onnx"), runs[0])
        except Exception as error:
            print(f"{case.name} is left out: {str(error)[-200:]}", file=sys.stderr)
    print(f"{case.parent.name}/{case.name}: {result}", file=sys.stderr)
    return result


def measure_pnnx(case: Path) -> Cost | None:
    names = {"float32": "f32", "int64": "i64"}
    shapes = (f"[{','.join(map(str, x.shape))}]{names[x.dtype.name]}" for x in inputs_of(case / "run0.npz"))
    program = next(Path(sys.prefix).glob("lib/python*/site-packages/pnnx/pnnx"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.pt").symlink_to(model_in(case))  # It writes beside its input.
        try:
            return run_in(folder, [program, "model.pt", f"inputshape={','.join(shapes)}"])
        except subprocess.CalledProcessError:
            return None


def plot(results: dict[str, Result], path: Path) -> None:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, marker, field in [("torch.onnx", "s", "torch_onnx"), ("torchport", "o", "ours"), ("cp", ".", "cp")]:
        points = [(each.size / 1e6, cost.seconds) for each in results.values() if (cost := getattr(each, field))]
        axes.plot(*zip(*points), marker, label=label, markersize=4, alpha=0.7)
    axes.set(xscale="log", yscale="log", xlabel="The model's file, in MB", ylabel="Seconds")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right")
    axes.grid(alpha=0.2)
    figure.savefig(path, dpi=110)


def print_headlines(results: dict[str, Result]) -> None:
    rows = []
    for name, stem in HEADLINES.items():
        traced, exported = results[f"{stem}-trace"], results[f"{stem}-pt2"]
        pnnx = measure_pnnx(CASES / f"{stem}-trace")
        costs = [traced.cp, traced.ours, traced.torch_onnx, pnnx, exported.ours, exported.torch_onnx]
        rows.append([f"{name}, {traced.size / 1e6:,.0f} MB", *(cost or "fails" for cost in costs)])
    print_table(
        ["Model", "`cp`", "Traced: torchport", "`torch.onnx`", "`pnnx`", "Exported: torchport", "`torch.onnx`"], rows
    )


def print_totals(results: dict[str, Result]) -> None:
    def summary(values: dict[str, float], worst_is_least: bool = False) -> list[str]:
        name = (min if worst_is_least else max)(values, key=lambda name: values[name])
        return [str(len(values)), f"{geometric_mean(values.values()):.3g}", f"{values[name]:.3g} (`{name}`)"]

    speeds = {name: r.torch_onnx.seconds / r.ours.seconds for name, r in results.items() if r.torch_onnx}
    copies = {name: r.ours.seconds / r.cp.seconds for name, r in results.items() if r.size >= LARGE_BYTES}
    peaks = {name: r.ours.peak_bytes / 1e6 for name, r in results.items()}
    ratios = {name: r.ratios for name, r in results.items() if r.ratios}
    print_table(
        ["What", "Files", "Geometric mean", "Worst"],
        [
            ["Times as fast as `torch.onnx`", *summary(speeds, worst_is_least=True)],
            ["Time over that of `cp`, from 400 MB", *summary(copies)],
            ["Peak memory, in MB", *summary(peaks)],
            ["The output's run time over the peer's", *summary({name: r.run_time for name, r in ratios.items()})],
            ["Its nodes over the leaner peer's", *summary({name: r.nodes for name, r in ratios.items()})],
            ["Its bytes over the leaner peer's", *summary({name: r.size for name, r in ratios.items()})],
        ],
    )


def report(repeats: int) -> None:
    cases = [case for suite in ("models", "pretrained") for case in sorted((CASES / suite).iterdir())]
    results = {f"{case.parent.name}/{case.name}": measure(case, repeats) for case in cases}
    print_totals(results)
    plot(results, ROOT / "docs/speed.png")
    print_headlines(results)
