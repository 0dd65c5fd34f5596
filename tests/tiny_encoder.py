"""A tiny random BERT, in a folder such as Sentence Transformers saves."""

import json
import string
from pathlib import Path

import numpy as np
import onnx
from generated import SUBJECTS
from safetensors.numpy import load_file, save_file

WIDTH, N_HEADS, N_LAYERS, MAX_TOKENS = 64, 4, 2, 64

_LETTERS = string.ascii_lowercase + string.digits
VOCABULARY = [
    *("[UNK]", "[PAD]", "[CLS]", "[SEP]", "the"),
    *" ".join(SUBJECTS.values()).split(),
    *_LETTERS,
    *(f"##{letter}" for letter in _LETTERS),
]


def tiny_encoder(folder, seed=0, **config) -> Path:
    """Texts that share words get near vectors. Words outside `SUBJECTS` are spelt out."""
    config = {
        "model_type": "bert",
        "hidden_size": WIDTH,
        "num_attention_heads": N_HEADS,
        "num_hidden_layers": N_LAYERS,
        "max_position_embeddings": MAX_TOKENS,
        "pad_token_id": 1,
    } | config
    folder = Path(folder)
    write_json(folder / "config.json", config)
    write_json(folder / "tokenizer.json", _tokenizer())
    write_json(folder / "1_Pooling/config.json", {"pooling_mode_mean_tokens": True})
    (folder / "README.md").write_text("---\nlanguage: en\n---\n")
    save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
    return folder


def export(
    folder,
    nodes=(),
    file="onnx/model.onnx",
    inputs=("input_ids", "attention_mask", "token_type_ids"),
    integers=onnx.TensorProto.INT64,
    output="last_hidden_state",
    external=False,
):
    """Add an ONNX file whose states are the words' own vectors, after any `nodes` from x to y."""
    make = onnx.helper
    words = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    graph = make.make_graph(
        [
            make.make_node("Gather", ["words", "input_ids"], ["x"]),
            *nodes,
            make.make_node("Identity", ["y" if nodes else "x"], [output]),
        ],
        "tiny",
        [make.make_tensor_value_info(name, integers, ["batch", "tokens"]) for name in inputs],
        [make.make_tensor_value_info(output, onnx.TensorProto.FLOAT, ["batch", "tokens", WIDTH])],
        [onnx.numpy_helper.from_array(words, "words")],
    )
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 20)])
    (folder / file).parent.mkdir(exist_ok=True)
    onnx.save(model, str(folder / file), save_as_external_data=external, location="model.onnx_data")


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def _weights(rng):
    """The words' own vectors outweigh everything that is added to them."""
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(0, 1, (len(VOCABULARY), WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.1, (MAX_TOKENS, WIDTH)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.02, (2, WIDTH)),
    }
    layers = [f"encoder.layer.{layer}" for layer in range(N_LAYERS)]
    linear = {  # The outputs, the inputs and the scale.
        "attention.self.query": (WIDTH, WIDTH, 0.1),
        "attention.self.key": (WIDTH, WIDTH, 0.1),
        "attention.self.value": (WIDTH, WIDTH, 0.05),
        "attention.output.dense": (WIDTH, WIDTH, 0.05),
        "intermediate.dense": (2 * WIDTH, WIDTH, 0.05),
        "output.dense": (WIDTH, 2 * WIDTH, 0.02),
    }
    for layer in layers:
        for name, (*shape, scale) in linear.items():
            weights[f"{layer}.{name}.weight"] = rng.normal(0, scale, shape)
            weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.02, shape[0])
    outputs = [f"{layer}.{part}" for layer in layers for part in ("attention.output", "output")]
    for name in ("embeddings", *outputs):
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.05, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.02, WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _tokenizer():
    """Like the published ones, it asks for padding and truncation."""
    return {
        "version": "1.0",
        "truncation": {"max_length": 16, "strategy": "LongestFirst", "stride": 0},
        "padding": {
            "strategy": {"Fixed": 16},
            "direction": "Right",
            "pad_to_multiple_of": None,
            "pad_id": 1,
            "pad_type_id": 0,
            "pad_token": "[PAD]",
        },
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(VOCABULARY)},
        },
    }
