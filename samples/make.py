"""Trains and saves the samples, each with PyTorch's own results for it. `scripts/make-samples` runs this.

Their data is made up here, so nothing is downloaded.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

SHAPES = ["disc", "square", "diamond", "cross"]
FRAME = 256  # samples, which is 16 ms at 16 kHz


def pictures(count: int, size: int = 32) -> tuple[Tensor, Tensor]:
    """Noisy pictures of one bright shape each, and its place in SHAPES."""
    centre = (0.4 + 0.2 * torch.rand(2, count, 1, 1)) * size
    radius = 7 + 4 * torch.rand(count, 1, 1)
    y = (torch.arange(size).view(size, 1) - centre[0]).abs() / radius
    x = (torch.arange(size) - centre[1]).abs() / radius
    far, near = torch.maximum(x, y), torch.minimum(x, y)
    masks = torch.stack([x.hypot(y) < 1, far < 1, x + y < 1, (far < 1) & (near < 0.3)])
    kinds = torch.randint(len(SHAPES), (count,))
    colours = 0.5 + 0.5 * torch.rand(count, 3, 1, 1)
    return masks[kinds, torch.arange(count)].unsqueeze(1) * colours + 0.05 * torch.randn(count, 3, size, size), kinds


class Shapes(nn.Module):
    """Names the shape in a picture."""

    def __init__(self) -> None:
        super().__init__()
        stages = [(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in [(3, 16), (16, 32), (32, 32)]]
        self.features = nn.Sequential(*(layer for stage in stages for layer in stage))
        self.classify = nn.Linear(32, len(SHAPES))

    def forward(self, image: Tensor) -> Tensor:
        return self.classify(self.features(image).mean((2, 3)))


def digits(count: int, length: int = 8) -> tuple[Tensor, Tensor]:
    """Rows of digits, and for each digit whether its row has it again."""
    rows = torch.randint(10, (count, length))
    return rows, ((rows.unsqueeze(1) == rows.unsqueeze(2)).sum(2) > 1).long()


class Repeats(nn.Module):
    """A transformer that tags each digit as alone or repeated."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(10, 32)
        self.encode = nn.TransformerEncoderLayer(32, 2, 64, dropout=0.0, batch_first=True)
        self.tag = nn.Linear(32, 2)

    def forward(self, digits: Tensor) -> Tensor:
        return self.tag(self.encode(self.embed(digits)))


def sounds(count: int, frames: int = 6) -> tuple[Tensor, Tensor]:
    """Frames of noise with a tone in some, and for each whether a tone has been heard yet."""
    has_tone = torch.rand(count, frames) < 0.2
    tones = torch.sin((0.2 + 0.3 * torch.rand(count, frames, 1)) * torch.arange(FRAME))
    return has_tone.unsqueeze(2) * tones + 0.3 * torch.randn(count, frames, FRAME), (has_tone.cumsum(1) > 0).long()


class Listener(nn.Module):
    """Takes sound a frame at a time, and remembers from call to call whether it has heard a tone."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv1d(1, 8, 16, stride=8)
        self.cell = nn.GRUCell(8, 16)
        self.decide = nn.Linear(16, 2)
        self.memory = torch.zeros(1, 16)

    def forward(self, frame: Tensor) -> Tensor:
        self.memory = self.cell(self.filters(frame.unsqueeze(1)).abs().mean(2), self.memory)
        return self.decide(self.memory)

    def whole(self, frames: Tensor) -> Tensor:
        self.memory = torch.zeros(len(frames), 16)
        return torch.stack([self(frame) for frame in frames.unbind(1)], 1)


def train(model: nn.Module, call: Callable[[Tensor], Tensor], data: Callable[[int], tuple[Tensor, Tensor]]) -> None:
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(300):
        inputs, labels = data(32)
        optimizer.zero_grad()
        nn.functional.cross_entropy(call(inputs).flatten(0, -2), labels.flatten()).backward()
        optimizer.step()
    model.eval().requires_grad_(False)
    inputs, labels = data(500)
    print(f"{type(model).__name__}: {(call(inputs).argmax(-1) == labels).float().mean():.1%} right")


def record(stem: str, saved: Callable[[Tensor], Tensor], name: str, inputs: Sequence[Tensor]) -> None:
    for number, value in enumerate(inputs, 1):
        np.savez(f"{stem}-{number}.npz", **{name: value.numpy(), "output": saved(value).detach().numpy()})


def make_shapes() -> None:
    model = Shapes()
    train(model, model, pictures)
    torch.jit.trace(model, pictures(1)[0]).save("shapes.pt", _extra_files={"labels.txt": "\n".join(SHAPES) + "\n"})
    record("shapes", torch.jit.load("shapes.pt"), "image", [pictures(1)[0], pictures(4)[0]])


def make_repeats() -> None:
    model = Repeats()
    train(model, model, digits)
    sizes = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length")}
    torch.export.save(torch.export.export(model, (digits(2)[0],), dynamic_shapes=(sizes,)), Path("repeats.pt2"))
    record("repeats", model, "digits", [digits(1)[0], digits(3, 11)[0]])


def make_listener() -> None:
    model = Listener()
    train(model, model.whole, sounds)
    model.memory = torch.zeros(1, 16)
    torch.jit.script(model).save("listener.pt")
    record("listener", torch.jit.load("listener.pt"), "frame", sounds(1, 3)[0].unbind(1))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    make_shapes()
    make_repeats()
    make_listener()
