"""BERT and its near relatives as an ONNX graph, for models that come only as safetensors."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from stickbreak.arrays import Array, Ints, Singles
from stickbreak.embedding.recipe import Recipe
from stickbreak.embedding.runtime import start_session

_OPSET = 20  # The first with Gelu.
_RENAMED = {
    "LayerNorm.gamma": "LayerNorm.weight",  # in the oldest checkpoints
    "LayerNorm.beta": "LayerNorm.bias",
    "attn.q": "self.query",  # in MPNet, like the rest
    "attn.k": "self.key",
    "attn.v": "self.value",
    "attn.o": "output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
_WORDS = "embeddings.word_embeddings.weight"


class BertNetwork:
    """Tokens are looked up in NumPy, which keeps the largest table from being copied."""

    def __init__(self, file: Path, recipe: Recipe) -> None:
        weights = _weights(file)
        self._words = weights[_WORDS]
        positions = weights["embeddings.position_embeddings.weight"][recipe.first_position :]
        self._positions = positions.astype(np.float32)
        self._bias = None
        if recipe.config["model_type"] == "mpnet":
            table = weights["encoder.relative_attention_bias.weight"].astype(np.float32)
            self._bias = _distance_bias(table, recipe.max_tokens)
        else:
            self._positions += weights["embeddings.token_type_embeddings.weight"][0]
        graph = _BertGraph(weights, recipe.config, has_bias=self._bias is not None)
        self._session = start_session(graph.model.SerializeToString())

    def __call__(self, ids: Ints) -> Singles:
        n = ids.shape[1]
        inputs = {"tokens": self._words[ids].astype(np.float32) + self._positions[:n]}
        if self._bias is not None:
            inputs["bias"] = np.ascontiguousarray(self._bias[:, :n, :n])
        return np.asarray(self._session.run(None, inputs)[0])


def _weights(file: Path) -> dict[str, Array]:
    """Name them as a bare BERT does. A model saved with a head has a prefix on each."""
    stored = load_file(file)
    prefix = next(key for key in stored if key.endswith(_WORDS)).removesuffix(_WORDS)
    weights = {}
    for key, values in stored.items():
        for old, new in _RENAMED.items():
            key = key.replace(old, new)
        weights[key.removeprefix(prefix)] = values
    return weights


def _distance_bias(table: Singles, n_tokens: int) -> Singles:
    """MPNet's addition to the attention scores, of shape (n_heads, n_tokens, n_tokens).

    Each direction has 16 buckets: 8 for exact distances, then two for each doubling.
    """
    ahead = np.arange(n_tokens) - np.arange(n_tokens)[:, None]
    far = np.minimum(2 + np.log2(np.maximum(ahead**2, 1)).astype(int), 15)
    buckets = np.where(abs(ahead) < 8, abs(ahead), far) + 16 * (ahead > 0)
    bias: Singles = table[buckets]
    return bias.transpose(2, 0, 1)


class _BertGraph:
    """Each method adds some nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, Array], config: dict[str, Any], has_bias: bool) -> None:
        self._weights, self._has_bias = weights, has_bias
        self._width, self._n_heads = config["hidden_size"], config["num_attention_heads"]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.model = onnx.ModelProto(ir_version=9)
        self.model.opset_import.add(version=_OPSET)
        self._graph = self.model.graph
        self._graph.input.append(_tensor("tokens", "n_windows", "n_tokens", self._width))
        if has_bias:
            self._graph.input.append(_tensor("bias", self._n_heads, "n_tokens", "n_tokens"))
        states = self._norm("tokens", "embeddings")
        for layer in range(config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{layer}")
        self._graph.output.append(_tensor(states, "n_windows", "n_tokens", self._width))

    def _layer(self, states: str, name: str) -> str:
        attended = self._attention(states, f"{name}.attention.self")
        states = self._residual(states, attended, f"{name}.attention.output")
        inner = self._node("Gelu", self._linear(states, f"{name}.intermediate.dense"))
        return self._residual(states, inner, f"{name}.output")

    def _attention(self, states: str, name: str) -> str:
        """softmax(QKᵀ / √d) V, for each head."""

        def heads(part: str, order: list[int]) -> str:
            split = self._reshape(self._linear(states, f"{name}.{part}"), self._n_heads, -1)
            return self._node("Transpose", split, perm=order)

        by_head = [0, 2, 1, 3]
        scores = self._node("MatMul", heads("query", by_head), heads("key", [0, 2, 3, 1]))
        scores = self._node("Mul", scores, self._constant((self._n_heads / self._width) ** 0.5))
        if self._has_bias:
            scores = self._node("Add", scores, "bias")
        mixed = self._node("MatMul", self._node("Softmax", scores), heads("value", by_head))
        return self._reshape(self._node("Transpose", mixed, perm=by_head), self._width)

    def _residual(self, states: str, change: str, name: str) -> str:
        return self._norm(self._node("Add", self._linear(change, f"{name}.dense"), states), name)

    def _linear(self, states: str, name: str) -> str:
        product = self._node("MatMul", states, self._constant(self._weights[f"{name}.weight"].T))
        return self._node("Add", product, self._constant(self._weights[f"{name}.bias"]))

    def _norm(self, states: str, name: str) -> str:
        scale = self._constant(self._weights[f"{name}.LayerNorm.weight"])
        shift = self._constant(self._weights[f"{name}.LayerNorm.bias"])
        return self._node("LayerNormalization", states, scale, shift, epsilon=self._epsilon)

    def _reshape(self, states: str, *shape: int) -> str:
        """Keep the axes of windows and tokens."""
        return self._node("Reshape", states, self._constant([0, 0, *shape], np.int64))

    def _constant(self, values: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(onnx.numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._graph.node)}"
        self._graph.node.append(onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name


def _tensor(name: str, *shape: int | str) -> Any:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
