"""`torchport.testing`. test_with_pytorch.py runs these."""

import pytest
import torch
import torchport
from program import LISTENER, REPEATS, SAMPLES, SHAPES, examples_in
from torch import nn
from torchport.testing import assert_export_matches, record

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def network(middle):
    return nn.Sequential(nn.Linear(4, 5), nn.Dropout(), middle, nn.Linear(5, 2))


@pytest.mark.parametrize("capture", ["export", "trace", "script"])
def test_a_live_module(capture):
    module = network(nn.BatchNorm1d(5))
    assert_export_matches(module, torch.randn(3, 4), capture=capture)
    assert module.training and module[2].num_batches_tracked == 0


def test_a_script_module_and_an_exported_program():
    module, inputs = network(nn.ReLU()).eval(), (torch.randn(3, 4),)
    assert_export_matches(torch.jit.script(module), inputs, opset=13)
    assert_export_matches(torch.export.export(module, inputs), inputs)


def test_files():
    assert_export_matches(SHAPES, torch.rand(2, 3, 32, 32))
    assert_export_matches(REPEATS, torch.randint(10, (2, 5)))
    assert_export_matches(LISTENER, torch.randn(1, 256), input="float32[1,256]")


class DividesByBatch(nn.Module):
    def forward(self, x):
        return x / len(x)


def test_a_size_that_a_trace_baked_in_is_caught_and_placed():
    with pytest.raises(AssertionError, match=r"(?s)on batch=2.*first part at the submodule `2`"):
        assert_export_matches(network(DividesByBatch()), torch.randn(3, 4), capture="trace")
    assert_export_matches(network(DividesByBatch()), torch.randn(3, 4), capture="script")


class PicksLastRow(nn.Module):
    def forward(self, x):
        return x.view(len(x), -1)[len(x) - 1]


def test_a_trace_that_fails_at_other_sizes_is_not_called_dynamic():
    with pytest.raises(AssertionError):
        assert_export_matches(PicksLastRow(), torch.randn(5, 4), capture="trace", input="float32[n,4]")


def test_recorded_cases_verify_with_their_state():
    module = torch.jit.load(LISTENER)
    for name in ["1.npz", "2.npz"]:
        record(name, module, torch.randn(1, 256))
    torchport.convert(LISTENER, "net.onnx")
    assert torchport.verify("net.onnx", ["1.npz", "2.npz"])
    assert not torchport.verify("net.onnx", "2.npz")


def test_the_examples_in_the_docs(here):
    (here / "samples").symlink_to(SAMPLES)
    exec("\n".join(examples_in("verify.md", "python")), names := {})
    tests = [value for name, value in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()
