"""How a model turns tokens into one vector, as its configuration files say."""

from typing import Any, NamedTuple

from stickbreak.embedding import folder as files
from stickbreak.embedding.folder import ModelFolder, unsupported

# Each with whether its positions are counted from after the padding token's id.
ARCHITECTURES = {
    "bert": False,
    "roberta": True,
    "xlm-roberta": True,
    "camembert": True,
    "mpnet": True,
}

MIN_TOKENS = 8  # Room for the special tokens and a few more.
_MAX_TOKENS = 512  # Few passages have more, and attention takes memory as its square.
_OLDER_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls"}


class Recipe(NamedTuple):
    config: dict[str, Any]
    first_position: int
    max_tokens: int
    lower_case: bool
    pooling: str  # "mean" or "cls"
    width: int | None  # If only the first so many numbers of a vector are kept.


def read_recipe(folder: ModelFolder, weights: str) -> Recipe:
    """Refuse a model whose vectors would differ from those of Sentence Transformers."""
    with folder.reading("its configuration"):
        config, model = folder.json(files.CONFIG), folder.json(files.MODEL_CONFIG)
        transformer = folder.json(files.TRANSFORMER_CONFIG)
        _check_modules(folder)
        if weights == files.SAFETENSORS:
            _check_architecture(folder.name, config)
        if (model.get("prompts") or {}).get(model.get("default_prompt_name")):
            raise unsupported(folder.name, "a default prompt")
        is_offset = ARCHITECTURES.get(config.get("model_type"))
        first_position = config.get("pad_token_id", 1) + 1 if is_offset else 0
        # Newer releases save the limit with the tokenizer.
        stated = transformer.get("max_seq_length") or folder.json(files.TOKENIZER_CONFIG).get(
            "model_max_length", _MAX_TOKENS
        )
        n_positions = config.get("max_position_embeddings", _MAX_TOKENS) - first_position
        max_tokens, width = int(min(stated, n_positions, _MAX_TOKENS)), model.get("truncate_dim")
        if max_tokens < MIN_TOKENS or (width is not None and width < 1):
            raise folder.damaged("its configuration")
        return Recipe(
            config,
            first_position,
            max_tokens,
            lower_case=bool(transformer.get("do_lower_case")),
            pooling=_pooling(folder),
            width=width,
        )


def _check_modules(folder: ModelFolder) -> None:
    for module in folder.json(files.MODULES):
        package, *_, kind = module["type"].split(".")
        is_usual = (kind, module["path"]) in (("Transformer", ""), ("Pooling", "1_Pooling"))
        if package != "sentence_transformers":
            raise unsupported(folder.name, "code of its own")
        if not is_usual and kind != "Normalize":
            raise unsupported(folder.name, f"the module {module['path'] or kind}")
        if kind == "Pooling" and not folder.has(files.POOLING):
            raise folder.damaged(files.POOLING)


def _check_architecture(name: str, config: dict[str, Any]) -> None:
    if (architecture := config.get("model_type")) not in ARCHITECTURES:
        raise unsupported(name, f"the architecture {architecture} and no ONNX file")
    if config.get("auto_map"):
        raise unsupported(name, "code of its own")
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    for setting, value in usual.items():
        if config.get(setting, value) != value:
            raise unsupported(name, f"the setting {setting}={config[setting]}")


def _pooling(folder: ModelFolder) -> str:
    config = folder.json(files.POOLING)
    flags = [
        key.removeprefix("pooling_mode_")
        for key, is_on in config.items()
        if is_on and key.startswith("pooling_mode_")
    ]
    modes = config.get("pooling_mode") or [_OLDER_POOLINGS.get(flag, flag) for flag in flags]
    pooling = modes if isinstance(modes, str) else " and ".join(modes) or "mean"
    if pooling not in ("mean", "cls"):
        raise unsupported(folder.name, f"{pooling} pooling")
    return pooling
