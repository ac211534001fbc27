"""Convert conformance cases, run the results in the target's real runtime and compare with PyTorch."""

from __future__ import annotations

import argparse
import collections
import fnmatch
import hashlib
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = ROOT / ".cache"  # scripts/setup puts the runtimes here
PROGRAM = ROOT / "build/bin/torchport"
SUFFIX = {"onnx": ".onnx", "openvino": ".onnx", "caffe2": ".pb", "predictor": ".c2", "stablehlo": ".mlir"}
VERDICTS = ("ok", "refused", "invalid", "wrong", "crashed")
TIME_LIMIT = 120  # seconds, for one conversion or one run


@dataclass(frozen=True)
class Case:
    folder: Path
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def model(self) -> Path:
        return self.folder / self.fields["model"]

    @property
    def runs(self) -> list[Path]:
        return sorted(self.folder.glob("run*.npz"))


class Failure(Exception):
    """Ends a case with a verdict other than ok."""

    def __init__(self, verdict: str, detail: str):
        self.verdict, self.detail = verdict, " ".join(detail.split())[:2000]


class Runtime(threading.local):
    """A target's runtime, in a process of its own for each thread, started again if it dies."""

    def __init__(self, target: str):
        runtime = "caffe2" if target == "predictor" else target
        python = Path(sys.executable) if runtime == "onnx" else CACHE / runtime / "bin/python"
        self.command = [python, HERE / "runners" / f"{runtime}_runner.py"]
        self.process: subprocess.Popen[str] | None = None

    def run(self, model: Path, inputs: Path) -> dict[str, np.ndarray]:
        """One call. State comes after the other inputs and outputs, and is kept for the next call."""
        state_file = model.with_suffix(".state.npz")
        if not state_file.exists():
            return self.request(model, inputs)
        state = dict(np.load(state_file))
        given = [array for name, array in np.load(inputs).items() if name.startswith("input_")]
        np.savez(
            fed := model.with_name("inputs.npz"), **{f"input_{i}": a for i, a in enumerate([*given, *state.values()])}
        )
        results = list(self.request(model, fed).items())
        first = len(results) - len(state)
        np.savez(state_file, allow_pickle=False, **{name: array for name, (_, array) in zip(state, results[first:])})
        return dict(results[:first])

    def request(self, model: Path, inputs: Path) -> dict[str, np.ndarray]:
        if self.process is None:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        assert self.process.stdin and self.process.stdout
        outputs = model.with_name("outputs.npz")
        request = {"model": str(model), "inputs": str(inputs), "outputs": str(outputs)}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        ready = select.select([self.process.stdout], [], [], TIME_LIMIT)[0]
        if not (answer := ready and self.process.stdout.readline()):
            self.process.kill()
            self.process = None
            raise Failure("invalid", "the runtime crashed or hung")
        if error := json.loads(answer).get("error"):
            raise Failure("invalid", error)
        return dict(np.load(outputs))


def compare(actual: dict[str, np.ndarray], expected: dict[str, np.ndarray], rtol: float, atol: float) -> None:
    if actual.keys() != expected.keys():
        raise Failure("wrong", f"missing or extra: {sorted(actual.keys() ^ expected.keys())[:5]}")
    for name, want in expected.items():
        got = actual[name]
        if (got.dtype.name, got.shape) != (want.dtype.name, want.shape):
            raise Failure("wrong", f"{name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
        inexact = want.dtype.kind in "fc"
        close = np.isclose(got, want, rtol, atol, equal_nan=True) if inexact else got == want
        if not np.all(close):
            at = np.unravel_index(np.argmin(close), want.shape)
            where = f"{name}{[int(i) for i in at]}"
            raise Failure("wrong", f"{where} is {got[at]}, not {want[at]}; {np.sum(~close)} of {want.size} differ")


def call(folder: Path, *command: str | Path) -> None:
    """Run the product. Exit status 1 or 2 with a message is a refusal; any other failure is a crash."""
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        raise Failure("crashed", f"no answer in {TIME_LIMIT} s") from None
    if done.returncode in (1, 2) and done.stderr.strip():
        raise Failure("refused", done.stderr)
    if done.returncode:
        raise Failure("crashed", f"exit status {done.returncode}: {done.stderr}")


def inputs_of(run: Path, sizes: str) -> list[str]:
    """`--input` values for one run. As symbolic sizes, those above 1 are names, equal where they are equal."""
    arrays = np.load(run)
    inputs = [arrays[f"input_{i}"] for i in range(sum(name.startswith("input_") for name in arrays))]
    dtypes = ["int64" if array.dtype.kind == "U" else array.dtype.name for array in inputs]  # words stand for ids
    shapes = [",".join(f"n{n}" if sizes == "symbolic" and n > 1 else str(n) for n in array.shape) for array in inputs]
    return [f"{dtype}[{shape}]" for dtype, shape in zip(dtypes, shapes)]


def torchport(binary: Path, extra: list[str], sizes: str | None) -> Callable[[Case, Path], None]:
    def convert(case: Case, output: Path) -> None:
        specs = inputs_of(case.runs[0], sizes) if sizes and case.runs else case.fields.get("inputs", [])
        inputs = [word for spec in specs for word in ("--input", spec)]
        if case.fields["expect"] == "opens":
            call(case.folder, binary, "inspect", case.model.name)
        else:
            call(
                case.folder,
                binary,
                "convert",
                case.model.name,
                "-o",
                output,
                *inputs,
                *case.fields.get("args", []),
                *extra,
            )

    return convert


def check_refusal(case: Case, convert: Callable[[Case, Path], None], output: Path) -> None:
    try:
        convert(case, output)
    except Failure as failure:
        if failure.verdict != "refused":
            raise
        if case.fields.get("mentions", "").lower() not in failure.detail.lower():
            raise Failure("wrong", f"the message lacks {case.fields['mentions']!r}: {failure.detail}") from None
        if any(output.parent.iterdir()):
            raise Failure("wrong", "refused, but left a file behind") from None
    else:
        raise Failure("wrong", "converted a file that must be refused")


def judge(
    case: Case, convert: Callable[[Case, Path], None], runtime: Runtime, suffix: str, sizes: str | None
) -> tuple[str, str]:
    expect = case.fields["expect"]
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / ("out.npz" if expect == "weights" else f"out{suffix}")
        try:
            if expect == "refuse":
                check_refusal(case, convert, output)
                return "ok", ""
            convert(case, output)
            if expect == "weights":
                try:
                    written = dict(np.load(output))
                except Exception as error:
                    raise Failure("invalid", str(error)) from None
                compare(written, dict(np.load(case.folder / "weights.npz")), 1e-6, 0)
            for run in case.runs[:1] if sizes else case.runs:
                expected = {name: array for name, array in np.load(run).items() if name.startswith("output_")}
                actual = runtime.run(output, run)
                compare(actual, expected, case.fields.get("rtol", 1e-3), case.fields.get("atol", 1e-4))
        except Failure as failure:
            return failure.verdict, failure.detail
    return "ok", ""


def unpacked() -> Path:
    """The folder of all suites, with the packed ones up to date."""
    root = CACHE / "cases"
    root.mkdir(parents=True, exist_ok=True)
    for archive in HERE.glob("cases/*.tar.xz"):
        suite = root / archive.name.removesuffix(".tar.xz")
        stamp = suite / hashlib.sha256(archive.read_bytes()).hexdigest()
        if not stamp.exists():
            shutil.rmtree(suite, ignore_errors=True)
            subprocess.run(["tar", "-xf", archive, "-C", root], check=True)
            stamp.touch()
    return root


def find_cases(root: Path, patterns: list[str]) -> list[Case]:
    globs = [pattern if "/" in pattern else f"{pattern}/*" for pattern in patterns or ["*"]]
    files = sorted(root.glob("*/*/case.json"))
    wanted = [f for f in files if any(fnmatch.fnmatch(str(f.parent.relative_to(root)), glob) for glob in globs)]
    return [Case(file.parent, json.loads(file.read_text())) for file in wanted]


def score(
    cases: list[Case], target: str, sizes: str | None, extra: list[str], binary: Path = PROGRAM
) -> dict[str, tuple[str, str]]:
    """The verdict on each case, and its reason."""
    if target != "onnx":
        cases = [case for case in cases if case.fields["expect"] == "match"]
    convert, runtime = torchport(binary.resolve(), extra, sizes), Runtime(target)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = pool.map(lambda case: judge(case, convert, runtime, SUFFIX[target], sizes), cases)
        return {case.name: verdict for case, verdict in zip(cases, verdicts)}


def report(results: dict[str, tuple[str, str]], shown: int) -> None:
    """Print the worst failures, a table by suite and, last, the totals."""
    failures = [(name, *result) for name, result in results.items() if result[0] != "ok"]
    for name, verdict, detail in sorted(failures, key=lambda f: -VERDICTS.index(f[1]))[:shown]:
        print(f"{verdict:8} {name}: {detail[:200]}")
    suites: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for name, (verdict, _) in results.items():
        suites[name.split("/")[0]][verdict] += 1
    print(f"\n{'':10}" + "".join(f"{verdict:>9}" for verdict in VERDICTS))
    for suite, counts in suites.items():
        print(f"{suite:10}" + "".join(f"{counts[v]:9}" for v in VERDICTS) + f"{counts['ok'] / counts.total():9.1%}")
    total = sum(suites.values(), collections.Counter())
    print(
        f"{total['ok']} of {len(results)} ok ({total['ok'] / len(results):.1%}); "
        + ", ".join(f"{total[v]} {v}" for v in VERDICTS[1:])
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Words after -- go to the converter.")
    parser.add_argument("patterns", nargs="*", help="suites or globs such as 'ops/F.conv*' (default: all)")
    parser.add_argument("--binary", type=Path, default=PROGRAM)
    parser.add_argument("--target", choices=SUFFIX, default="onnx")
    parser.add_argument(
        "--sizes", choices=("static", "symbolic"), help="pass the first run's sizes as numbers or names; check it alone"
    )
    parser.add_argument("--cases", type=Path, help="a folder of suites, in place of the usual ones")
    parser.add_argument(
        "--at-least", type=float, default=100, metavar="PERCENT", help="share of ok needed for exit status 0"
    )
    parser.add_argument("--show", type=int, default=30, metavar="N", help="failures to print")
    parser.add_argument("--json", type=Path, help="write every verdict here")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])

    if not options.binary.exists():
        parser.error(f"{options.binary} is not built")
    cases = find_cases((options.cases or unpacked()).resolve(), options.patterns)
    results = score(cases, options.target, options.sizes, words[split + 1 :], options.binary)
    if not results:
        parser.error("no such cases; scripts/setup makes `models` and `pretrained`")
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))
    report(results, options.show)
    counts = collections.Counter(verdict for verdict, _ in results.values())
    sound = counts["ok"] + counts["refused"] == len(results)
    return 0 if sound and 100 * counts["ok"] >= options.at_least * len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
