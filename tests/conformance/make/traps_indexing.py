"""Traps in aliasing, indexed writes, empty tensors and shapes that depend on the data."""

import torch
from torch import Tensor, nn, rand, randn
from traps_kit import Four, Three, Trap, Two, ints


class WriteThroughView(nn.Module):
    """A write to a view reaches the base and its other views, but not an earlier copy."""

    def forward(self, x: Tensor) -> Three:
        base = x * 2.0
        before = base.clone()
        column = base[:, 1]
        flat = base.view(-1)
        flat.clamp_(min=0.5)
        return before, base, column


class CopyOrAlias(nn.Module):
    """`flatten`, `contiguous` and `to` alias their input only when they need not copy it."""

    def forward(self, x: Tensor) -> Tensor:
        base = x + 1.0
        base.flatten().mul_(2.0)
        base.t().flatten().add_(100.0)
        base.contiguous().sub_(3.0)
        base.t().contiguous().zero_()
        base.to(torch.float32).neg_()
        base.to(torch.float64).add_(1000.0)
        return base


class WriteToInputSlice(nn.Module):
    """An input updated through a slice kept in a variable is read back with the update."""

    def forward(self, cache: Tensor, fresh: Tensor) -> Two:
        total = cache.sum(-1)
        layer = cache[1]
        layer[:, :-2] = layer[:, 2:].clone()
        layer[:, -2:] = fresh
        return total, cache * 1.0


class StridedSliceWrite(nn.Module):
    """Writes to slices with a step, with negative bounds, or with no elements at all."""

    def forward(self, x: Tensor) -> Tensor:
        y = x.clone()
        y[:, 1::3] *= -4.0
        y[::2, -5:-1:2] = 7.0
        y[1, 4:-4] = 0.0
        return y


class IndexPutAccumulate(nn.Module):
    """With `accumulate`, every repeat of an index adds, whether counted from the front or back."""

    def forward(self, x: Tensor, rows: Tensor, columns: Tensor, values: Tensor) -> Tensor:
        return x.index_put([rows, columns], values, accumulate=True)


class MaskAssignment(nn.Module):
    """A mask takes one value per true element, and a mask of lower rank selects whole rows."""

    def forward(self, x: Tensor, mask: Tensor, row_mask: Tensor) -> Three:
        cells = x.clone()
        cells[mask] = x[mask].flip(0)
        rows = x.clone()
        rows[row_mask] = x[0] * 10.0
        return cells, rows, x.masked_scatter(mask, x * -3.0)


class SeparatedIndices(nn.Module):
    """Index tensors broadcast, may be negative, and move to the front when a slice parts them."""

    def forward(self, x: Tensor, first: Tensor, second: Tensor) -> Three:
        return x[:, first, :, second], x[:, first, second], x[-1, :, -2, second]


class ScatterReduceWithoutSelf(nn.Module):
    """include_self=False ignores the old value where something lands and keeps it elsewhere."""

    def forward(self, x: Tensor, index: Tensor, source: Tensor) -> Four:
        return (
            x.scatter_reduce(1, index, source, "amax", include_self=False),
            x.scatter_reduce(1, index, source, "sum", include_self=False),
            x.scatter_reduce(1, index, source, "prod", include_self=False),
            x.scatter_reduce(1, index, source, "amin", include_self=True),
        )


class RollWrapsAround(nn.Module):
    """Shifts wrap modulo the run-time length; without `dims` the flattened tensor is rolled."""

    def forward(self, x: Tensor) -> Three:
        return x.roll(17, -1), x.roll([-7, 2], [0, 1]).flip(-1), x.roll(4)


class EmptySelection(nn.Module):
    """A selection may hold no rows, and a zero in a requested shape then means zero."""

    def forward(self, x: Tensor) -> Four:
        chosen = x[:, 0] > 0
        rows = x[chosen]
        stacked = rows.t().reshape(2, 3, rows.size(0))
        return chosen.nonzero(), stacked, rows.sum(0), torch.masked_select(x, chosen[:, None])


class UniqueInverse(nn.Module):
    """Unique values come sorted, with an inverse in the shape of the input."""

    def forward(self, labels: Tensor) -> Three:
        return torch.unique(labels, sorted=True, return_inverse=True, return_counts=True)


class RepeatByCounts(nn.Module):
    """Repeat counts may be data and may be zero; without `dim` the input is flattened."""

    def forward(self, x: Tensor, counts: Tensor) -> Two:
        return x.repeat_interleave(counts, dim=1), x.repeat_interleave(2)


class SizesStayDynamic(nn.Module):
    """Sizes used as numbers follow the input, and squeezing a longer axis does nothing."""

    def forward(self, x: Tensor) -> Three:
        length = x.size(-1)
        ramp = torch.arange(length) / length
        return x * ramp, x[..., length // 2 :].squeeze(0), x.chunk(3, dim=-1)[2]


def accumulations(count: int) -> list[Tensor]:
    return [randn(3, 4), ints(-3, 2, count), ints(-4, 3, count), randn(count)]


def masks(share: float) -> list[Tensor]:
    return [randn(6, 4), rand(6, 4) < share, torch.linspace(0.1, 0.9, 6).roll(2) < share]


def rows_led_by(*firsts: float) -> list[Tensor]:
    return [torch.cat([torch.tensor(firsts)[:, None], randn(len(firsts), 5)], dim=1)]


TRAPS = [
    Trap(WriteThroughView, lambda n: [randn(n, 4)], [(7,), (5,)]),
    Trap(CopyOrAlias, lambda: [randn(3, 4)]),
    Trap(WriteToInputSlice, lambda: [randn(3, 4, 6), randn(4, 2)]),
    Trap(StridedSliceWrite, lambda: [randn(3, 8)]),
    Trap(IndexPutAccumulate, accumulations, [(15,), (22,)]),
    Trap(MaskAssignment, masks, [(0.5,), (0.0,), (1.0,)]),
    Trap(SeparatedIndices, lambda: [randn(2, 4, 5, 6), ints(-4, 3, 3, 1), ints(-5, 4, 7)]),
    Trap(ScatterReduceWithoutSelf, lambda: [randn(3, 5), ints(0, 3, 3, 7), randn(3, 7)]),
    Trap(RollWrapsAround, lambda n: [randn(3, n)], [(5,), (17,), (20,)]),
    Trap(EmptySelection, rows_led_by, [(1, -1, 2, 3), (-1, -2, -3, -4), (-1, 2, -3, -4)]),
    Trap(UniqueInverse, lambda n: [ints(-4, 5, 3, n)], [(6,), (4,)]),
    Trap(RepeatByCounts, lambda n: [randn(2, n), torch.randperm(n) % 4], [(5,), (7,)]),
    Trap(SizesStayDynamic, lambda b, n: [randn(b, n)], [(4, 11), (2, 8), (5, 12)]),
]
