"""Online variational LDA (Hoffman, Blei and Bach 2010): the same E-step, a minibatch at a time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stickbreak.inference.schedule import Step
from stickbreak.inference.variational import dirichlet_newton
from stickbreak.inference.variational.e_step import CompactCounts, expect
from stickbreak.inference.variational.lda_batch import LDAVariational
from stickbreak.parallel.threads import Threads


class LearningRate(NamedTuple):
    """Step t goes (offset + t)^−decay of the way to what its minibatch alone would give."""

    batch_size: int
    offset: float
    decay: float


@dataclass
class LDAOnline(LDAVariational):
    """A sweep is one pass in random order, and then an E-step that measures the bound.

    After `n_earlier` documents, whose counts are the anchors, the one pass is over a stream. The
    corpus is then all that has been seen, and a step's rate is its minibatch's share of that.
    """

    learning_rate: LearningRate
    n_earlier: int

    def sweep(self, step: Step, threads: Threads) -> None:
        state, counts = self.state, self.state.batch.counts
        batch_size, offset, decay = self.learning_rate
        docs = np.flatnonzero(np.diff(counts.indptr))
        order = np.random.default_rng([self.seed, step.number]).permutation(docs)
        n_steps, n_seen = math.ceil(len(docs) / batch_size), self.n_earlier
        for number, rows in enumerate(np.array_split(order, n_steps)):
            batch = CompactCounts.of(counts[rows])
            found = expect(batch, state.expected_logs(batch.words), state.doc_prior, threads)
            if self.n_earlier:
                n_seen += len(rows)
                rate, gain = len(rows) / n_seen, 1.0
            else:
                rate = (offset + (step.number - 1) * n_steps + number) ** -decay
                gain = rate * len(docs) / len(rows)
                state.word_counts *= 1 - rate
            state.word_counts[batch.words] += gain * found.word_counts
            if self.learn_priors:
                log_shares = self._log_shares(found.doc_counts)
                state.doc_prior = dirichlet_newton.newton_step(state.doc_prior, log_shares, rate)
        self._expect(threads, None)
