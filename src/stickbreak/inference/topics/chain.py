"""What a topic model gives to, and asks of, any algorithm that fits it."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints, Singles
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.convergence import root_shares
from stickbreak.inference.driver import Sampler
from stickbreak.memory import scratch, stretches


class TopicStart(NamedTuple):
    """What the chains of a fit begin with."""

    doc_prior: Floats
    word_prior: float
    anchors: Anchors
    seed_words: list[list[int]]
    random_seeds: list[int]  # One a chain.


class TopicEstimate(NamedTuple):
    """Posterior means for the topics that the last state holds, without their anchors."""

    word_counts: CountMatrix  # (n_topics, n_words)
    doc_counts: Singles  # (n_docs, n_topics)
    doc_prior: Floats  # (n_topics,)
    word_prior: float
    anchors: Anchors
    full_lengths: Ints | None = None  # Of the documents, if they were thinned.

    @property
    def sizes(self) -> Floats:
        """Each topic's tokens. Those that thinning took are shared out like their document's."""
        if self.full_lengths is None:
            return np.asarray(self.word_counts.astype(np.float64).sum(axis=1))
        sizes = np.zeros(len(self.doc_prior))
        for docs in stretches(len(self.doc_counts), len(sizes)):
            counts = self.doc_counts[docs].astype(np.float64)
            sizes += self.full_lengths[docs] / np.maximum(counts.sum(axis=1), 1) @ counts
        return sizes

    def pooled(self) -> Self:
        """The estimate of a single topic."""
        one = self._merged(np.zeros(len(self.doc_prior), np.int64))
        return one._replace(word_counts=sparse.csr_array(one.word_counts.toarray().round()))

    def lasting(self, lasts: Flags) -> Self:
        """Merge each topic that did not last into the one most like it that did."""
        if lasts.all():
            return self
        roots, targets = root_shares(self.word_counts), lasts.cumsum() - 1
        targets[~lasts] = (roots[~lasts] @ roots[lasts].T).argmax(axis=1)
        return self._merged(targets)

    def freeing(self, taken: Flags) -> Self:
        """Give the tokens of some anchored topics to new ones, after all the others."""
        n, slots = len(self.doc_prior), np.flatnonzero(taken)
        stays = np.r_[~np.pad(taken, (0, n - len(taken))), np.ones(len(slots), bool)]
        both = self.only(np.r_[:n, slots])
        both.doc_counts[:, slots] = 0
        left = self.anchors.totals[slots] / (self.anchors.totals[slots] + self.sizes[slots])
        both.doc_prior[slots] *= left
        both.doc_prior[n:] *= 1 - left
        return both._replace(word_counts=sparse.csr_array(both.word_counts * stays[:, None]))

    def only(self, topics: Ints) -> Self:
        doc_counts = scratch((len(self.doc_counts), len(topics)), np.float32)
        for docs in stretches(len(doc_counts), len(topics)):
            doc_counts[docs] = self.doc_counts[docs, topics]
        return self._replace(
            word_counts=self.word_counts[topics],
            doc_counts=doc_counts,
            doc_prior=self.doc_prior[topics],
        )

    def _merged(self, targets: Ints) -> Self:
        joins = sparse.csr_array(
            (np.ones(len(targets), np.float32), (range(len(targets)), targets))
        )
        doc_counts = scratch((len(self.doc_counts), joins.shape[1]), np.float32)
        for docs in stretches(len(doc_counts), len(targets)):
            doc_counts[docs] = self.doc_counts[docs] @ joins
        return self._replace(
            word_counts=sparse.csr_array(joins.T @ self.word_counts),
            doc_counts=doc_counts,
            doc_prior=np.bincount(targets, self.doc_prior).astype(float),
        )


class TopicChain(Sampler, Protocol):
    def estimate(self, average: bool) -> TopicEstimate: ...
