"""What a topic model gives to, and asks of, any algorithm that fits it."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Singles
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.driver import Sampler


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

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.word_counts.astype(np.float64).sum(axis=1))

    def pooled(self) -> Self:
        """The estimate of a single topic."""
        return self._replace(
            word_counts=sparse.csr_array(self.word_counts.sum(axis=0).round()[None]),
            doc_counts=self.doc_counts.sum(axis=1, keepdims=True),
            doc_prior=self.doc_prior.sum(keepdims=True),
        )


class TopicChain(Sampler, Protocol):
    def estimate(self, average: bool) -> TopicEstimate: ...
