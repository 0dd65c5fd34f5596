"""What every encoder shares: a text's vector is the mean of its passages' vectors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Literal

import numpy as np

from stickbreak.arrays import Array, Floats, unit_length
from stickbreak.errors import InputError
from stickbreak.parallel.threads import Threads
from stickbreak.text.prose.passages import Passages

PASSAGES = Passages("words", 80)  # Sentence encoders are trained on texts of about this length.

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # Tokenizers refuse these.


class EncoderMissingError(InputError):
    """The encoder's folder is gone, or it is not in the local cache and may not be fetched."""


class Encoder(ABC):
    """Gives each text a vector, so that texts of like meaning are near."""

    name: str  # The full name on the hub, the folder's absolute path, or the object's class.
    origin: Literal["hub", "folder", "object"]
    revision: str | None = None  # The hub's commit.
    languages: tuple[str, ...] = ()  # ISO 639-1 codes, if the model card lists any.

    def embed(
        self, texts: Sequence[str], threads: Threads, advance: Callable[[int], None]
    ) -> Array:
        """Return float16 unit vectors, of shape (n_texts, width). No text may be blank.

        `advance` is told how many texts are done.
        """
        result = np.empty((0, 0), np.float16)
        for row, parts in groupby(self._weighted(texts, threads, advance), itemgetter(0)):
            # One at a time, so that the rounding does not depend on where a chunk ends.
            total = np.asarray(sum(vector for _, vector in parts))
            if row == 0:
                result = np.empty((len(texts), len(total)), np.float16)
            result[row] = unit_length(total)
        advance(len(texts))
        return result

    @abstractmethod
    def _is_full(self, n_passages: int, n_characters: int, n_threads: int) -> bool:
        """Whether a chunk of this size is enough for one call of `_vectors`."""

    @abstractmethod
    def _vectors(self, passages: list[str], threads: Threads) -> Floats:
        """Return a vector of any length for each passage."""

    def _weighted(
        self, texts: Sequence[str], threads: Threads, advance: Callable[[int], None]
    ) -> Iterator[tuple[int, Floats]]:
        """Yield each passage's row, and its vector scaled to the passage's length."""
        for rows, passages in self._chunks(texts, threads.n_threads):
            advance(rows[0])
            vectors = self._vectors(passages, threads)
            if not np.isfinite(vectors).all():
                raise InputError(
                    f"The encoder {self.name} gave a vector with a missing or infinite value; "
                    "repair it, or use another encoder."
                )
            lengths = np.array([[len(passage.strip())] for passage in passages])
            yield from zip(rows, unit_length(vectors) * lengths, strict=True)

    def _chunks(
        self, texts: Sequence[str], n_threads: int
    ) -> Iterator[tuple[list[int], list[str]]]:
        rows, passages, n_characters = [], [], 0
        for row, given in enumerate(texts):
            text = given if given.isascii() else _LONE_SURROGATE.sub("\ufffd", given)
            for start, end in PASSAGES.cut(text):
                rows.append(row)
                passages.append(text[start:end])
                n_characters += end - start
                if self._is_full(len(rows), n_characters, n_threads):
                    yield rows, passages
                    rows, passages, n_characters = [], [], 0
        if rows:
            yield rows, passages
