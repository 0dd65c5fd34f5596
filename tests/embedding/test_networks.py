"""The graphs that ONNX Runtime runs, against the same arithmetic in plain NumPy."""

import json

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.helper import make_node
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tiny_encoder import MAX_TOKENS, N_HEADS, N_LAYERS, VOCABULARY, WIDTH, export, tiny_encoder

from stickbreak.embedding import open_encoder
from stickbreak.embedding.bert import _distance_bias

TEXTS = ["apple", "the train station", "piano violin rocket the melon", "lunar crater " * 20]
WORDS = "embeddings.word_embeddings.weight"


def ids(text):
    return np.array([VOCABULARY.index(token) for token in ("[CLS]", *text.split(), "[SEP]")])


def bucket(ahead):
    """T5's, with 32 buckets that reach to a distance of 128."""
    n = abs(ahead)
    within = n if n < 8 else min(8 + int(8 * np.log(n / 8) / np.log(128 / 8) + 1e-9), 15)
    return within + 16 * (ahead > 0)


def twin(weights, ids, first_position=0, distances=None, epsilon=1e-12):
    """Return BERT's last states. With a table of `distances` it is MPNet."""
    w, n = {name: values.astype(float) for name, values in weights.items()}, len(ids)

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    x = w[WORDS][ids] + w["embeddings.position_embeddings.weight"][first_position:][:n]
    if distances is None:
        x, bias = x + w["embeddings.token_type_embeddings.weight"][0], np.zeros((n, n, N_HEADS))
    else:
        bias = distances[[[bucket(key - query) for key in range(n)] for query in range(n)]]
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{layer}" for layer in range(N_LAYERS)):
        q, k, v = (
            np.split(linear(x, f"{layer}.attention.self.{part}"), N_HEADS, axis=1)
            for part in ("query", "key", "value")
        )
        heads = [
            softmax(q[h] @ k[h].T / np.sqrt(WIDTH / N_HEADS) + bias[:, :, h], axis=1) @ v[h]
            for h in range(N_HEADS)
        ]
        output = f"{layer}.attention.output"
        x = norm(x + linear(np.hstack(heads), f"{output}.dense"), output)
        inner = linear(x, f"{layer}.intermediate.dense")
        inner = inner * (1 + erf(inner / np.sqrt(2))) / 2
        x = norm(x + linear(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x


def assert_states(folder, weights, **options):
    network = open_encoder(folder, pytest.fail)._network
    for text in TEXTS:
        expected = twin(weights, ids(text), **options)
        np.testing.assert_allclose(network(ids(text)[None])[0], expected, atol=2e-5)


def assert_directions(vectors, expected):
    expected = expected / np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors, expected, atol=3e-4)  # The rounding of float16.


def renamed(weights, names):
    for old, new in names.items():
        weights = {name.replace(old, new): values for name, values in weights.items()}
    return weights


@pytest.fixture
def weights(folder):
    return {name: x.copy() for name, x in load_file(folder / "model.safetensors").items()}


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ({}, {}),
        ({"layer_norm_eps": 0.1}, {"epsilon": 0.1}),
        ({"model_type": "roberta"}, {"first_position": 2}),
        ({"model_type": "xlm-roberta", "pad_token_id": 0}, {"first_position": 1}),
    ],
)
def test_the_graph_is_bert(folder, weights, edit, config, options):
    edit("config.json", **config)
    assert_states(folder, weights, **options)


def test_the_graph_is_mpnet(folder, weights, edit):
    del weights["embeddings.token_type_embeddings.weight"]
    distances = np.random.default_rng(0).normal(size=(32, N_HEADS)).astype(np.float32)
    names = {"self.query": "attn.q", "self.key": "attn.k", "self.value": "attn.v"}
    names |= {"attention.output.dense": "attention.attn.o", "attention.output.": "attention."}
    stored = renamed(weights, names) | {"encoder.relative_attention_bias.weight": distances}
    save_file(stored, folder / "model.safetensors")
    edit("config.json", model_type="mpnet")
    assert_states(folder, weights, first_position=2, distances=distances)


def test_every_distance_has_its_bucket():
    buckets = _distance_bias(np.arange(32)[:, None], 512)[0]
    assert buckets[0].tolist() == [bucket(n) for n in range(512)]
    assert buckets[:, 0].tolist() == [bucket(-n) for n in range(512)]


def test_an_old_checkpoint_with_a_head_is_read(folder, weights):
    old = renamed(weights, {"Norm.weight": "Norm.gamma", "Norm.bias": "Norm.beta"})
    stored = {f"bert.{name}": values for name, values in old.items()}
    save_file(stored | {"cls.predictions.bias": np.zeros(3)}, folder / "model.safetensors")
    assert_states(folder, weights)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_weights_of_half_precision_are_widened(folder, weights, dtype):
    halved = {name: values.astype(dtype) for name, values in weights.items()}
    save_file(halved, folder / "model.safetensors")
    assert_states(folder, halved)


@pytest.mark.parametrize(
    ("file", "settings", "pool"),
    [
        ("1_Pooling/config.json", {"pooling_mode_mean_tokens": True}, lambda x: x.mean(0)),
        ("1_Pooling/config.json", {"pooling_mode": "mean"}, lambda x: x.mean(0)),
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}, lambda x: x[0]),
        ("1_Pooling/config.json", {"pooling_mode": ["cls"]}, lambda x: x[0]),
        ("config_sentence_transformers.json", {"truncate_dim": 9}, lambda x: x.mean(0)[:9]),
    ],
)
def test_states_are_pooled_as_the_folder_says(folder, weights, embed, file, settings, pool):
    (folder / "1_Pooling/config.json").unlink()
    (folder / file).write_text(json.dumps(settings))
    assert_directions(embed(folder, TEXTS), [pool(twin(weights, ids(text))) for text in TEXTS])


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("sentence_bert_config.json", {"max_seq_length": 8}),
        ("tokenizer_config.json", {"model_max_length": 8}),
        ("config.json", {"max_position_embeddings": 8}),
    ],
)
def test_a_passage_too_long_for_the_model_is_cut_evenly(
    folder, weights, edit, embed, file, settings
):
    edit(file, **settings)
    parts = "apple pear plum", "train plane ticket hotel"
    means = [twin(weights, ids(part)).mean(0) for part in parts]
    expected = 5 * means[0] / np.linalg.norm(means[0]) + 6 * means[1] / np.linalg.norm(means[1])
    assert_directions(embed(folder, [" ".join(parts)]), [expected])


def test_no_window_runs_past_the_last_position(tmp_path, embed):
    folder = tiny_encoder(tmp_path, model_type="roberta")
    texts = ["apple " * n for n in range(MAX_TOKENS - 6, MAX_TOKENS + 2)]
    assert np.isfinite(embed(folder, texts)).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"file": "model.onnx", "inputs": ["input_ids"]},
        {"integers": onnx.TensorProto.INT32, "output": "token_embeddings"},
        {"external": True},
    ],
)
def test_an_onnx_file_is_preferred(folder, weights, embed, options):
    export(folder, **options)
    assert_directions(embed(folder, TEXTS), [weights[WORDS][ids(text)].mean(0) for text in TEXTS])


def test_a_network_that_looks_at_its_whole_batch_gets_one_text_at_a_time(folder, embed):
    """As a quantised one does."""
    export(folder, [make_node("ReduceMax", ["x"], ["top"]), make_node("Sub", ["x", "top"], ["y"])])
    encoder, texts = open_encoder(folder, pytest.fail), VOCABULARY[5:25]
    alone = [embed(encoder, [text])[0] for text in texts]
    np.testing.assert_array_equal(embed(encoder, texts), alone)
