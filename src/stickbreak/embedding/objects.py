"""The user's own encoder: any object with an `encode` method, such as a SentenceTransformer."""

from typing import Any

import numpy as np

from stickbreak.arrays import Floats
from stickbreak.embedding.encoder import Encoder
from stickbreak.errors import InputError
from stickbreak.parallel.threads import Threads
from stickbreak.wording import counted

# The same for any number of threads, since an object's vectors may depend on their batch.
CHUNK_PASSAGES = 256


class ObjectEncoder(Encoder):
    def __init__(self, given: Any) -> None:
        self.name, self.origin = type(given).__name__, "object"
        self._given = given
        self._width: int | None = None

    def _is_full(self, n_passages: int, n_characters: int, n_threads: int) -> bool:
        return n_passages >= CHUNK_PASSAGES

    def _vectors(self, passages: list[str], threads: Threads) -> Floats:
        answer = self._given.encode(list(passages))
        if hasattr(answer, "detach"):  # NumPy cannot read a tensor on a GPU, or with a gradient.
            answer = answer.detach().cpu().float()
        try:
            vectors = np.asarray(answer).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            raise self._wrong(f"a {type(answer).__name__} that is no table of numbers") from None
        if vectors.ndim != 2 or len(vectors) != len(passages) or not vectors.size:
            raise self._wrong(f"the shape {vectors.shape} for {counted(len(passages), 'text')}")
        self._width = self._width or vectors.shape[1]
        if vectors.shape[1] != self._width:
            raise self._wrong(f"vectors of {self._width} numbers and then of {vectors.shape[1]}")
        return vectors

    def _wrong(self, what: str) -> InputError:
        return InputError(
            f"{self.name}.encode returned {what}; "
            "it must return one vector for each text, all of one width."
        )
