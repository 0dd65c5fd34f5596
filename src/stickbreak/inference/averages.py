"""Running sums over the samples of a topic model, slot by slot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Counts, Floats, Ints, Singles, TopicIds
from stickbreak.kernels.tallies import add_doc_counts


@dataclass
class Averages:
    """A slot's sums cover only the samples since its present topic moved in."""

    n_samples: Ints  # (width,)
    word_sums: Singles  # (n_words, width)
    doc_sums: Singles  # (n_docs, width)
    prior_sums: Floats  # (width,)

    @classmethod
    def initialise(cls, n_words: int, n_docs: int, width: int) -> Self:
        word_sums, doc_sums = (np.zeros((n, width), np.float32) for n in (n_words, n_docs))
        return cls(np.zeros(width, np.int64), word_sums, doc_sums, np.zeros(width))

    def restart(self, slots: Array) -> None:
        """Forget the history of slots that now hold another topic, or none."""
        self.n_samples[slots] = 0

    def add(
        self, word_topic_counts: Counts, doc_starts: Ints, topics: TopicIds, doc_prior: Floats
    ) -> None:
        restarted = np.flatnonzero((self.n_samples == 0) & (self.prior_sums > 0))
        for sums in (self.word_sums, self.doc_sums, self.prior_sums):
            sums[..., restarted] = 0
        np.add(
            self.word_sums, word_topic_counts, self.word_sums, dtype=np.float32, casting="unsafe"
        )
        add_doc_counts(doc_starts, topics, self.doc_sums)
        self.prior_sums += doc_prior
        self.n_samples += doc_prior > 0

    def map(self, function: Callable[[Array], Array]) -> Self:
        return type(self)(*map(function, vars(self).values()))
