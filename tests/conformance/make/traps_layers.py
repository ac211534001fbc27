"""Traps in attention, recurrent layers and normalisation."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn, randn
from torch.nn.utils.parametrizations import weight_norm
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from traps_kit import NO_PT2, NO_SCRIPT, Three, Trap, Two, flags


class AttentionMaskedRow(nn.Module):
    """True in a boolean mask means "attend", and a query that may attend to nothing gives zeros."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(query, key, value, attn_mask=mask)


class AttentionCausalOblong(nn.Module):
    """The causal mask starts at the top left whether there are more queries or more keys."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(query, key, value, is_causal=True, scale=0.7)


class CrossAttentionLengths(nn.Module):
    """MultiheadAttention follows the batch and both lengths; true in its mask means "ignore"."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(8, 2, kdim=6, vdim=6)

    def forward(self, query: Tensor, memory: Tensor, padding: Tensor) -> Two:
        output, weights = self.attention(query, memory, memory, key_padding_mask=padding)
        assert weights is not None
        return output, weights


class EncoderLayerFastPath(nn.Module):
    """In inference an encoder layer takes a fused path, which a trace records as one operator."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(8, 2, 12, activation="gelu", batch_first=True, norm_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x)


class GruStacked(nn.Module):
    """The reset gate applies after the recurrent product; states go layer first, then direction."""

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(5, 3, num_layers=2, bidirectional=True, batch_first=True)

    def forward(self, x: Tensor, state: Tensor) -> Two:
        return self.gru(x, state)


class LstmPacked(nn.Module):
    """Each unsorted sequence stops, or starts backwards, at its own length."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(5, 3, bidirectional=True, batch_first=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Three:
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        output, (hidden, cell) = self.lstm(packed)
        padded, _ = pad_packed_sequence(output, batch_first=True, padding_value=-1.0)
        return padded, hidden, cell


class InstanceNormStatistics(nn.Module):
    """In eval mode instance norm uses running statistics if it has them, else the input's."""

    def __init__(self) -> None:
        super().__init__()
        self.tracked = nn.InstanceNorm1d(3, affine=True, track_running_stats=True)
        self.plain = nn.InstanceNorm1d(3, eps=0.1)

    def forward(self, x: Tensor) -> Two:
        return self.tracked(x), self.plain(x)


class GroupAndLayerNorm(nn.Module):
    """Group norm scales per channel, not per group; layer norm may span axes and lack a bias."""

    def __init__(self) -> None:
        super().__init__()
        self.group = nn.GroupNorm(2, 6, eps=0.01)
        self.layer = nn.LayerNorm([5, 6], bias=False)

    def forward(self, x: Tensor) -> Three:
        return self.group(x), self.group(x[:, :, 0, 0]), self.layer(x.permute(0, 2, 3, 1))


class WeightNormAxes(nn.Module):
    """The norm runs over every axis but `dim`: over all if it is None, over none for a vector."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = weight_norm(nn.Conv1d(3, 4, 2), dim=1)
        self.slope = weight_norm(nn.PReLU(4), dim=0)
        self.linear = weight_norm(nn.Linear(6, 5), dim=None)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(self.slope(self.conv(x)))


class EinsumSpellings(nn.Module):
    """Einsum allows capitals, an implied output, broadcast ellipses and repeated letters."""

    def forward(self, a: Tensor, b: Tensor, square: Tensor) -> Three:
        return (
            torch.einsum("...iI, ...Ik -> ...ki", a, b),
            torch.einsum("zy,yB", a[0, 0], b[0]),
            torch.einsum("nii,...i->n...", square, a),
        )


def attention_inputs(queries: int, keys: int) -> list[Tensor]:
    return [randn(2, 3, queries, 4), randn(2, 3, keys, 4), randn(2, 3, keys, 8)]


def masked_attention_inputs(blind_query: int) -> list[Tensor]:
    mask = flags(2, 1, 5, 7)
    mask[1, 0, blind_query] = False
    return [*attention_inputs(5, 7), mask]


def cross_attention_inputs(batch: int, queries: int, keys: int) -> list[Tensor]:
    padding = torch.arange(keys) >= keys - torch.arange(batch)[:, None]
    return [randn(queries, batch, 8), randn(keys, batch, 6), padding]


def batch_and_state(batch: int, steps: int) -> list[Tensor]:
    return [randn(batch, steps, 5), randn(4, batch, 3)]


def ragged_batch(steps: int, lengths: list[int]) -> list[Tensor]:
    return [randn(len(lengths), steps, 5), torch.tensor(lengths)]


TRAPS = [
    Trap(AttentionMaskedRow, masked_attention_inputs, [(0,), (3,)]),
    Trap(AttentionCausalOblong, attention_inputs, [(5, 7), (9, 6), (1, 10)]),
    Trap(CrossAttentionLengths, cross_attention_inputs, [(3, 5, 7), (4, 9, 11)]),
    Trap(EncoderLayerFastPath, lambda b, n: [randn(b, n, 8)], [(3, 5), (6, 7)]),
    Trap(GruStacked, batch_and_state, [(2, 7), (6, 9)], pt2_runs=[(2, 7), (6, 7)]),
    Trap(LstmPacked, ragged_batch, [(7, [2, 7, 4]), (9, [6, 1, 3, 6])], NO_PT2),
    Trap(InstanceNormStatistics, lambda b, n: [randn(b, 3, n)], [(2, 7), (4, 5)]),
    Trap(GroupAndLayerNorm, lambda b, h: [randn(b, 6, h, 5)], [(3, 4), (2, 7)]),
    Trap(WeightNormAxes, lambda: [randn(2, 3, 7)], forms=NO_SCRIPT),
    Trap(EinsumSpellings, lambda: [randn(2, 1, 3, 4), randn(6, 4, 5), randn(7, 4, 4)]),
]
