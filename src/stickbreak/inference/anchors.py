"""Counts that topics hold before any token joins them: an earlier fit's, or seed words'."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints


@dataclass(frozen=True)
class Anchors:
    """They belong to the first slots, whose topics never die, move or merge with each other."""

    counts: CountMatrix  # (n_anchored, n_words), whole numbers
    sizes: Floats  # (n_anchored,) what they add to the HDP's tables, or a mixture's documents
    pins: CountMatrix | None = None  # Like `counts`: 1 where all of a word's tokens are a topic's.

    @classmethod
    def none(cls, n_words: int) -> Self:
        return cls(sparse.csr_array(np.zeros((0, n_words), np.int32)), np.zeros(0))

    @classmethod
    def rounding(cls, counts: CountMatrix, sizes: Floats) -> Self:
        """Round the running sum and not each cell, so that many small means still add up."""
        running = np.r_[0, counts.data.cumsum(dtype=np.float64)].round()
        whole = np.diff(running).astype(np.int32)
        return cls(sparse.csr_array((whole, counts.indices, counts.indptr), counts.shape), sizes)

    @cached_property
    def totals(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    def __len__(self) -> int:
        return len(self.sizes)

    def only(self, slot: int) -> Self:
        pins = None if self.pins is None else self.pins[[slot]]
        return type(self)(self.counts[[slot]], self.sizes[[slot]], pins)
