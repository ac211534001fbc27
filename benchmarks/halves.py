"""What `--fp16` does to the size and the results of models with real weights."""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from peers import inputs_of
from timing import CASES, TORCHPORT, print_table, run_in

MODELS = {"ResNet-18": "resnet18", "MiniLM": "minilm", "GPT-2": "gpt2", "Whisper tiny": "whisper_tiny"}


def measure(case: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        wide, narrow = Path(folder, "wide.onnx"), Path(folder, "narrow.onnx")
        run_in(folder, [TORCHPORT, "convert", case / "model.pt2", "-o", wide])
        run_in(folder, [TORCHPORT, "convert", case / "model.pt2", "-o", narrow, "--fp16"])
        share = narrow.stat().st_size / wide.stat().st_size
        session = onnxruntime.InferenceSession(narrow)
    got, wanted = [], []
    for run in case.glob("run*.npz"):
        scores = session.run(None, {port.name: x for port, x in zip(session.get_inputs(), inputs_of(run))})[0]
        got.extend(scores.reshape(-1, scores.shape[-1]))
        wanted.extend(np.load(run)["output_0"].reshape(-1, scores.shape[-1]))
    error, largest = np.abs(np.subtract(got, wanted)).max(), np.abs(wanted).max()
    agreeing = np.sum(np.argmax(got, 1) == np.argmax(wanted, 1))
    return [f"{share:.1%}", f"{error:.2g}", f"{largest:.3g}", f"{agreeing} of {len(got)}"]


def report(_repeats: int) -> None:
    rows = [[name, *measure(CASES / f"pretrained/{stem}-pt2")] for name, stem in MODELS.items()]
    print_table(["`--fp16`", "Size", "Largest error", "Largest result", "Rows with the same best"], rows)
