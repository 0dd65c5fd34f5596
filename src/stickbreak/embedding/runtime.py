"""Run a network in ONNX Runtime."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import onnxruntime

from stickbreak.arrays import Ints, Singles
from stickbreak.embedding.folder import ModelFolder, unsupported

# From token ids (n_windows, n_tokens), never padded, to states (n_windows, n_tokens, width).
Network: TypeAlias = Callable[[Ints], Singles]

_INPUTS: dict[str, Callable[..., Any]] = {
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "input_ids": np.array,
}
_OUTPUTS = "last_hidden_state", "token_embeddings", "output_0"


def start_session(model: str | bytes) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our threads take a batch each, so no sum is ever split.
    options.log_severity_level = 4  # Errors are raised anyway.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def exported_network(folder: ModelFolder, weights: str) -> Network:
    session = start_session(str(folder.path / weights))
    types = {x.name: np.int32 if "int32" in x.type else np.int64 for x in session.get_inputs()}
    if unknown := sorted(types.keys() - _INPUTS):
        raise unsupported(folder.name, f"an ONNX file with the input {unknown[0]}")
    outputs = [x.name for x in session.get_outputs() if x.name in _OUTPUTS and len(x.shape) == 3]
    if not outputs:
        raise unsupported(folder.name, "an ONNX file without last_hidden_state")

    def network(ids: Ints) -> Singles:
        inputs = {name: _INPUTS[name](ids, dtype) for name, dtype in types.items()}
        return np.asarray(session.run(outputs[:1], inputs)[0], np.float32)

    return network
