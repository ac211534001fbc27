"""Python's own values and random operators, which the conformance cases hardly reach. Each program is IR text."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from program import run

X = np.array([3, 1, 4, 1, 5], np.float32)
START = """graph(%x : Tensor):
  %none : NoneType = prim::Constant()
  %0 : int = prim::Constant[value=0]()
  %2 : int = prim::Constant[value=2]()
  %4 : int = prim::Constant[value=4]()
  %n : int = aten::size(%x, %0)
"""


def program(lines):
    return START + "".join(f"  {line}\n" for line in lines.split("; ")) + "  return (%y)\n"


def convert(lines, **options):
    Path("graph.txt").write_text(program(lines))
    return run("convert", "graph.txt", "--input", "float32[n]", **options)


def results_of(lines, times=1):
    convert(lines)
    session = onnxruntime.InferenceSession("graph.onnx")
    return [session.run(None, {"x": X})[0] for _ in range(times)]


# The results are PyTorch's.
PROGRAMS = {
    "floor division": ("%m : int = aten::neg(%n); %y : int = aten::floordiv(%m, %2)", -3),
    "a power is a float": ("%y : float = aten::pow(%n, %2)", 25.0),
    "halves round to even": ("%h : float = aten::div(%n, %2); %y : float = aten::round(%h)", 2.0),
    "a dtype is not an end": ("%y : Tensor = aten::arange(%n, %4, %none, %none, %none)", [0, 1, 2, 3, 4]),
    "a run-time index into a list": (
        "%l : int[] = prim::ListConstruct(%4, %2); %i : int = aten::remainder(%n, %2); "
        "%y : int = aten::__getitem__(%l, %i)",
        2,
    ),
    "a count that varies": ("%l : Tensor[] = aten::split(%x, %2, %0); %y : int = aten::len(%l)", 3),
    "a short last chunk": (
        "%l : Tensor[] = aten::chunk(%x, %2, %0); %a : Tensor, %y : Tensor = prim::ListUnpack(%l)",
        [1.0, 5.0],
    ),
    "the text of a float": ("%f : float = aten::div(%4, %2); %s : str = aten::str(%f); %y : int = aten::len(%s)", 2),
    "run-time text that nothing needs": (
        "%s : str = aten::str(%n); %t : str = aten::add(%s, %s); %y : int = aten::mul(%n, %2)",
        10,
    ),
}


@pytest.mark.parametrize(("lines", "expected"), PROGRAMS.values(), ids=PROGRAMS)
def test_programs_match_pytorch(lines, expected):
    [result] = results_of(lines)
    assert result.tolist() == expected
    assert result.dtype.kind == np.array(expected).dtype.kind


def test_run_time_text_decides_nothing():
    done = convert("%s : str = aten::str(%n); %y : int = aten::len(%s)", status=1)
    assert "this text is known only at run time" in done.stderr


def test_each_random_operator_draws_anew_on_each_run():
    draw = "Tensor = aten::rand_like(%x, %none, %none, %none, %none, %none)"
    first, second = results_of(f"%a : {draw}; %b : {draw}; %y : Tensor = aten::div(%a, %b)", times=2)
    assert len({1.0, *first, *second}) > len(X) + 1
