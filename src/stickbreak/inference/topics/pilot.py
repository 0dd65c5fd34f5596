"""A quick, rough LDA, for questions about a corpus that must be settled before its real fit.

Its seed is fixed, so that the answers belong to the corpus and do not change with the user's seed.
"""

from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import CountMatrix, Floats
from stickbreak.inference.held_out.fold_in import fold_in
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.parallel.threads import Threads

_SWEEPS, _DOC_PRIOR, _WORD_PRIOR = 60, 0.1, 0.05


class Pilot(NamedTuple):
    topic_word: Floats  # (n_topics, n_words)

    @classmethod
    def fit(cls, counts: CountMatrix, n_topics: int, threads: Threads) -> Self:
        tokens, rng = Tokens.from_counts(counts), np.random.default_rng(0)
        topics = rng.integers(n_topics, size=len(tokens.words), dtype=np.uint16)
        state = TopicCounts.of(tokens, topics, np.full(n_topics, _DOC_PRIOR), _WORD_PRIOR)
        sweeper = ThreadSweeper(tokens, topics)
        for _ in range(_SWEEPS):
            sweeper.sweep(state, NewTopics(), rng, threads, may_be_stale=True)
        pseudo_counts = state.table.to_sparse()[:, :n_topics].T.toarray() + _WORD_PRIOR
        return cls(pseudo_counts / pseudo_counts.sum(axis=1, keepdims=True))

    def shares(self, counts: CountMatrix, threads: Threads) -> Floats:
        prior = np.full(len(self.topic_word), _DOC_PRIOR)
        return fold_in(counts, self.topic_word, prior, threads).shares
