"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004)."""

from typing import Self

import numpy as np

from stickbreak.arrays import Floats
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.polya import Polya, log_joint
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.token_state import TokenState
from stickbreak.inference.topic_sampler import TopicSampler

_LEARN_FROM, _LEARN_EVERY = 20, 10  # Priors fitted to the random start would only describe it.


class LDAGibbs(TopicSampler):
    @classmethod
    def initialise(
        cls, tokens: Tokens, doc_prior: Floats, word_prior: float, learn_priors: bool, seed: int
    ) -> Self:
        rng = np.random.default_rng(seed)
        topics = rng.integers(len(doc_prior), size=len(tokens.words), dtype=np.uint16)
        return cls(TokenState.initialise(tokens, topics, doc_prior, word_prior), seed, learn_priors)

    def sweep(self, step: Step, threads: Threads) -> None:
        state = self.state
        state.resample(self.random(step), threads)
        if self.learn_priors and step.number >= _LEARN_FROM and step.number % _LEARN_EVERY == 0:
            topics = slice(state.n_topics)
            state.doc_prior[topics] = Polya.of_documents(state).fit(state.doc_prior[topics])
            state.word_prior = float(Polya.of_topics(state).fit(np.array([state.word_prior]))[0])

    def measure(self) -> Measures:
        return {
            "log_likelihood": log_joint(self.state),
            "n_components": self.state.n_topics,
            "doc_concentration": float(self.state.doc_prior.sum()),
            "topic_word_prior": self.state.word_prior,
        }
