"""Traps in control flow, lists, optional arguments and structured results."""

from typing import Optional

import torch
from torch import Tensor, nn, randn
from traps_kit import PT2_ONLY, SCRIPT_ONLY, Trap, Two


class ListBuiltInLoop(nn.Module):
    """A list gains one tensor per step of a dynamic axis, and the tensors differ in length."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(4, 4)

    def forward(self, x: Tensor) -> Two:
        state = torch.zeros(4)
        states: list[Tensor] = []
        prefixes: list[Tensor] = []
        for step in range(x.size(0)):
            state = torch.tanh(self.mix(state) + x[step])
            states.append(state)
            prefixes.append(x[: step + 1] * state)
        return torch.stack(states, dim=1), torch.cat(prefixes)


class EarlyReturn(nn.Module):
    """Returns from inside a branch and from inside a loop, with results of different lengths."""

    def forward(self, x: Tensor) -> Tensor:
        if bool(x.max() < 0):
            return x[0, :2]
        for row in range(x.size(0)):
            if bool(x[row].sum() > 20):
                return x[row] * row
        return x.mean(1)


class WhileWithBreak(nn.Module):
    """A while loop with `continue` and `break` runs as often as the data says, even never."""

    def forward(self, x: Tensor) -> Two:
        steps = 0
        while bool(x.abs().max() > 1):
            steps += 1
            if steps % 3 == 0:
                x = x.flip(0)
                continue
            x = x * 0.5
            if steps > 6:
                break
        return x, torch.tensor(steps)


class CondNested(nn.Module):
    """Nested `torch.cond` branches use weights and values from the enclosing graph."""

    def __init__(self) -> None:
        super().__init__()
        self.left = nn.Linear(4, 3)
        self.right = nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        shift = x.mean()

        def positive(y: Tensor) -> Tensor:
            return torch.cond(shift > 10, lambda z: self.left(z) - shift, self.right, (y,))

        return torch.cond(shift > 0, positive, lambda y: y[:, 1:].sin(), (x,))


class OptionalArguments(nn.Module):
    """An optional argument is a tensor if given, else its default; an unused input stays one."""

    def forward(
        self,
        x: Tensor,
        unused: Tensor,
        bias: Optional[Tensor] = None,
        gate: Optional[Tensor] = None,
        gain: float = 1.5,
    ) -> Tensor:
        if bias is not None:
            x = x + bias
        if gate is not None:
            x = x * gate
        return x * gain


class DictOutputs(nn.Module):
    """Results keep the order of insertion, also when one is an input or appears twice."""

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        scores = x.softmax(-1)
        results = {"scores": scores, "input": x}
        results["best"] = scores.argmax(-1)
        results["again"] = scores
        return results


def around(level: float, rows: int = 3) -> list[Tensor]:
    return [randn(rows, 4) * 0.1 + level]


def rising_rows(low: float, high: float) -> list[Tensor]:
    return [randn(5, 4) * 0.1 + torch.linspace(low, high, 5)[:, None]]


TRAPS = [
    Trap(ListBuiltInLoop, lambda n: [randn(n, 4)], [(3,), (6,), (1,)], SCRIPT_ONLY),
    Trap(EarlyReturn, rising_rows, [(-3, -1), (0, 12), (0, 2)], SCRIPT_ONLY),
    Trap(WhileWithBreak, around, [(6.0,), (0.2,), (900.0,)], SCRIPT_ONLY),
    Trap(CondNested, around, [(2.0, 5), (-2.0, 7), (20.0, 2)], PT2_ONLY),
    Trap(OptionalArguments, lambda: [randn(3, 4), randn(2), randn(4)]),
    Trap(DictOutputs, lambda n: [randn(n, 5)], [(3,), (7,)]),
]
