"""Cases with real weights from huggingface.co, and one model past 2 GiB: `python pretrained.py OUT_DIR [NAME...]`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Callable

import timm
import torch
import transformers
from models import Inputs, Keywords, Model, batch, causal, generate, tokens, with_decoder


def from_hub(
    name: str,
    head: str = "AutoModel",
    inputs: Callable[[int], Inputs] = tokens,
    names: str = "input_ids attention_mask",
) -> Model:
    def build() -> torch.nn.Module:
        model = getattr(transformers, head).from_pretrained(name, dtype=torch.float32)
        model.config.use_cache = False
        return Keywords(model, names.split())

    return Model(build, inputs, trained=True)


def timm_from_hub(name: str) -> Model:
    return Model(
        lambda: timm.create_model(name, pretrained=True), batch(3, 224, 224), ("script", "pt2"), bare=True, trained=True
    )


PRETRAINED = {
    "resnet18": timm_from_hub("resnet18.a1_in1k"),
    "minilm": from_hub("sentence-transformers/all-MiniLM-L6-v2"),
    "gpt2": from_hub("openai-community/gpt2", "AutoModelForCausalLM"),
    "whisper_tiny": from_hub(
        "openai/whisper-tiny",
        "AutoModelForSpeechSeq2Seq",
        with_decoder(batch(80, 3000)),
        "input_features decoder_input_ids",
    ),
    "llama_3gb": causal(  # seeded weights
        "llama",
        vocab_size=32000,
        hidden_size=2048,
        num_hidden_layers=12,
        num_attention_heads=16,
        intermediate_size=5632,
    ),
}

if __name__ == "__main__":
    generate(PRETRAINED, Path(sys.argv[1]), sys.argv[2:])
