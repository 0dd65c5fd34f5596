"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

Learned priors are optimised in every stage, which makes the fit stochastic EM.
"""

import numpy as np

from stickbreak.inference.schedule import STALE_SEARCH, Measures, Stage, Step
from stickbreak.inference.topics.polya import JointFactors
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.parallel.threads import Threads

_LEARN_FROM, _LEARN_EVERY = 20, 10  # Priors fitted to the random start would only describe it.


class LDAGibbs(TopicSampler):
    _factors: JointFactors | None = None  # Of the present state, if its sweep needed them.

    def sweep(self, step: Step, threads: Threads) -> None:
        counts, is_search = self.counts, step.stage is Stage.SEARCH
        self._factors = None
        if counts.n_topics > 1:  # A classifier tries a single one.
            with counts.pinned():
                self.sweeper.sweep(counts, NewTopics(), self.random(step), threads, is_search)
        if self.learn_priors and step.number >= _LEARN_FROM and step.number % _LEARN_EVERY == 0:
            documents, words = self._factors = JointFactors.of(counts, self.sweeper, threads)
            counts.doc_prior[: counts.n_topics] = documents.fit(counts.doc_prior[: counts.n_topics])
            counts.word_prior = float(words.fit(np.array([counts.word_prior]))[0])

    def measure(self, threads: Threads) -> Measures:
        factors = self._factors or JointFactors.of(self.counts, self.sweeper, threads)
        return {
            "log_likelihood": factors.log_joint(self.counts),
            "n_components": self.counts.n_topics,
            "doc_concentration": float(self.counts.doc_prior.sum()),
            "topic_word_prior": self.counts.word_prior,
            **(STALE_SEARCH if self.counts.tokens.is_large else {}),
        }
