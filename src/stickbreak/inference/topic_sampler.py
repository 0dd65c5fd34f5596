"""What the samplers of LDA and the HDP have in common: averaging, snapshots and the result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, Ints, Singles
from stickbreak.inference.averages import Averages
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.token_state import TokenState
from stickbreak.storage import checked


class TopicEstimate(NamedTuple):
    """Posterior means for the topics that the last sample holds, without their anchors."""

    word_counts: CountMatrix  # (n_topics, n_words)
    doc_counts: Singles  # (n_docs, n_topics)
    doc_prior: Floats  # (n_topics,)

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.word_counts.astype(np.float64).sum(axis=1))

    def pooled(self) -> "TopicEstimate":
        """The estimate of a single topic."""
        word_counts = sparse.csr_array(self.word_counts.sum(axis=0).round()[None])
        doc_counts = self.doc_counts.sum(axis=1, keepdims=True)
        return TopicEstimate(word_counts, doc_counts, self.doc_prior.sum(keepdims=True))


@dataclass
class TopicSampler(ABC):
    state: TokenState
    seed: int
    learn_priors: bool

    @abstractmethod
    def sweep(self, step: Step, threads: Threads) -> None: ...

    @abstractmethod
    def measure(self) -> Measures: ...

    def random(self, step: Step) -> np.random.Generator:
        return np.random.default_rng([self.seed, step.number])

    def collect(self) -> None:
        state, tokens = self.state, self.state.tokens
        if state.averages is None:
            state.averages = Averages.initialise(state.n_words, tokens.n_docs, state.width)
        state.averages.add(
            state.word_topic_counts, tokens.doc_starts, state.topics, state.doc_prior
        )

    def estimate(self, average: bool) -> TopicEstimate:
        if not average:
            self.state.averages = None
            self.collect()
        sums = self.state.averages
        assert sums is not None, "the driver collects the last sample"
        slots = np.flatnonzero(self.state.doc_prior)
        n_samples = sums.n_samples[slots].astype(np.float32)
        word_counts, anchors = sums.word_sums.take(slots, axis=1) / n_samples, self.state.anchors
        word_counts[:, : len(anchors)] -= anchors.counts.T.toarray()
        # Young topics have short averages, so the means need not add up to the known totals.
        word_counts = _with_totals(
            np.maximum(word_counts, 0, out=word_counts), self.state.tokens.frequencies
        )
        doc_counts = _with_totals(sums.doc_sums[:, slots] / n_samples, self.state.tokens.lengths)
        doc_prior = sums.prior_sums[slots] / n_samples
        steady = np.isclose(doc_prior, last := self.state.doc_prior[slots], rtol=1e-12, atol=0)
        return TopicEstimate(
            sparse.csr_array(sparse.csr_array(word_counts).T),
            doc_counts,
            np.where(steady, last, doc_prior),
        )

    def snapshot(self) -> dict[str, Array]:
        state = self.state
        arrays = {
            "seed": self.seed,
            "topics": state.topics,
            "doc_prior": state.doc_prior,
            "word_prior": state.word_prior,
            **(vars(state.averages) if state.averages else {}),
        }
        return {name: np.array(value) for name, value in arrays.items()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        state = self.state
        doc_prior = checked(snapshot["doc_prior"], np.float64, (None,))
        topics = checked(snapshot["topics"], np.uint16, state.topics.shape, below=len(doc_prior))
        word_prior = float(checked(snapshot["word_prior"], np.float64, ()))
        self.seed = int(checked(snapshot["seed"], np.int64, ()))
        self.state = state = TokenState.initialise(
            state.tokens, topics, doc_prior, word_prior, state.anchors
        )
        if word_prior == 0 or state.topic_totals[state.doc_prior == 0].any():
            raise ValueError("a topic in use has no prior")
        if "n_samples" in snapshot:
            empty = Averages.initialise(state.n_words, state.tokens.n_docs, state.width)
            state.averages = Averages(
                *(checked(snapshot[name], a.dtype, a.shape) for name, a in vars(empty).items())
            )


def _with_totals(counts: Singles, totals: Ints) -> Singles:
    found = counts.sum(axis=1, dtype=np.float64)
    counts *= np.divide(totals, found, where=found > 0, out=found)[:, None].astype(np.float32)
    return counts
