"""Write the `layers` suite: what network layers do that OpInfo does not sample, and their quantized kinds.

Usage: layers.py OUT_DIR
"""

from __future__ import annotations

import itertools
import sys
import warnings
from pathlib import Path
from typing import Any, Callable, Sequence, Tuple

import case
import torch
import torch.ao.nn.quantized as nnq
import torch.ao.quantization.fx._decomposed  # Defines the `quantized_decomposed` operators.
import torch.nn.functional as F
import torchvision.ops as vision
from torch import Tensor, nn, rand, randn
from torch.ao import quantization
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._pytree import tree_leaves
from traps_kit import boxes, dynamic_shapes, flags

Runs = Sequence[Tuple[Tensor, ...]]


class Formula(nn.Module):
    """A function of some layers, and then of the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Any:
        results = tree_leaves(self.function(*self.layers, *inputs))
        return results[0] if len(results) == 1 else tuple(results)


def each(*layers_then_input: Any) -> list[Any]:
    *layers, x = layers_then_input
    return [layer(x) for layer in layers]


def write(name: str, runs: Runs, module: nn.Module, forms: str = "trace", **fields: Any) -> None:
    """A case in each of the `forms`: trace, pt2 or core."""
    module.eval()
    for form in forms.split():
        path = Path(sys.argv[1]) / f"{name}-{form}" / ("model.pt" if form == "trace" else "model.pt2")
        path.parent.mkdir(parents=True)
        if form == "trace":
            torch.jit.trace(module, runs[0], check_trace=False).save(path)
        else:
            program = torch.export.export(module, runs[0], dynamic_shapes=(dynamic_shapes(runs),))
            torch.export.save(program.run_decompositions() if form == "core" else program, path)
        case.record(path, module, runs, pass_inputs=form == "trace", **fields)


def images(channels: int = 2, change: Callable[[Tensor], Tensor] = torch.clone) -> Runs:
    return [(change(randn(batch, channels, height, width)),) for batch, height, width in [(2, 7, 9), (3, 8, 6)]]


def sequences(change: Callable[[Tensor], Tensor] = torch.clone) -> Runs:
    return [(change(randn(steps, batch, 8)),) for steps, batch in [(5, 2), (7, 3)]]


def batch_norm(channels: int) -> nn.Module:
    norm = nn.BatchNorm2d(channels)
    for tensor in itertools.chain(norm.parameters(), [norm.running_mean, norm.running_var]):
        tensor.uniform_(0.5, 2)
    return norm


def write_windows() -> None:
    def convolutions() -> list[nn.Module]:
        up = nn.ConvTranspose2d(4, 6, (3, 2), (3, 2), (3, 0), (2, 1), groups=2, dilation=(1, 2))
        down = nn.Conv2d(4, 6, 3, 2, (2, 1), (2, 1), groups=2)
        return [nn.Sequential(layer, batch_norm(6)) for layer in (up, down)]

    write("folded_batch_norm", images(4), Formula(each, *convolutions()), "trace core")
    wide = [nn.GroupNorm(2, 4), nn.AvgPool2d(3, 2, 1, True), nn.AdaptiveAvgPool2d(1), nn.Upsample(5, mode="bicubic")]
    write("float64", images(4, Tensor.double), Formula(each, *convolutions(), *wide).double(), rtol=1e-9, atol=1e-9)
    far = Formula(each, nn.GroupNorm(2, 4), nn.InstanceNorm2d(4))
    write("norms_far_from_zero", images(4, lambda x: x + 100), far, "trace core")
    pools = [
        nn.MaxPool2d(3, 2, 1, dilation=2, return_indices=True, ceil_mode=True),
        nn.MaxPool2d(2, 3, 1, return_indices=True, ceil_mode=True),
        nn.MaxPool2d(2, 4, dilation=3, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, divisor_override=5),
        nn.AvgPool2d(4, 3, 2, ceil_mode=True),
        nn.AdaptiveMaxPool2d((4, 5), return_indices=True),
        Formula(lambda x: F.avg_pool2d(x, x.shape[2:])),
    ]
    write("pools", images(), Formula(each, *pools))

    def own_weights(x: Tensor, kernels: Tensor) -> list[Tensor]:
        image, weight, batch = x.flatten(0, 1)[None], kernels.flatten(0, 1), x.size(0)
        down = F.conv2d(image, weight, weight[:, 0, 0, 0], 2, 1, groups=batch)
        return [down, F.conv_transpose2d(image, weight, None, 2, 1, 1, groups=batch)]

    write("group_for_each_sample", [(x, randn(len(x), 2, 2, 3, 3)) for (x,) in images()], Formula(own_weights), "pt2")


def write_sampling() -> None:
    def scaled(x: Tensor) -> list[Tensor]:
        ways = itertools.product([2, 0.5, 1.1, (0.7, 2.05)], ["nearest", "nearest-exact", "bilinear", "bicubic"])
        return [F.interpolate(x, scale_factor=scale, mode=mode) for scale, mode in ways]

    def filtered(x: Tensor) -> list[Tensor]:
        sizes = [((4, 20), None), (None, 0.45)]
        ways = itertools.product(sizes, [("bilinear", False), ("bilinear", True), ("bicubic", True)], [False, True])
        return [F.interpolate(x, *size, mode, corners, antialias=smooth) for size, (mode, smooth), corners in ways]

    def warped(x: Tensor, theta: Tensor) -> list[Tensor]:
        ways = itertools.product(["bilinear", "nearest", "bicubic"], ["zeros", "border", "reflection"], [False, True])
        return [F.grid_sample(x, F.affine_grid(theta, [x.size(0), 2, 4, 5], way[2]), *way) for way in ways]

    def regions(x: Tensor, rois: Tensor) -> list[Tensor]:
        where = (x, rois, (2, 3), 0.5)
        return [vision.roi_align(*where, aligned=True), vision.roi_pool(*where), vision.ps_roi_align(*where)]

    write("scale_factors", images(1), Formula(scaled))
    write("filters", images(1), Formula(filtered))
    write("filters_on_bytes", images(3, lambda x: (255 * x.sigmoid()).byte()), Formula(filtered))
    write("warps", [(x, randn(len(x), 2, 3)) for (x,) in images()], Formula(warped))
    rois = [torch.cat([flags(count, 1), boxes(count, 20) - 3], 1) for count in (5, 8)]
    write("regions", [(x, some) for (x,), some in zip(images(12), rois)], Formula(regions))


def write_recurrent() -> None:
    def networks(function: Callable[..., Any]) -> nn.Module:
        deep = {"num_layers": 2, "bidirectional": True}
        gated = [nn.LSTM(8, 5, proj_size=3, **deep), nn.LSTM(8, 4, **deep), nn.GRU(8, 4, bias=False)]
        return Formula(function, *gated, nn.RNN(8, 4), nn.RNN(8, 4, nonlinearity="relu", **deep))

    def ragged(*parts: Any) -> list[Any]:
        packed = pack_padded_sequence(*parts[-2:], enforce_sorted=False)
        return [(pad_packed_sequence(y, total_length=9), state) for y, state in each(*parts[:-2], packed)]

    write("recurrent", sequences(), networks(each))
    write("recurrent", [(randn(2, 3, 8),)], networks(each), "core")
    write("recurrent_float64", sequences(Tensor.double), networks(each).double())
    lengths = [torch.tensor([2, 4]), torch.tensor([7, 1, 3])]
    write("packed", [(x, some) for (x,), some in zip(sequences(), lengths)], networks(ragged))
    cells = [nn.LSTMCell(8, 3), nn.GRUCell(8, 3), nn.RNNCell(8, 3, False, "relu")]
    write("cells", sequences(lambda x: x[0]), Formula(each, *cells), "trace core")


def write_attention() -> None:
    def fused(attention: nn.Module, encoder: nn.Module, x: Tensor, padding: Tensor) -> Any:
        return attention(x, x, x, padding), encoder(x, src_key_padding_mask=padding)

    def unusual(x: Tensor) -> Any:
        lowest = torch.where(x[:, :1, :, :1] > 0, 0, torch.finfo(x.dtype).min)
        grouped = F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], is_causal=True, enable_gqa=True)
        return grouped, F.scaled_dot_product_attention(x, x, x, lowest)

    padded = [(x, torch.arange(x.size(1)) > torch.arange(len(x))[:, None]) for (x,) in sequences()]
    layers = [nn.MultiheadAttention(8, 2, batch_first=True), nn.TransformerEncoderLayer(8, 2, 6, batch_first=True)]
    write("fused_attention", padded, Formula(fused, *layers), "trace core")
    write("unusual_attention", [(randn(2, 4, n, 3),) for n in (5, 6)], Formula(unusual), "trace core")


def write_matrix_functions() -> None:
    def functions(a: Tensor, b: Tensor) -> list[Any]:
        positive = a @ a.mT + torch.eye(a.size(-1))
        return [
            torch.linalg.inv(positive),
            torch.linalg.slogdet(a),
            torch.linalg.det(torch.zeros_like(a)),
            torch.linalg.solve(a, b),
            torch.linalg.solve_triangular(positive, b, upper=True, unitriangular=True),
            torch.linalg.cholesky(positive),
            torch.linalg.matrix_power(positive, -3),
            torch.matrix_exp(a),
        ]

    runs = [(randn(2, n, n).double(), randn(2, n, 3).double()) for n in (4, 7)]
    write("matrix_functions", runs, Formula(functions), "trace core", rtol=1e-8, atol=1e-8)


def write_calibrated(name: str, runs: Runs, layer: nn.Module) -> None:
    """A static model whose weights and activations use all 8 bits, with a tolerance of two steps of its output."""
    model = quantization.QuantWrapper(layer).eval()
    model.qconfig = quantization.get_default_qconfig("qnnpack")
    quantization.prepare(model, inplace=True)
    for inputs in runs:
        model(*inputs)
    quantization.convert(model, inplace=True)
    write(f"int8_{name}", runs, model, atol=2.05 * model.module(model.quant(*runs[0])).q_scale())


def write_static_layers() -> None:
    def arithmetic(first: Any, second: Any, x: Tensor) -> Tensor:
        return second.cat([first.mul(first.add_scalar(x, 5.0), first.mul_scalar(x, -0.5)), x], 1)

    # Large weights times large inputs saturate some int8 kernels, though not QNNPACK's.
    torch.backends.quantized.engine = "qnnpack"
    convolution, linear = nn.Conv2d(16, 8, 3), nn.Linear(8, 8)
    for layer in (convolution, linear):
        layer.weight.uniform_(0.8, 1)[::2].neg_()
    write_calibrated("full_range_convolution", images(16, torch.sigmoid), convolution)
    write_calibrated("full_range_linear", sequences(torch.sigmoid), linear)
    for name, layers in {
        "conv1d": [nn.Flatten(2), nn.Conv1d(4, 6, 3, 2, 1)],
        "transposed": [nn.ConvTranspose2d(4, 2, 3, 2, 1, 1)],
        "norms": [batch_norm(4), nn.Dropout(), nn.GroupNorm(2, 4)],
        "activations": [nn.LeakyReLU(0.3), nn.Hardswish(), nn.ELU(), nn.ReLU6(True), nn.Tanh()],
        "ordinary": [nn.MaxPool2d(2), nn.ReLU(True), nn.Upsample(None, 2), nn.ChannelShuffle(2), nn.Hardsigmoid()],
        "arithmetic": [Formula(arithmetic, nnq.FloatFunctional(), nnq.FloatFunctional())],
    }.items():
        write_calibrated(name, images(4), nn.Sequential(*layers))


def write_other_quantization() -> None:
    operators, scales, zero_points = torch.ops.quantized_decomposed, rand(2) / 50 + 0.01, torch.arange(2)

    def decomposed(x: Tensor) -> list[Tensor]:
        narrow, channels = (0.03, 5, -20, 100, torch.int8), (scales, zero_points, 1, -128, 127, torch.int8)
        return [
            operators.dequantize_per_tensor(operators.quantize_per_tensor(x, *narrow), *narrow),
            operators.dequantize_per_channel(operators.quantize_per_channel(x, *channels), *channels),
        ]

    def fake(x: Tensor) -> list[Tensor]:
        by_channel = torch.fake_quantize_per_channel_affine(x, scales, zero_points.int(), 1, -128, 127)
        return [by_channel, torch.fake_quantize_per_tensor_affine(x, 0.03, 5, 0, 127)]

    write("decomposed_quantization", images()[:1], Formula(decomposed), "pt2")
    write("fake_quantization", images(), Formula(fake))
    write("quantized_result", images(), Formula(lambda x: torch.quantize_per_tensor(x, 0.03, 5, torch.qint8).relu()))
    torch.backends.quantized.engine = "fbgemm"
    dynamic = quantization.quantize_dynamic(Formula(each, nn.Linear(8, 5), nn.GRU(8, 4, 2), nn.LSTM(8, 4)))
    write("int8_dynamic", sequences(), dynamic)
    cells = Formula(each, nn.LSTMCell(8, 3), nn.GRUCell(8, 3), nn.RNNCell(8, 3))
    write("int8_dynamic_cells", sequences(lambda x: x[0]), quantization.quantize_dynamic(cells))
    bag = nn.EmbeddingBag(10, 8, mode="sum", include_last_offset=True)
    bag.qconfig = quantization.float_qparams_weight_only_qconfig_4bit
    write("int4_embedding_bag", [(torch.randint(10, (6,)), torch.tensor([0, 2, 6]))], nnq.EmbeddingBag.from_float(bag))
    table = nn.Embedding(10, 8)
    table.qconfig = quantization.float_qparams_weight_only_qconfig
    write("int8_embedding", [(torch.randint(10, (n, 3)),) for n in (2, 4)], nnq.Embedding.from_float(table))


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    for family in (
        write_windows,
        write_sampling,
        write_recurrent,
        write_attention,
        write_matrix_functions,
        write_static_layers,
        write_other_quantization,
    ):
        torch.manual_seed(0)
        family()


if __name__ == "__main__":
    main()
