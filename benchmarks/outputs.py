"""Compares our ONNX output with the peer's: in nodes, in bytes, and in ONNX Runtime."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import onnxslim

MOST_BYTES_TO_SLIM = 2**31  # Beyond this, protobuf cannot hold the model.


@dataclass(frozen=True)
class Ratios:
    """Ours over the peer's."""

    run_time: float
    nodes: float
    size: float


def count_nodes(graph: onnx.GraphProto) -> int:
    inner = (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g"))
    return len(graph.node) + sum(map(count_nodes, inner))


def nodes_and_bytes(model: Path) -> tuple[int, int]:
    """Its folder holds nothing but the model and its external data."""
    graph = onnx.load(model, load_external_data=False).graph
    return count_nodes(graph), sum(file.stat().st_size for file in model.parent.iterdir())


def leanest(model: Path) -> tuple[int, int]:
    nodes, size = nodes_and_bytes(model)
    if size >= MOST_BYTES_TO_SLIM:
        return nodes, size
    slim = onnxslim.slim(onnx.load(model))
    return min(nodes, count_nodes(slim.graph)), min(size, slim.ByteSize())


def run_time_ratio(ours: Path, peers: Path, case: Path, seconds: float = 2, fewest_turns: int = 5) -> float:
    """The median over turns on one thread. Each turn runs ours first and last, so that a drift falls on both."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    sessions = [onnxruntime.InferenceSession(model, options) for model in (ours, peers)]
    arrays = [array for name, array in np.load(case).items() if name.startswith("input_")]

    def run(session: onnxruntime.InferenceSession) -> float:
        feed = {port.name: array for port, array in zip(session.get_inputs(), arrays)}
        start = time.perf_counter()
        session.run(None, feed)
        return time.perf_counter() - start

    ratios: list[float] = []
    end = time.perf_counter() + seconds
    while len(ratios) < fewest_turns or time.perf_counter() < end:
        times = [run(sessions[which]) for which in (0, 1, 1, 0)]
        ratios.append((times[0] + times[3]) / (times[1] + times[2]))
    return statistics.median(ratios)


def compare(ours: Path, peers: Path, case: Path) -> Ratios:
    (our_nodes, our_size), (peers_nodes, peers_size) = nodes_and_bytes(ours), leanest(peers)
    return Ratios(run_time_ratio(ours, peers, case), our_nodes / peers_nodes, our_size / peers_size)
