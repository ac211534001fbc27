"""Traps in scripted programs: what branches and loops do to lists, views and types at run time."""

import math
from typing import Optional

import torch
import torch.nn.functional as F
from torch import Tensor, nn, randn
from torch.nn.utils.rnn import pad_sequence
from traps_kit import SCRIPT_ONLY, Three, Trap, Two, ints


class UnboundSteps(nn.Module):
    """A hand-written recurrence reads a list as long as its input, forwards and reversed."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(8, 4)

    def scan(self, steps: list[Tensor]) -> list[Tensor]:
        state = torch.zeros(steps[0].size(0), 4)
        outputs: list[Tensor] = []
        for step in steps:
            state = self.mix(torch.cat([step, state], 1)).tanh()
            outputs += [state]
        return outputs

    def forward(self, x: Tensor) -> Three:
        steps = x.unbind(0)
        ahead = self.scan(steps)
        back = self.scan(steps[::-1])
        back.reverse()
        return torch.stack(ahead), torch.cat(back, dim=1), ahead[-1]


class ListOfUnknownLength(nn.Module):
    """A result may be a list whose length, and whose items' lengths, follow the input."""

    def forward(self, x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        prefixes: list[Tensor] = []
        for row in range(x.size(0)):
            if bool(x[row, 0] > 0):
                prefixes.append(x[:row] * 2)
        return [row.exp() for row in x], prefixes


class PaddedAndInserted(nn.Module):
    """A list of unknown length is padded to its longest item, and takes items anywhere, even past its ends."""

    def forward(self, x: Tensor) -> Three:
        ragged = [x[x[:, 0] > row[0]] for row in x]
        order = [x[0]]
        for row in x:
            order.insert(4, row * 2)
            order.insert(-3, row * 3)
        return pad_sequence(ragged, True, -1.0), pad_sequence(ragged, padding_side="left"), torch.stack(order)


class WritesInLoop(nn.Module):
    """A loop fills rows of a tensor, which a view taken before the loop then shows."""

    def forward(self, x: Tensor) -> Two:
        table = torch.zeros(x.size(0), 4)
        column = table[:, 1]
        total = torch.zeros(4)
        for row in range(x.size(0)):
            total += x[row]
            table[row] = total * column.sum().cos()
        return table, column + 1


class WriteInBranch(nn.Module):
    """Only one side of a branch writes through a view, and only one appends."""

    def forward(self, x: Tensor) -> Two:
        y = x.clone()
        corner = y[:2, 1:]
        parts = [x]
        if bool(x.sum() > 0):
            corner.mul_(-3.0)
            parts.append(y)
        return y + corner.sum(), torch.cat(parts)


class OptionalFromData(nn.Module):
    """A value is None until the data say otherwise."""

    def forward(self, x: Tensor) -> Two:
        best: Optional[Tensor] = None
        place: Optional[int] = None
        for row in range(x.size(0)):
            if bool(x[row, 0] > 0) and (best is None or bool(x[row].sum() > best.sum())):
                best = x[row]
                place = row
        if best is None:
            best = torch.full([4], -1.0)
        return best, torch.tensor(-1 if place is None else place)


class AccumulatorChangesRank(nn.Module):
    """A sum starts as a scalar and takes its shape from the first term; another starts empty."""

    def forward(self, x: Tensor) -> Two:
        total = torch.tensor(0.0)
        rows = torch.empty(0)
        for row in range(x.size(0)):
            total = total + x[row] * (row + 1)
            rows = torch.cat([rows, total[None]])
        return total, rows


class NumbersInLoop(nn.Module):
    """Python floats, ints and bools change from pass to pass, and are kept in a list."""

    def forward(self, x: Tensor) -> tuple[Tensor, float, int, bool]:
        rate, count, seen = 1.0, 0, False
        picks: list[int] = []
        for row in range(x.size(0) - 1, -1, -2):
            value = float(x[row, 0])
            rate = rate * 0.9 + math.tanh(value)
            if value > 0:
                count -= row // 2
                seen = True
            picks.append(row)
        return x[torch.tensor(picks)] * rate, rate, count, seen


class GreedyDecoding(nn.Module):
    """A sequence grows by a token a pass until the end token or a limit."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(7, 5)
        self.head = nn.Linear(5, 7)

    def forward(self, tokens: Tensor) -> Tensor:
        for _ in range(50):
            hidden = self.embed(tokens).cumsum(1)[:, -1].sin()
            token = self.head(hidden).argmax(-1, keepdim=True)
            tokens = torch.cat([tokens, token], 1)
            if bool((token == 3).all()):
                break
        return tokens


class LongKnownLoop(nn.Module):
    """Thousands of passes are not unrolled, but those that only compute numbers are still known."""

    def forward(self, x: Tensor) -> Tensor:
        width = 0
        for i in range(3000):
            width = (width + i) % 3
        for i in range(3000):
            x = x + 1e-3 * torch.sin(x + i)
        return x.sum(width - 1)


class NestedLoops(nn.Module):
    """An inner loop's count depends on the outer index, and both write to one tensor."""

    def forward(self, x: Tensor) -> Tensor:
        gram = torch.zeros(x.size(0), x.size(0))
        for i in range(x.size(0)):
            for j in range(i):
                if (i + j) % 2 == 0:
                    continue
                gram[i, j] = x[i].dot(x[j])
        return gram


class BranchOnSize(nn.Module):
    """A branch on a size is right on both sides, and inside it the size is what was tested."""

    def forward(self, x: Tensor) -> Tensor:
        if x.size(0) == 1:
            return x.squeeze(0).softmax(0)
        if x.size(0) % 2 != 0:
            x = F.pad(x, [0, 0, 0, 1])
        return x.view(-1, 2, 4).amax([0, 1])


class ChunksOfCheckedSize(nn.Module):
    """A check inside a loop fixes a size that the slice alone leaves open."""

    def forward(self, x: Tensor) -> Tensor:
        sums: list[Tensor] = []
        for start in range(0, x.size(0), 1):
            chunk = x[start : start + 1]
            if chunk.size(0) != 1:
                raise ValueError(f"a chunk has {chunk.size(0)} rows")
            sums.append(chunk.squeeze(0).cumsum(0))
        return torch.stack(sums, -1)


class EmptyCheck(nn.Module):
    """A program that asks whether its input is empty gets the true answer."""

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() == 0:
            return torch.full([4], -1.0)
        return x.mean(0)


class DictInBranch(nn.Module):
    """A dict's entries change on one side of a branch, and a known list is indexed by data."""

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        found = {"low": x.amin(0), "high": x.amax(0)}
        if bool(x[0, 0] > 0):
            found["low"] = found["high"] - 1
        gains = [0.5, -2.0, 3.0]
        found["scaled"] = x * gains[int(x[0, :3].argmax())]
        return found


def rows(count: int, level: float = 0.0) -> list[Tensor]:
    return [randn(count, 4) + level]


def scripted(module: type[nn.Module], *runs: tuple[float, ...]) -> Trap:
    return Trap(module, rows, runs or [(5,), (8,), (1,)], SCRIPT_ONLY)


SIGNS = [(5, 3.0), (3, -5.0), (7, 0.0)]

TRAPS = [
    Trap(UnboundSteps, lambda n, b: [randn(n, b, 4)], [(5, 2), (3, 3), (1, 1)], SCRIPT_ONLY),
    scripted(ListOfUnknownLength, *SIGNS),
    scripted(PaddedAndInserted),
    scripted(WritesInLoop),
    scripted(WriteInBranch, *SIGNS),
    scripted(OptionalFromData, *SIGNS),
    scripted(AccumulatorChangesRank),
    scripted(NumbersInLoop, *SIGNS),
    Trap(GreedyDecoding, lambda n: [ints(0, 6, 1, n)], [(3,), (1,), (6,)], SCRIPT_ONLY),
    scripted(LongKnownLoop),
    scripted(NestedLoops),
    scripted(BranchOnSize),
    scripted(ChunksOfCheckedSize),
    scripted(EmptyCheck, (5,), (0,)),
    scripted(DictInBranch, *SIGNS),
]
