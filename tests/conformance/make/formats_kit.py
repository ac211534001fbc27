"""What the file-format cases share: their register, small models, and ways to save them.

Annotations are real `typing` objects here, because old TorchScript compilers evaluate them.
"""

import zipfile
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple

import case
import numpy as np
import torch
from torch import Tensor, nn

Builder = Callable[[Path], None]
Runs = Sequence[Tuple[Any, ...]]
Loader = Optional[Callable[[str], Any]]

RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])
CASES: Dict[str, Tuple[Builder, List[str]]] = {}


def register(name: str, releases: str) -> Callable[[Builder], Builder]:
    """Add a case, kept for the listed releases: those whose bytes differ in kind."""

    def add(builder: Builder) -> Builder:
        CASES[name] = (builder, releases.split())
        return builder

    return add


def randomized(module: nn.Module) -> nn.Module:
    """The module in eval mode, with normalization layers that are far from the identity."""
    for layer in module.modules():
        if isinstance(layer, (nn.BatchNorm2d, nn.LayerNorm, nn.PReLU)):
            for name, value in layer.state_dict().items():
                if name in ("weight", "running_var"):
                    value.uniform_(0.5, 1.5)
                elif value.is_floating_point():
                    value.normal_(0, 0.5)
    return module.eval()


def draws(*shapes: Sequence[int]) -> Runs:
    """One run for each shape, with a single random input."""
    return [(torch.randn(*shape),) for shape in shapes]


def images() -> Runs:
    return draws((2, 3, 8, 8), (3, 3, 10, 12))


def rows() -> Runs:
    return draws((2, 4), (5, 4))


def finish(path: Path, reference: Any, runs: Runs, load: Loader, **fields: Any) -> None:
    """Record a case, then check that PyTorch gets the recorded answers out of the saved file."""
    case.record(path, reference, runs, **fields)
    if load is None:
        return
    loaded = load(str(path))
    for index, args in enumerate(runs):
        recorded = np.load(path.parent / f"run{index}.npz")
        with torch.no_grad():
            outputs = case.flatten(loaded(*case.cloned(args)))
        assert len(outputs) == sum(name.startswith("output_") for name in recorded)
        for i, output in enumerate(outputs):
            atol = fields.get("atol", 1e-5)
            np.testing.assert_allclose(output, recorded[f"output_{i}"], rtol=1e-4, atol=atol)


def saved(folder: Path, module: Any, **options: Any) -> Path:
    torch.jit.save(module, str(folder / "model.pt"), **options)
    return folder / "model.pt"


def scripted(folder: Path, module: Any, runs: Runs, **fields: Any) -> None:
    finish(saved(folder, torch.jit.script(module)), module, runs, torch.jit.load, **fields)


def traced(folder: Path, module: Any, runs: Runs, **fields: Any) -> None:
    path = saved(folder, torch.jit.trace(module, runs[0], strict=False))
    finish(path, module, runs, torch.jit.load, **fields)


def rezip(path: Path, edit: Callable[[str, bytes], Tuple[str, bytes]], method: int = 0) -> None:
    """Rewrite an archive as an ordinary zip tool would, passing each entry through `edit`."""
    with zipfile.ZipFile(path) as source:
        entries = dict(edit(name, source.read(name)) for name in source.namelist())
    parents = {f"{parent}/" for name in entries for parent in list(Path(name).parents)[:-1]}
    with zipfile.ZipFile(path, "w") as target:
        for name in sorted(parents | set(entries)):
            target.writestr(zipfile.ZipInfo(name), entries.get(name, b""), method)


def on_cuda(name: str, data: bytes) -> Tuple[str, bytes]:
    """An edit for `rezip` that tags every storage as living on a GPU."""
    if name.endswith("data.pkl"):
        assert b"X\x03\0\0\0cpu" in data
        data = data.replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:0")
    return name, data


class ConvNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1),
            nn.BatchNorm2d(4),
            nn.ReLU(),
            nn.Conv2d(4, 6, 3, stride=2, groups=2),
        )
        self.head = nn.Linear(6, 5)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x).mean([2, 3]))
