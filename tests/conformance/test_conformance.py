"""Every packed case is right or is a known refusal, and the known refusals can only become fewer."""

from dataclasses import dataclass, field

import pytest
from program import require_runtime
from score import HERE, find_cases, score, unpacked


@dataclass
class Run:
    name: str  # Of its list in refusals/.
    patterns: list[str]
    target: str = "onnx"
    sizes: str | None = None
    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    needs: str | None = None  # A part of scripts/setup.


RUNS = [
    Run("onnx", ["ops", "traps", "programs", "layers", "analysis", "formats", "text"]),
    Run("onnx-symbolic", ["ops/*-trace"], sizes="symbolic"),
    Run("onnx-opset13", ["ops/*-trace", "traps", "programs", "layers", "analysis"], options=["--opset", "13"]),
    Run("onnx-opset23", ["ops/*-pt2", "traps", "programs", "layers", "analysis"], options=["--opset", "23"]),
    # The other runs hold each composite's native form to PyTorch, and this one its expansion.
    Run("onnx-expanded", ["ops/*-trace", "layers", "analysis"], environment={"TORCHPORT_EXPAND_COMPOSITES": "1"}),
    Run("caffe2", ["traps", "text", "ops/[a-d]*-trace"], "caffe2", needs="caffe2"),
    Run("predictor", ["text", "ops/a*-pt2"], "predictor", needs="caffe2"),
    Run("stablehlo", ["traps/*-pt2", "ops/[ac]*-1-trace"], "stablehlo", "static", needs="stablehlo"),
]


# Two of its elements are equal, and PyTorch does not say which one's index it gives.
FAULTY = {"ops/mode-float32-6-trace", "ops/mode-float32-6-pt2"}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_right_or_known_to_be_refused(run, pytestconfig, monkeypatch):
    for name, value in run.environment.items():
        monkeypatch.setenv(name, value)
    if run.needs:
        require_runtime(run.needs)
    cases = [case for case in find_cases(unpacked(), run.patterns) if case.name not in FAULTY]
    results = score(cases, run.target, run.sizes, run.options)
    assert results
    refused = {name for name, (verdict, _) in results.items() if verdict == "refused"}
    listing = HERE / "refusals" / f"{run.name}.txt"
    if pytestconfig.getoption("--rewrite-refusals"):
        listing.write_text("".join(f"{name}\n" for name in sorted(refused)))
    known = set(listing.read_text().splitlines())

    faults = [
        f"{verdict} {name}: {reason[:300]}"
        for name, (verdict, reason) in results.items()
        if verdict != "ok" and name not in known & refused
    ]
    faults += [f"{name} is no longer refused: take it out of {listing.name}" for name in sorted(known - refused)]
    if faults:
        pytest.fail("\n".join([f"{len(faults)} of {len(results)} cases:", *faults[:100]]), pytrace=False)
