"""Traps in what a model remembers from call to call. The runs of a case follow each other."""

import warnings
from typing import Optional

import torch
from torch import Tensor, nn, randn
from traps_kit import SCRIPT_ONLY, Trap, Two


class StepCounter(nn.Module):
    """A count that does not depend on the inputs is still state, even if it shows only later."""

    def __init__(self) -> None:
        super().__init__()
        self.calls = 0

    def forward(self, x: Tensor) -> Tensor:
        self.calls += 1
        return -x if self.calls > 2 else x


class FirstCallReference(nn.Module):
    """What is kept from the first call's data is state, though it never changes again."""

    reference: Optional[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.reference = None

    def forward(self, x: Tensor) -> Tensor:
        reference = self.reference
        if reference is None:
            reference = x.mean(0)
            self.reference = reference
        return x - reference


class EmptyUntilStarted(nn.Module):
    """An empty tensor stands for "not started", and the state then has another rank."""

    def __init__(self) -> None:
        super().__init__()
        self.context = torch.zeros(0)

    def forward(self, x: Tensor) -> Tensor:
        if len(self.context) == 0:
            self.context = torch.ones(2, 4)
        x = torch.cat([self.context, x])
        self.context = x[-2:]
        return x.cumsum(0)


class GrowingHistory(nn.Module):
    """State may grow with every call, as a tensor or as a list."""

    sums: list[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.history = torch.zeros(0, 4)
        self.sums = []

    def forward(self, x: Tensor) -> Two:
        self.history = torch.cat([self.history, x])
        self.sums.append(x.sum(0))
        return self.history.softmax(0), torch.stack(self.sums)


class DelayLine(nn.Module):
    """A value takes two calls to reach a result, and a buffer is written through a view."""

    ring: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.older, self.newer = 0, 0
        self.register_buffer("ring", torch.zeros(3, 4))

    def forward(self, x: Tensor) -> Tensor:
        self.ring[self.older % 3] += x[0]
        self.older = self.newer
        self.newer = x.size(0)
        return self.ring * 1.0


class CacheAndRecords(nn.Module):
    """A cache, a warn-once flag and a record that nothing reads are not state."""

    table: Optional[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(randn(4))
        self.table = None
        self.has_warned = False
        self.last = torch.zeros(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.has_warned:
            warnings.warn("this layer is old", stacklevel=1)
            self.has_warned = True
        table = self.table
        if table is None or table.size(0) != x.size(0):
            table = torch.arange(x.size(0))[:, None] * self.gain
            self.table = table
        self.last = x
        return x + table


class ResetOnNewBatch(nn.Module):
    """Recurrent state starts again when the batch size changes."""

    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.GRUCell(4, 3)
        self.hidden = torch.zeros(1, 3)

    def forward(self, x: Tensor) -> Tensor:
        if self.hidden.size(0) != x.size(0):
            self.hidden = torch.zeros(x.size(0), 3)
        self.hidden = self.cell(x, self.hidden)
        return self.hidden


TRAPS = [
    Trap(module, lambda n: [randn(n, 4)], [(5,), (5,), (4,), (4,), (5,)], SCRIPT_ONLY)
    for module in (
        StepCounter,
        FirstCallReference,
        EmptyUntilStarted,
        GrowingHistory,
        DelayLine,
        CacheAndRecords,
        ResetOnNewBatch,
    )
]
