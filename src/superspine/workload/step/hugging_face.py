"""A Hugging Face config.json as an architecture. An unknown kind is refused, never guessed at."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from superspine.base.files import read_text
from superspine.base.findings import InputError, refusal, suggest
from superspine.workload.step.architecture import Architecture

MAX_CONFIG_BYTES = 5_000_000
MOST = 10**7
GATED = (
    *("llama", "llama4_text", "mistral", "mixtral", "qwen2", "qwen3", "qwen2_moe", "qwen3_moe"),
    *("deepseek_v2", "deepseek_v3", "kimi_k2", "gpt_oss", "phi3", "olmo", "olmo2", "granite"),
)
PLAIN = ("gpt2", "gpt_neox", "nemotron")
_OTHER_NAMES = {
    "num_hidden_layers": ("n_layer",),
    "hidden_size": ("n_embd",),
    "num_attention_heads": ("n_head",),
    "intermediate_size": ("n_inner",),
    "num_local_experts": ("num_experts", "n_routed_experts"),
    "num_experts_per_tok": ("experts_per_token",),
}


class _Config:
    def __init__(self, path: Path) -> None:
        self.file, self.text = str(path), read_text(path, MAX_CONFIG_BYTES)
        try:
            data = json.loads(self.text)
        except (ValueError, RecursionError) as error:
            message = f"this is not JSON: {getattr(error, 'msg', 'it is too deep or too long')}"
            line = getattr(error, "lineno", 1)
            hint = "Give the model's config.json."
            raise refusal("syntax", message, hint, self.file, line) from None
        data = data if isinstance(data, dict) else {}
        inner = data.get("text_config")
        self.data: dict[str, Any] = data | inner if isinstance(inner, dict) else data

    def refusal(self, key: str, message: str, hint: str) -> InputError:
        line = self.text[: max(self.text.rfind(f'"{key}"'), 0)].count("\n") + 1
        return refusal("bad-model", message, hint, self.file, line)

    def count(self, key: str, default: int | None = None) -> int:
        names = (key, *_OTHER_NAMES.get(key, ()))
        name = next((name for name in names if self.data.get(name) is not None), key)
        value = self.data.get(name)
        if value is None and default is not None:
            return default
        if isinstance(value, str | float) and re.fullmatch(r"[0-9]{1,12}(\.0)?", str(value)):
            value = int(float(value))
        if type(value) is not int or not (default != 0) <= value <= MOST:
            cause = "is missing" if value is None else "is not a count"
            raise self.refusal(name, f"'{name}' {cause}", "Or give the dimensions in the job file.")
        return value

    def items(self, key: str) -> list[Any]:
        value = self.data.get(key)
        return value if isinstance(value, list) else []


def read_config(path: Path) -> Architecture:
    config = _Config(path / "config.json" if path.is_dir() else path)
    kind = str(config.data.get("model_type"))
    if kind not in (*GATED, *PLAIN):
        hint = f"{suggest(kind, (*GATED, *PLAIN))} Or give the dimensions in the job file."
        raise config.refusal("model_type", f"the architecture {kind[:60]!r} is not known", hint)
    layers, hidden = config.count("num_hidden_layers"), config.count("hidden_size")
    heads = config.count("num_attention_heads")
    model = Architecture(
        layers=layers,
        hidden=hidden,
        ffn=config.count("intermediate_size", 4 * hidden if kind == "gpt2" else None),
        heads=heads,
        kv_heads=config.count("num_key_value_heads", heads),
        head_dim=config.count("head_dim", 0) or max(hidden // heads, 1),
        vocab=config.count("vocab_size"),
        gated=kind in GATED,
        tied=bool(config.data.get("tie_word_embeddings", kind == "gpt2")),
    )
    if config.count("kv_lora_rank", 0):
        rotary = config.count("qk_rope_head_dim")
        head_dim = config.count("qk_nope_head_dim") + rotary
        value_dim = config.count("v_head_dim")
        latent = (config.count("q_lora_rank", 0), config.count("kv_lora_rank"), rotary)
        model = replace(model, head_dim=head_dim, value_dim=value_dim, latent=latent)
    if config.count("num_local_experts", 0):
        model = _with_experts(model, config, kind)
    return replace(_with_window(model, config, kind), other_parameters=_others(model, config, kind))


def _with_experts(model: Architecture, config: _Config, kind: str) -> Architecture:
    width = config.count("moe_intermediate_size", model.ffn)
    step_keys = ("interleave_moe_layer_step", "decoder_sparse_step", "moe_layer_freq")
    step = max(config.count(key, 1) for key in step_keys)
    dense = config.count("first_k_dense_replace", 0) + len(config.items("mlp_only_layers"))
    # Llama 4 has one shared expert, and no key that says so.
    shared = config.count("n_shared_experts", 0) + (kind == "llama4_text")
    return replace(
        model,
        ffn=config.count("intermediate_size_mlp", model.ffn),
        experts=config.count("num_local_experts"),
        top_k=config.count("num_experts_per_tok"),
        expert_ffn=width,
        shared_ffn=shared * width + config.count("shared_expert_intermediate_size", 0),
        expert_layers=max(model.layers - dense, 0) // step,
    )


def _with_window(model: Architecture, config: _Config, kind: str) -> Architecture:
    if kind == "llama4_text":
        return replace(model, window=config.count("attention_chunk_size", 0), windowed_share=0.75)
    if config.data.get("use_sliding_window") is False:
        return model
    kinds = config.items("layer_types")
    share = kinds.count("sliding_attention") / len(kinds) if kinds else 1
    return replace(model, window=config.count("sliding_window", 0), windowed_share=share)


def _others(model: Architecture, config: _Config, kind: str) -> int:
    biased = kind in ("gpt2", "gpt_neox", "gpt_oss")
    matrices = model.attention if biased or config.data.get("attention_bias") else []
    if biased:
        matrices = matrices + model.mlp(model.expert_ffn or model.ffn) * max(model.experts, 1)
    positions = config.count("n_positions", 0) * model.hidden
    return model.layers * sum(outputs for _, outputs in matrices) + positions
