"""`import torchport`."""

import math
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torchport
from distributed import Client, LocalCluster
from program import CUSTOM_OPERATOR, LISTENER, ROOT, SHAPES, cases_of, files_in, store
from torchport import Port


def test_options_are_keywords_and_values_stay_text(here):
    store(here, {"--help $(x).pt": SHAPES})
    options = {"input": {"image": "float32[n,3,32,32]"}, "output_names": ["$y"], "opset": 18, "fp16": False}
    summary = torchport.convert("--help $(x).pt", here / "net.onnx", **options)
    assert (summary.inputs, summary.outputs) == ([Port("image", "float32[n,3,32,32]")], [Port("$y", "float32[n,4]")])
    assert summary.files == [torchport.File(here / "net.onnx", os.path.getsize("net.onnx"))]
    assert "opset 18" in summary.contents


def test_a_refusal_carries_its_diagnostics_even_between_processes():
    with pytest.raises(torchport.Error, match="frobnicate") as caught:
        torchport.convert(CUSTOM_OPERATOR, input="float32[2,4]")
    (diagnostic,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert diagnostic.missing_operator == "example::frobnicate"
    assert diagnostic.where.file.endswith("formats.py") and diagnostic.where.line > 0


@pytest.mark.parametrize("options", [{"opset": 3}, {"opsett": 17}])
def test_bad_usage(options):
    with pytest.raises(torchport.UsageError, match="opset"):
        torchport.convert(SHAPES, **options)


def test_verify():
    torchport.convert(SHAPES, verify=cases_of(SHAPES))
    assert torchport.verify("shapes.onnx", cases_of(SHAPES)[0])
    case = dict(np.load(cases_of(SHAPES)[0]))
    np.savez("nan.npz", image=case["image"], output=case["output"] * np.nan)
    result = torchport.verify("shapes.onnx", "nan.npz")
    assert not result and result.comparisons[0].absolute_error == math.inf


def test_inspect():
    assert "TorchScript" in torchport.inspect(SHAPES)["format"]


def test_converting_needs_no_other_package(here):
    program = f"import torchport; torchport.convert({str(SHAPES)!r})"
    subprocess.run([sys.executable, "-S", "-c", program], env={**os.environ, "PYTHONPATH": ROOT / "python"}, check=True)
    assert os.listdir() == ["shapes.onnx"]


def test_an_executor_gives_the_same_outcomes(here):
    store(here / "in", {"a.pt": SHAPES, "b/c.pt": LISTENER, "d.pt": CUSTOM_OPERATOR})
    alone = torchport.convert_many("in", "alone")
    with ThreadPoolExecutor(2) as pool:
        pooled = torchport.convert_many(["in"], "pooled", executor=pool, shards=5)
    assert [each.status for each in alone] == [each.status for each in pooled] == ["converted", "converted", "failed"]
    assert files_in(here / "alone") == files_in(here / "pooled")


def test_a_dask_cluster_finishes_though_a_worker_is_killed(here):
    store(here / "in", {f"{number:03}.pt": SHAPES for number in range(600)})
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=here / "dask", **settings) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor(1) as background,
    ):
        workers = list(client.run(os.getpid).values())
        work = background.submit(torchport.convert_many, "in", "out", executor=client.get_executor(), shards=4)
        while len(list(here.glob("out/*.onnx"))) < 40 and not work.done():
            time.sleep(0.002)
        os.kill(workers[0], signal.SIGKILL)
        assert len(list(here.glob("out/*.onnx"))) < 600
        outcomes = work.result(timeout=600)

    assert len(outcomes) == 600
    assert {each.status for each in outcomes} <= {"converted", "up_to_date"}  # The lost shard was taken up again.
    torchport.convert_many("in", "alone")
    assert files_in(here / "out") == files_in(here / "alone")
