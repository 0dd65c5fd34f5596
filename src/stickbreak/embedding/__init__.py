"""Texts to sentence embeddings, on the processor and without PyTorch.

The packages of the `embed` extra are imported only when a model's name or folder is opened.
"""

from stickbreak.embedding.encoder import Encoder, EncoderMissingError
from stickbreak.embedding.opening import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, open_encoder

__all__ = [
    "DEFAULT_ENCODER",
    "MULTILINGUAL_ENCODER",
    "Encoder",
    "EncoderMissingError",
    "open_encoder",
]
