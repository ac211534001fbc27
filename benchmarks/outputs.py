"""Compares our ONNX output with the peer's: in nodes, in bytes, and in ONNX Runtime."""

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


def fastest_runs(models: list[Path], case: Path, seconds: float = 2, fewest: int = 5) -> list[float]:
    """On one thread, and by turns."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    sessions = [onnxruntime.InferenceSession(model, options) for model in models]
    arrays = [array for name, array in np.load(case).items() if name.startswith("input_")]

    def run(session: onnxruntime.InferenceSession) -> float:
        feed = {port.name: array for port, array in zip(session.get_inputs(), arrays)}
        start = time.perf_counter()
        session.run(None, feed)
        return time.perf_counter() - start

    turns: list[list[float]] = []
    end = time.perf_counter() + seconds
    while len(turns) < fewest or time.perf_counter() < end:
        turns.append([run(session) for session in sessions])
    return [min(times) for times in zip(*turns)]


def compare(ours: Path, peers: Path, case: Path) -> Ratios:
    our_time, peers_time = fastest_runs([ours, peers], case)
    (our_nodes, our_size), (peers_nodes, peers_size) = nodes_and_bytes(ours), leanest(peers)
    return Ratios(our_time / peers_time, our_nodes / peers_nodes, our_size / peers_size)
