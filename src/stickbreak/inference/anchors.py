"""Counts that topics hold before any token joins them: an earlier fit's, or seed words'."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints

_LEAST_WEIGHED = 100  # Documents. The earlier shares still guide a smaller batch.
_OUTWEIGHS = 0.5  # Times an anchor's tokens. With so many, others can change its top words.
_SWAMPS = 10
_CLEAR = 0.35  # Nats a token.


@dataclass(frozen=True)
class Anchors:
    """They belong to the first slots, whose topics never die, move or merge with each other."""

    counts: CountMatrix  # (n_anchored, n_words), whole numbers
    sizes: Floats  # (n_anchored,) what they add to the HDP's tables, or a mixture's documents
    pins: CountMatrix | None = None  # Like `counts`: 1 where all of a word's tokens are a topic's.
    weight: float = 1.0  # Of `sizes`, in the shares that new documents are expected to have.

    @classmethod
    def none(cls, n_words: int) -> Self:
        return cls(sparse.csr_array(np.zeros((0, n_words), np.int32)), np.zeros(0))

    @classmethod
    def rounding(cls, counts: CountMatrix, sizes: Floats) -> Self:
        """Round the running sum and not each cell, so that many small means still add up."""
        running = np.r_[0, counts.data.cumsum(dtype=np.float64)].round()
        whole = np.diff(running).astype(np.int32)
        return cls(sparse.csr_array((whole, counts.indices, counts.indptr), counts.shape), sizes)

    def none_empty(self) -> Self:
        """Give a token to each that has none, since the HDP takes an empty topic for dead."""
        empty = np.flatnonzero(self.totals == 0)
        cells = np.ones(len(empty), np.int32), (empty, np.zeros(len(empty), np.int64))
        added = sparse.csr_array(cells, self.counts.shape)
        return replace(self, counts=sparse.csr_array(self.counts + added)) if len(empty) else self

    def for_batch(self, n_earlier: int, n_new: int) -> Self:
        """Let the earlier documents' shares weigh no more than the new ones' own.

        A batch is no random sample of the whole. At their full weight, the earlier shares would
        hold a subject that fills a fifth of it to be all but impossible.
        """
        return replace(self, weight=min(max(n_new, _LEAST_WEIGHED) / n_earlier, 1.0))

    @cached_property
    def weighted_sizes(self) -> Floats:
        return np.asarray(np.maximum((self.sizes * self.weight).round(), 1))

    @cached_property
    def totals(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    def __len__(self) -> int:
        return len(self.sizes)


def taken_over(anchored: CountMatrix, joined: CountMatrix) -> Flags:
    """Which anchored components many tokens on another subject have joined, which should leave.

    Both are (n_components, n_words), and `joined` may have more components. The tokens are on
    another subject if they predict the anchor poorly, and far worse than they predict each other.
    They must also be a subject, and not just ordinary words, unless they swamp the anchor.
    """
    n, everything = anchored.shape[0], anchored.sum(axis=0) + joined.sum(axis=0)
    sizes, gains = np.asarray(anchored.sum(axis=1)), np.asarray(joined.sum(axis=1))[:n]
    taken = (gains > _OUTWEIGHS * sizes) & (sizes > 0)
    for slot in np.flatnonzero(taken):
        anchor, own = (counts[[slot]].toarray()[0].astype(float) for counts in (anchored, joined))
        others = np.maximum(everything - anchor - own, 0) + 1
        expected = others * (own.sum() / others.sum())
        kinship = _nats_gained(own / expected, anchor)
        coherence = _nats_gained(np.maximum(own - 1, 0) / expected, own)  # Each token is left out.
        is_subject = coherence > _CLEAR or gains[slot] > _SWAMPS * sizes[slot]
        taken[slot] = is_subject and kinship < min(_CLEAR, coherence / 2)
    return np.asarray(taken)


def _nats_gained(lifts: Floats, counts: Floats) -> float:
    """A token, by mixing some words half and half with the background that they are lifted over."""
    return float(np.average(np.log((1 + lifts) / 2), weights=counts))
