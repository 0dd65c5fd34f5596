"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004)."""

import numpy as np

from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.polya import Polya, log_joint
from stickbreak.inference.topics.sampler import TopicSampler

_LEARN_FROM, _LEARN_EVERY = 20, 10  # Priors fitted to the random start would only describe it.


class LDAGibbs(TopicSampler):
    def sweep(self, step: Step, threads: Threads) -> None:
        state = self.state
        state.resample(self.random(step), threads)
        if self.learn_priors and step.number >= _LEARN_FROM and step.number % _LEARN_EVERY == 0:
            topics = slice(state.n_topics)
            state.doc_prior[topics] = Polya.of_documents(state, threads).fit(
                state.doc_prior[topics]
            )
            state.word_prior = float(Polya.of_topics(state).fit(np.array([state.word_prior]))[0])

    def measure(self, threads: Threads) -> Measures:
        return {
            "log_likelihood": log_joint(self.state, threads),
            "n_components": self.state.n_topics,
            "doc_concentration": float(self.state.doc_prior.sum()),
            "topic_word_prior": self.state.word_prior,
        }
