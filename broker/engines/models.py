"""Finds a CTranslate2 model in a folder or on the hub. T5 checkpoints are converted, with no need for PyTorch."""

import hashlib
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from huggingface_hub import snapshot_download
from platformdirs import user_cache_path
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor

from broker.faults import Fault, ServiceError

_VOCABULARIES = [("source.spm", "target.spm"), ("spiece.model",) * 2, ("sentencepiece.model",) * 2]
_HUB_FILES = ["config.json", "model.bin", "model.safetensors", "*vocabulary.*", "*.spm", "*piece.model"]


class Model(NamedTuple):
    folder: Path
    vocabularies: list[Path]
    """SentencePiece models for the source and the target."""
    prompts: dict[str, str]
    """For each pair that the model names, such as en-de, what goes before the text."""


def prepared(name: str) -> Model:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name)
    vocabularies = next((names for names in _VOCABULARIES if all((folder / file).exists() for file in names)), None)
    if not vocabularies:
        raise ServiceError(
            Fault.SETUP, f"{name} has no SentencePiece model (source.spm and target.spm, or spiece.model)."
        )
    paths = [folder / file for file in vocabularies]
    if (folder / "model.bin").exists():
        return Model(folder, paths, {})
    config = json.loads((folder / "config.json").read_bytes()) if (folder / "config.json").exists() else {}
    if config.get("model_type") != "t5" or not (weights := folder / "model.safetensors").exists():
        cure = "Convert it with ct2-transformers-converter --copy_files source.spm target.spm, and give that folder."
        raise ServiceError(Fault.SETUP, f"{name} is neither a CTranslate2 model nor T5 in safetensors. {cure}")
    identity = hashlib.sha256(f"{weights.resolve()} {weights.stat().st_mtime_ns}".encode()).hexdigest()[:32]
    converted = user_cache_path("tryandsee", ensure_exists=True) / f"t5-{identity}"
    if not converted.exists():
        with tempfile.TemporaryDirectory(dir=converted.parent) as scratch:
            (partial := Path(scratch, "model")).mkdir()
            _t5_spec(config, weights, paths[0]).save(str(partial))
            with suppress(OSError):  # another process finished first
                partial.rename(converted)
    tasks = config.get("task_specific_params") or {}
    pairs = filter(None, (re.fullmatch(r"translation_(\w+)_to_(\w+)", task) for task in tasks))
    return Model(converted, paths, {f"{pair[1]}-{pair[2]}": tasks[pair[0]]["prefix"] for pair in pairs})


def target_tokens(folder: Path) -> list[str]:
    """The names in the tokens such as >>deu<< that a converted model's sources may begin with."""
    vocabularies = (path for side in ("shared", "source") for path in folder.glob(f"{side}_vocabulary.*"))
    texts = (path.read_text(encoding="utf-8") for path in vocabularies)
    return sorted({name for text in texts for name in re.findall(r">>(\w+)<<", text)})


def _download(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=_HUB_FILES))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        cause = f"{name} is not a folder here, and the model hub did not deliver it ({type(error).__name__})."
        raise ServiceError(Fault.SETUP, cause) from None


def _t5_spec(config: dict[str, Any], weights_path: Path, vocabulary_path: Path) -> TransformerSpec:
    gated = config.get("feed_forward_proj", "relu") == "gated-gelu"
    spec = TransformerSpec.from_config(
        (config["num_layers"], config.get("num_decoder_layers", config["num_layers"])),
        config["num_heads"],
        pre_norm=True,
        activation=Activation.GELUTanh if gated else Activation.RELU,
        ffn_glu=gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    with safe_open(weights_path, "numpy") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is not a dict)
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        _fill_stack(stack, name, weights, config, gated)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights["shared.weight"]
    if config.get("tie_word_embeddings", True):
        spec.decoder.projection.weight, spec.decoder.scale_outputs = weights["shared.weight"], config["d_model"] ** -0.5
    else:
        spec.decoder.projection.weight = weights["lm_head.weight"]
    pieces = SentencePieceProcessor(model_file=str(vocabulary_path))
    tokens = [pieces.id_to_piece(n) if n < len(pieces) else f"<extra_{n}>" for n in range(config["vocab_size"])]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.validate()
    spec.optimize("int8")
    return spec


def _fill_stack(stack: Any, name: str, weights: dict[str, Any], config: dict[str, Any], gated: bool) -> None:
    def joined(prefix: str, parts: str) -> Any:
        return np.concatenate([weights[f"{prefix}.{part}.weight"] for part in parts])

    stack.scale_embeddings, stack.layer_norm.gamma = False, weights[f"{name}.final_layer_norm.weight"]
    for number, layer in enumerate(stack.layer):
        block = f"{name}.block.{number}.layer"
        attentions = [(layer.self_attention, "SelfAttention", ["qkv", "o"])]
        if name == "decoder":
            attentions.append((layer.attention, "EncDecAttention", ["q", "kv", "o"]))
        for place, (attention, title, groups) in enumerate(attentions):
            attention.queries_scale, attention.layer_norm.gamma = 1.0, weights[f"{block}.{place}.layer_norm.weight"]
            for linear, parts in zip(attention.linear, groups, strict=True):
                linear.weight = joined(f"{block}.{place}.{title}", parts)
        # Only a stack's first block stores the position bias.
        bias = weights[f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = np.int32(
            config.get("relative_attention_max_distance", 128)
        )
        last = f"{block}.{len(attentions)}"
        layer.ffn.layer_norm.gamma = weights[f"{last}.layer_norm.weight"]
        linears = {"linear_0": "wi_0", "linear_0_noact": "wi_1"} if gated else {"linear_0": "wi"}
        for ours, theirs in (linears | {"linear_1": "wo"}).items():
            getattr(layer.ffn, ours).weight = weights[f"{last}.DenseReluDense.{theirs}.weight"]
