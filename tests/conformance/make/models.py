"""Whole-model cases from torchvision, timm and transformers: `python models.py OUT_DIR [NAME...]`.

The architectures are the published ones; the weights are seeded noise, so nothing is downloaded.
"""

from __future__ import annotations

import logging
import shutil
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import case
import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

Inputs = tuple[Tensor, ...]


@dataclass(frozen=True)
class Model:
    build: Callable[[], nn.Module]
    inputs: Callable[[int], Inputs]  # run number -> inputs; sizes that vary are dynamic
    forms: tuple[str, ...] = ("trace", "pt2")
    bare: bool = False  # its TorchScript files must convert without --input
    trained: bool = False  # its weights are real, and stay as they are


class Keywords(nn.Module):
    """A transformers model called with positional tensors, returning its first output."""

    def __init__(self, model: nn.Module, names: list[str]):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *tensors: Tensor) -> Tensor:
        return self.model(**dict(zip(self.names, tensors)))[0]


class OneImage(nn.Module):
    """A torchvision detector on one image."""

    def __init__(self, detector: nn.Module):
        super().__init__()
        self.detector = detector

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        found = self.detector([image])[1][0]
        return found["boxes"], found["scores"], found["labels"]


def batch(*shape: int) -> Callable[[int], Inputs]:
    """Noise whose level and spread differ by sample and channel, as pictures' do."""

    def make(run: int) -> Inputs:
        per_channel = (2 + run, shape[0]) + (1,) * (len(shape) - 1)
        return (torch.randn(2 + run, *shape) * (0.5 + torch.rand(per_channel)) + torch.randn(per_channel),)

    return make


def tokens(run: int) -> Inputs:
    ids = torch.randint(3, 300, (2 + run, 11 + 6 * run))
    mask = torch.ones_like(ids)
    mask[1, -3:] = 0
    return ids, mask


def vision(name: str, *shape: int, **options: Any) -> Model:
    return Model(
        lambda: torchvision.models.get_model(name, weights=None, **options),
        batch(*(shape or (3, 96, 96))),
        ("trace", "script", "pt2"),
        bare=True,
    )


def detector(name: str, **options: Any) -> Model:
    options = {"weights": None, "weights_backbone": None, "num_classes": 4, **options}
    return Model(
        lambda: OneImage(torchvision.models.get_model(name, **options)),
        lambda run: (torch.rand(3, 200, 240),),
        ("script",),
    )


def from_timm(name: str, size: int = 224, **options: Any) -> Model:
    return Model(
        lambda: timm.create_model(name, num_classes=20, **options), batch(3, size, size), ("trace", "core"), True
    )


SMALL = {"vocab_size": 300, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4,
         "intermediate_size": 128, "use_cache": False, "pad_token_id": 0}  # fmt: skip


def from_transformers(
    kind: str,
    head: str = "AutoModel",
    inputs: Callable[[int], Inputs] = tokens,
    names: str = "input_ids attention_mask",
    **config: Any,
) -> Model:
    def build() -> nn.Module:
        settings = transformers.AutoConfig.for_model(kind, **{**SMALL, **config})
        return Keywords(getattr(transformers, head).from_config(settings), names.split())

    return Model(build, inputs)


def causal(kind: str, **config: Any) -> Model:
    return from_transformers(kind, "AutoModelForCausalLM", **config)


def with_decoder(encoder: Callable[[int], Inputs]) -> Callable[[int], Inputs]:
    return lambda run: (*encoder(run), torch.randint(3, 300, (2 + run, 5 + 2 * run)))


SEQ2SEQ: dict[str, Any] = {"inputs": with_decoder(tokens), "names": "input_ids attention_mask decoder_input_ids"}
TWO_STACKS: dict[str, Any] = {
    "d_model": 64,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 128,
    "decoder_ffn_dim": 128,
}
PIXELS: dict[str, Any] = {"inputs": batch(3, 64, 64), "names": "pixel_values", "image_size": 64, "patch_size": 16}

MODELS: dict[str, Model] = {
    "resnet18": vision("resnet18", 3, 224, 224),
    "resnet50": vision("resnet50", 3, 224, 224),
    "mobilenet_v2": vision("mobilenet_v2", 3, 224, 224),
    "mobilenet_v3_small": vision("mobilenet_v3_small"),
    "efficientnet_b0": vision("efficientnet_b0"),
    "squeezenet1_1": vision("squeezenet1_1"),
    "shufflenet_v2_x0_5": vision("shufflenet_v2_x0_5"),
    "densenet121": vision("densenet121"),
    "googlenet": vision("googlenet", aux_logits=False, init_weights=False, transform_input=True),
    "convnext_tiny": vision("convnext_tiny"),
    "swin_t": vision("swin_t", 3, 224, 224),
    "vit_b_32": vision("vit_b_32", image_size=96),
    "lraspp": vision("lraspp_mobilenet_v3_large", weights_backbone=None, num_classes=4),
    "r3d_18": vision("r3d_18", 3, 4, 32, 32),
    "fasterrcnn": detector("fasterrcnn_mobilenet_v3_large_320_fpn", box_detections_per_img=5),
    "ssdlite": detector("ssdlite320_mobilenet_v3_large", detections_per_img=5),
    "deit_tiny": from_timm("deit_tiny_patch16_224", depth=4),
    "mobilevit_xxs": from_timm("mobilevit_xxs", 128),
    "tf_efficientnet_lite0": from_timm("tf_efficientnet_lite0", 97),
    "ghostnet_050": from_timm("ghostnet_050", 96),
    "poolformer_s12": from_timm("poolformer_s12", 96),
    "eva02_tiny": from_timm("eva02_tiny_patch14_224", depth=3),
    "nf_regnet_b0": from_timm("nf_regnet_b0", 96),
    "edgenext_xx_small": from_timm("edgenext_xx_small", 128),
    "bert": from_transformers("bert"),
    "distilbert": from_transformers("distilbert", hidden_dim=128),
    "deberta_v2": from_transformers(
        "deberta-v2", relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"]
    ),
    "gpt2": causal("gpt2"),
    "llama": causal("llama", num_key_value_heads=2),
    "qwen3": causal("qwen3", num_key_value_heads=2, head_dim=16),
    "t5": from_transformers("t5", d_kv=16, d_ff=128, **SEQ2SEQ),
    "whisper": from_transformers(
        "whisper",
        inputs=with_decoder(batch(80, 100)),
        names="input_features decoder_input_ids",
        max_source_positions=50,
        **TWO_STACKS,
    ),
    "wav2vec2": from_transformers(
        "wav2vec2",
        inputs=lambda run: (torch.randn(2 + run, 4000 + 900 * run),),
        names="input_values",
        conv_dim=[32] * 7,
    ),
    "dinov2": from_transformers("dinov2", **{**PIXELS, "image_size": 96}),
    "clip_vision": from_transformers("clip_vision_model", **PIXELS),
}


def enliven(model: nn.Module, inputs: Callable[[int], Inputs]) -> None:
    """Fresh networks have zero heads and vanishing activations, which would hide any error."""
    gain = 1 if any("Norm" in type(m).__name__ for m in model.modules()) else 2
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.numel() == 1 or parameter.std() == 0:
                parameter += 0.1 * torch.randn_like(parameter)
            elif parameter.dim() > 1 and parameter.std() < 0.5:
                nn.init.normal_(parameter, std=(gain / parameter[0].numel()) ** 0.5)
        norms = [m for m in model.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
        for norm in norms:
            norm.train().momentum = 1.0
        if norms:
            model(*inputs(14))
        for norm in norms:
            norm.eval().running_var += 0.1 * norm.running_var.mean()


def save(folder: Path, form: str, model: nn.Module, runs: list[Inputs], bare: bool) -> None:
    first, second = runs
    if form in ("trace", "script"):
        path = folder / "model.pt"
        (
            torch.jit.trace(model, first, check_trace=False, strict=False)
            if form == "trace"
            else torch.jit.script(model)
        ).save(path)
        loaded = torch.jit.load(path)
    else:
        path = folder / "model.pt2"
        shapes = torch.export.ShapesCollection()
        for a, b in zip(first, second):
            shapes[a] = {axis: torch.export.Dim.DYNAMIC for axis in range(a.dim()) if a.shape[axis] != b.shape[axis]}
        program = torch.export.export(model, first, dynamic_shapes=shapes)
        torch.export.save(program.run_decompositions() if form == "core" else program, path)
        loaded = torch.export.load(path).module()
    spread = min(out.std() for out in case.flatten(loaded(*first)) if out.dtype.kind == "f")
    if not spread > 0:
        raise ValueError("the outputs are constant")
    case.record(path, loaded, runs, pass_inputs=path.suffix == ".pt" and not bare, atol=max(2e-3 * float(spread), 1e-5))


def generate(models: dict[str, Model], out: Path, only: list[str]) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch._C._set_graph_executor_optimize(False)
    torch.set_grad_enabled(False)
    for name in only or models:
        entry = models[name]
        torch.manual_seed(0)
        model = entry.build().eval()
        if isinstance(model, OneImage):
            enliven(model.detector.backbone, batch(3, 320, 320))
        elif not entry.trained:
            enliven(model, entry.inputs)
        runs = [entry.inputs(0), entry.inputs(1)]
        for form in entry.forms:
            folder = out / f"{name}-{form}"
            folder.mkdir(parents=True, exist_ok=True)
            try:
                save(folder, form, model, runs, entry.bare)
                print(folder.name, flush=True)
            except Exception as error:
                shutil.rmtree(folder)
                print(f"{folder.name}: PyTorch cannot save it: {str(error).strip()[:160]!r}", flush=True)


if __name__ == "__main__":
    generate(MODELS, Path(sys.argv[1]), sys.argv[2:])
