"""Counts that topics hold before any token joins them: an earlier fit's, or seed words'."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints


@dataclass(frozen=True)
class Anchors:
    """They belong to the first slots, whose topics never die, move or merge with each other."""

    counts: CountMatrix  # (n_anchored, n_words), whole numbers
    totals: Ints  # (n_anchored,) what they add to the topic totals
    sizes: Floats  # (n_anchored,) and to the HDP's tables, or a mixture's documents

    @classmethod
    def none(cls, n_words: int) -> Self:
        return cls(
            sparse.csr_array(np.zeros((0, n_words), np.int32)), np.zeros(0, np.int64), np.zeros(0)
        )

    @classmethod
    def rounding(cls, counts: CountMatrix, sizes: Floats) -> Self:
        """Round the running sum and not each cell, so that many small means still add up."""
        running = np.r_[0, counts.data.cumsum(dtype=np.float64)].round()
        whole = np.diff(running).astype(np.int32)
        rounded = sparse.csr_array((whole, counts.indices, counts.indptr), counts.shape)
        return cls(rounded, rounded.sum(axis=1, dtype=np.int64), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def only(self, slot: int) -> Self:
        return type(self)(self.counts[[slot]], self.totals[[slot]], self.sizes[[slot]])
