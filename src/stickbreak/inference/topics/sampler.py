"""What the samplers of LDA and the HDP have in common: averaging, snapshots and the result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, Ints, Singles
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.averages import Averages, moved
from stickbreak.inference.topics.token_state import TokenState
from stickbreak.memory import copied, stretches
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
    def measure(self, threads: Threads) -> Measures: ...

    def random(self, step: Step) -> np.random.Generator:
        return np.random.default_rng([self.seed, step.number])

    def collect(self, threads: Threads) -> None:
        self.state.collect(threads)

    def estimate(self, average: bool) -> TopicEstimate:
        state = self.state
        if not average:
            state.averages = None
            state.collect(Threads())
        sums = state.averages
        assert sums is not None, "the driver collects the last sample"
        slots = np.flatnonzero(state.doc_prior)
        n_samples = sums.n_samples[slots].astype(np.float32)

        # Young topics have short averages, so the means need not add up to the known totals.
        means = sparse.csr_array(sums.word_sums)[:, slots]
        means.data /= n_samples[means.indices]
        anchored = state.anchors.counts.T.tocsr().astype(np.float32)
        anchored.resize(means.shape)
        means = sparse.csr_array((means - anchored).maximum(0))
        scales = _scales(means.astype(float).sum(axis=1), state.tokens.frequencies)
        means.data *= scales.repeat(np.diff(means.indptr))

        doc_counts, lengths = moved(state.doc_sums(), slots, len(slots)), state.tokens.lengths
        for rows in stretches(len(doc_counts), len(slots)):
            doc_counts[rows] /= n_samples
            doc_counts[rows] *= _scales(doc_counts[rows].sum(1, float), lengths[rows])[:, None]

        doc_prior = sums.prior_sums[slots] / n_samples
        steady = np.isclose(doc_prior, last := state.doc_prior[slots], rtol=1e-12, atol=0)
        return TopicEstimate(
            sparse.csr_array(means.T), doc_counts, np.where(steady, last, doc_prior)
        )

    def snapshot(self) -> dict[str, Array]:
        state = self.state
        return {
            "seed": np.array(self.seed),
            "topics": copied(state.gathered()),
            "doc_prior": state.doc_prior.copy(),
            "word_prior": np.array(state.word_prior),
            **(state.averages.to_arrays() if state.averages else {}),
        }

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        doc_prior = checked(snapshot["doc_prior"], np.float64, (None,))
        topics = checked(snapshot["topics"], np.uint16, self.state.topics.shape, len(doc_prior))
        word_prior = float(checked(snapshot["word_prior"], np.float64, ()))
        self.seed = int(checked(snapshot["seed"], np.int64, ()))
        self.state = state = self.state.restarted(topics, doc_prior, word_prior)
        if word_prior == 0 or state.topic_totals[state.doc_prior == 0].any():
            raise ValueError("a topic in use has no prior")
        # Sums from a cluster hold no documents, so elsewhere the averaging starts again.
        if "n_samples" in snapshot and len(snapshot["doc_sums"]) == state.n_summed_docs:
            shape = state.n_words, state.n_summed_docs, state.width
            state.averages = Averages.from_arrays(snapshot, *shape)


def _scales(found: Floats, totals: Ints) -> Singles:
    return np.asarray(totals / np.where(found > 0, found, 1), np.float32)
