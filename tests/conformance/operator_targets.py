"""Write converter/operator_targets.inc: for each operator, the targets to which some case that has it converts."""

from __future__ import annotations

import collections
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from score import PROGRAM, ROOT, SUFFIX, Case, Failure, find_cases, torchport, unpacked

TARGETS = ["onnx", "caffe2", "stablehlo"]  # A predictor file holds the same net as `caffe2`.


def output_of(*arguments: str | Path) -> str:
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, errors="replace").stdout


def operators_in(case: Case) -> set[str]:
    return set(re.findall(r"\w+::\w+", output_of("convert", case.model, "--dump", "aten")))


def converts(case: Case, target: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            torchport(PROGRAM, [], "static")(case, Path(scratch) / f"out{SUFFIX[target]}")
        except Failure:
            return False
    return True


def main() -> None:
    known = {line.split()[0] for line in output_of("ops").splitlines()}
    found: dict[str, set[str]] = collections.defaultdict(set)

    def measure(case: Case) -> None:
        operators = operators_in(case) & known
        for target in TARGETS:
            if any(target not in found[name] for name in operators) and converts(case, target):
                for name in operators:
                    found[name].add(target)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(measure, find_cases(unpacked(), ["ops", "traps", "layers", "analysis"])))
    lines = [f'{{"{name}", "{" ".join(t for t in TARGETS if t in found[name])}"}},\n' for name in sorted(found)]
    heading = f"// Written by {Path(__file__).resolve().relative_to(ROOT)}.\n"
    (ROOT / "converter/operator_targets.inc").write_text("".join([heading, *lines]))


if __name__ == "__main__":
    main()
