"""Traps at the edges of arithmetic, beyond the small and tame operator samples.

Usage: python analysis.py OUT_DIR [NAME ...]
"""

import torch
from torch import Tensor, fft, linalg, nn, randn, special
from torch.nn import functional
from traps_kit import NO_PT2, SCRIPT_ONLY, Four, Three, Trap, Two, ints, main, quarters


class NanOrdering(nn.Module):
    """NaN sorts above infinity, yet is also the smallest element, and the first one wins."""

    def forward(self, x: Tensor) -> Four:
        return x.sort(stable=True, descending=True)[1], x.argmin(1), x.nanmedian(1)[0], x.cummax(1)[1]


class TopOfTheRange(nn.Module):
    """The largest float, infinity and NaN are three places in the order."""

    def forward(self, x: Tensor) -> Three:
        return x.sort(stable=True)[1], x.sort(stable=True, descending=True)[1], x.topk(3)[0]


class PooledHoles(nn.Module):
    """One NaN anywhere in a window is its maximum, and the last one gives the index."""

    def forward(self, x: Tensor) -> Four:
        values, indices = functional.max_pool2d_with_indices(x, 3, 2, 1)
        return values, indices, functional.max_pool1d(x[0], 2), functional.adaptive_max_pool2d(x, [2, 4])


class LongRunningSum(nn.Module):
    """A phase that is added up over many samples keeps its last digits."""

    def forward(self, steps: Tensor) -> Tensor:
        return steps.cumsum(1)[:, -1] - steps.size(1) / 8


class FourthPowerNorm(nn.Module):
    """It looks like a layer norm or an RMS norm, but for the exponent."""

    def __init__(self) -> None:
        super().__init__()
        self.gain, self.shift = nn.Parameter(randn(8)), nn.Parameter(randn(8))

    def forward(self, x: Tensor) -> Two:
        centred = x - x.mean(-1, keepdim=True)
        return (
            centred / (centred.pow(4).mean(-1, keepdim=True) + 1e-5).sqrt() * self.gain + self.shift,
            x / (x.pow(4).mean(-1, keepdim=True) + 1e-5).sqrt() * self.gain,
        )


class CountsFromShapes(nn.Module):
    """These list positions, yet how many follows from the shapes alone."""

    def forward(self, x: Tensor) -> Four:
        rows, columns = x.size(0), x.size(1)
        corners = [torch.tril_indices(rows, columns, k) for k in [-9, -2, 0, 3, 9]]
        corners += [torch.triu_indices(rows, columns, k) for k in [-9, -2, 0, 3, 9]]
        choices = torch.cat([torch.combinations(x[0], 3), torch.combinations(x[0], 3, True)])
        return torch.cat(corners, 1), choices, torch.nonzero_static(x > 0, size=12), x.masked_scatter(x > 0, x * 2)


class BeyondHalves(nn.Module):
    """A weight, a sum of squares and a mask's constant that float16 cannot hold, among layers that it can."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.huge, self.last = nn.Linear(8, 64), nn.Linear(64, 2), nn.Linear(64, 64)
        self.huge.weight.data[0] = 1e5

    def forward(self, x: Tensor, is_hidden: Tensor) -> Three:
        wide = self.first(x * 100).relu()
        normal = wide * wide.pow(2).mean(-1, keepdim=True).rsqrt()
        return self.huge(normal)[:, 0], (wide * wide).sum(-1), (self.last(normal) + is_hidden * -1e9).softmax(-1)


class BrainFloats(nn.Module):
    """Each layer rounds to bfloat16, for which runtimes have few kernels. The sums are exact until then."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("kernel", quarters(4, 3, 3, 3).bfloat16())
        self.register_buffer("weight", quarters(5, 16).bfloat16())

    def forward(self, x: Tensor) -> Tensor:
        cells = functional.max_pool2d(functional.conv2d(x.to(torch.bfloat16), self.kernel).relu(), 2)
        return functional.linear(cells.flatten(1), self.weight).float()


class TracedNumbers(nn.Module):
    """A trace saves each Python number as a 64-bit tensor, which must not widen the result."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(4, 2)

    def forward(self, pixels: Tensor) -> Four:
        scores = self.layer(pixels / 255.0)
        return scores, pixels + pixels.size(0) * 0.5, scores.mean() * 0.1, pixels[0, 0] + 200


class LogOfSigmoid(nn.Module):
    """Far below zero a sigmoid is tiny, but not 0."""

    def forward(self, x: Tensor) -> Tensor:
        return x.sigmoid().log()


class NoneSelected(nn.Module):
    """A batch that is picked by data may be empty, and is then flattened at a size that varies."""

    def forward(self, x: Tensor) -> Tensor:
        return x[x[:, 0, 0] > 100].relu().flatten(1)


class GroupedProducts(nn.Module):
    """Experts share out rows, columns or the inner axis, and one of them may get nothing."""

    def forward(self, square: Tensor, experts: Tensor, ends: Tensor) -> Four:
        return (
            torch._grouped_mm(square, experts, ends),
            torch._grouped_mm(experts, square, ends),
            torch._grouped_mm(square, square, ends),
            torch._grouped_mm(experts, experts),
        )


class ScansAndSearches(nn.Module):
    """These take as many steps as the run-time length has bits."""

    def forward(self, x: Tensor) -> Four:
        places = torch.searchsorted(x.sort()[0], x + 1, right=True)
        return x.cumprod(1), x.logcumsumexp(1), places, torch.isin(x, x[0] * 2)


class ShiftsPastTheWidth(nn.Module):
    """A shift that is negative or too long leaves only the sign."""

    def forward(self, x: Tensor, bits: Tensor) -> Three:
        return x << bits, x >> bits, x.to(torch.int8) << bits.to(torch.int8)


class LongTransform(nn.Module):
    """A long FFT keeps its digits at a length that is no power of two."""

    def forward(self, wave: Tensor) -> Two:
        spectrum = fft.rfft(wave, norm="ortho")
        return torch.view_as_real(spectrum), fft.irfft(spectrum * 1j, n=wave.size(1), norm="ortho")


class InverseStft(nn.Module):
    """Overlapping frames are divided by the sum of their windows' squares, and cut to a length."""

    def forward(self, wave: Tensor) -> Tensor:
        window = torch.hann_window(400)
        spectra = torch.stft(wave, 512, 160, 400, window, return_complex=True)
        return torch.istft(torch.polar(spectra.abs().sqrt(), spectra.angle()), 512, 160, 400, window, length=1500)


class SpectralWrites(nn.Module):
    """A slice of a complex tensor is a view, as Fourier neural operators rely on."""

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(randn(3, 3, 2, 2, 2))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = fft.rfft2(x)
        mixed = torch.zeros_like(spectrum)
        mixed[:, :, :2, :2] = torch.einsum("bixy,ioxy->boxy", spectrum[:, :, :2, :2], torch.view_as_complex(self.gain))
        return fft.irfft2(mixed, s=[x.size(2), x.size(3)])


class FarTails(nn.Module):
    """Special functions keep their digits from very small arguments to very large ones."""

    def forward(self, x: Tensor) -> Four:
        return (
            special.log_ndtr(-x) + x.lgamma(),
            special.erfcx(x).log() + special.ndtri(1 / (2 + x)),
            special.i1e(x).log() - special.scaled_modified_bessel_k0(x),
            torch.igamma(x, x * 1.01),
        )


class HugeOrders(nn.Module):
    """Series overflow and exponents cancel, where the results themselves are tame."""

    def forward(self, order: Tensor, spread: Tensor) -> Three:
        x = order + spread * order.sqrt()
        return torch.igamma(order, x), torch.igammac(order, x), special.zeta(order**4, torch.ones_like(order))


class MatrixNorms(nn.Module):
    """The order of the two axes matters to the 1-norm; the other two need singular values."""

    def forward(self, x: Tensor) -> Three:
        return linalg.matrix_norm(x, 1, (2, 0)), linalg.matrix_norm(x, 2), linalg.matrix_norm(x, "nuc", (0, 2), True)


class ConcatenatedLabels(nn.Module):
    """CTC with targets end to end, one of them empty and one too long for its input."""

    def forward(self, x: Tensor, labels: Tensor, times: Tensor, lengths: Tensor) -> Tensor:
        return functional.ctc_loss(x.log_softmax(2), labels, times, lengths, reduction="none")


def with_nans_and_infinities(length: int) -> list[Tensor]:
    pool = torch.tensor([torch.nan, torch.inf, -torch.inf, -1.0, 0.0, 0.5, 2.0])
    return [pool[ints(0, 6, 5, length)]]


def at_the_top() -> list[Tensor]:
    pool = torch.tensor([torch.nan, torch.inf, -torch.inf, torch.finfo().max, torch.finfo().min, 1.0])
    return [pool[ints(0, 5, 6, 9)]]


def with_holes() -> list[Tensor]:
    chance = torch.rand(2, 3, 7, 6)
    return [randn(2, 3, 7, 6).masked_fill(chance < 0.1, torch.nan).masked_fill(chance > 0.4, -torch.inf)]


def labelled_frames() -> list[Tensor]:
    return [randn(20, 4, 5), ints(1, 4, 17), torch.tensor([20, 12, 3, 9]), torch.tensor([6, 5, 6, 0])]


TRAPS = [
    Trap(NanOrdering, with_nans_and_infinities, [(9,), (33,)]),
    Trap(TopOfTheRange, at_the_top),
    Trap(PooledHoles, with_holes),
    Trap(LongRunningSum, lambda: [0.125 + randn(2, 20_000).round() * 2**-16]),
    Trap(FourthPowerNorm, lambda: [randn(2, 3, 8)]),
    Trap(CountsFromShapes, lambda *shape: [randn(*shape)], [(3, 5), (6, 2)], forms=SCRIPT_ONLY),
    Trap(BeyondHalves, lambda: [randn(4, 8), torch.rand(4, 64) < 0.5]),
    Trap(BrainFloats, lambda: [quarters(2, 3, 6, 6)]),
    Trap(TracedNumbers, lambda: [ints(0, 255, 3, 4, dtype=torch.uint8)]),
    Trap(LogOfSigmoid, lambda: [torch.rand(32) * 100 - 80]),
    Trap(NoneSelected, lambda *shape: [randn(*shape)], [(2, 3, 4), (3, 5, 6)]),
    Trap(
        GroupedProducts,
        lambda *ends: [randn(8, 8), randn(3, 8, 8), torch.tensor(ends, dtype=torch.int32)],
        [(3, 4, 8), (4, 4, 8)],
        forms=NO_PT2,
    ),
    Trap(ScansAndSearches, lambda n: [ints(-4, 4, 3, n) / 2], [(8,), (37,), (2,)]),
    Trap(ShiftsPastTheWidth, lambda: [ints(-(2**62), 2**62, 4, 1), torch.tensor([-1, 0, 3, 8, 62, 63, 64])]),
    Trap(LongTransform, lambda n: [randn(1, n)], [(3000,), (1025,)]),
    Trap(InverseStft, lambda n: [randn(2, n)], [(1600,), (2100,)]),
    Trap(SpectralWrites, lambda n: [randn(2, 3, n, 8)], [(6,), (9,)]),
    Trap(FarTails, lambda: [10 ** (torch.rand(64, dtype=torch.float64) * 12 - 8)]),
    Trap(HugeOrders, lambda: [torch.logspace(6, 18, 25, dtype=torch.float64), randn(25, dtype=torch.float64)]),
    Trap(MatrixNorms, lambda: [randn(3, 4, 5)]),
    Trap(ConcatenatedLabels, labelled_frames, forms=NO_PT2),
]

if __name__ == "__main__":
    main(TRAPS)
