"""Variational EM for LDA (Blei, Ng and Jordan 2003), with a Dirichlet posterior for each topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import sklearn  # Its parts load on first use, which spares `apply` a second.
from scipy import sparse
from scipy.special import digamma, gammaln

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.topics.chain import TopicEstimate, TopicStart
from stickbreak.inference.variational import dirichlet_newton
from stickbreak.inference.variational.e_step import CompactCounts, Expectations, expect
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_CANDIDATES_A_TOPIC, _LEAST_CANDIDATES = 10, 500
_TRACE = 1e-6  # Of the word prior.
_BARRED = -1e3  # A logarithm below any that the E-step tells from nothing.


@dataclass
class VariationalState:
    """A topic's posterior is Dirichlet(`word_prior` + its anchor + its `word_counts`)."""

    batch: CompactCounts
    word_counts: Floats  # (n_present, n_topics)
    doc_prior: Floats
    word_prior: float
    anchors: Anchors

    @classmethod
    def initialise(cls, batch: CompactCounts, start: TopicStart, seed: int | None) -> Self:
        """With no seed, the topics start from their anchors alone."""
        n_topics = len(start.doc_prior)
        if seed is None:
            counts = np.zeros((len(batch.words), n_topics))
        else:
            counts = _starting_counts(
                batch, n_topics, start.seed_words, np.random.default_rng(seed)
            )
        return cls(batch, counts, start.doc_prior, start.word_prior, start.anchors)

    def __post_init__(self) -> None:
        n_topics, n_words = len(self.doc_prior), self.anchors.counts.shape[1]
        self._prior = np.full((len(self.batch.words), n_topics), self.word_prior)
        self._prior[:, : len(self.anchors)] += self.anchors.counts[:, self.batch.words].T.toarray()
        self._prior_totals = np.full(n_topics, n_words * self.word_prior)
        self._prior_totals[: len(self.anchors)] += self.anchors.totals
        self._prior_digammas, self._prior_log_gammas = digamma(self._prior), gammaln(self._prior)
        if (pins := self.anchors.pins) is not None:  # No other topic may take a seed's tokens.
            slots, rows = pins[:, self.batch.words].nonzero()
            barred = np.zeros(self._prior.shape, bool)
            barred[rows], barred[rows, slots] = True, False
            self.word_counts[barred], self._prior_digammas[barred] = 0, _BARRED

    def expected_logs(self, rows: Ints | slice = slice(None)) -> Floats:
        """E ln P(word | topic), for some of the words present."""
        totals = self._prior_totals + self.word_counts.sum(axis=0)
        logs, counts = self._prior_digammas[rows].copy(), self.word_counts[rows]
        cells = self.held(counts)
        logs.flat[cells] = digamma(self._prior[rows].take(cells) + counts.take(cells))
        logs -= digamma(totals)
        return np.asarray(logs)

    def divergence(self, expected_logs: Floats) -> float:
        """KL(q ‖ p) of the topics. Words that are absent add nothing but their prior's mass."""
        totals = self._prior_totals + self.word_counts.sum(axis=0)
        cells = self.held(self.word_counts)
        counts, prior = self.word_counts.take(cells), self._prior.take(cells)
        by_cell = self._prior_log_gammas.take(cells) - gammaln(prior + counts)
        by_cell += counts * expected_logs.take(cells)
        return float((gammaln(totals) - gammaln(self._prior_totals)).sum() + by_cell.sum())

    def held(self, counts: Floats) -> Ints:
        """The flat indices of the few cells that hold more than a trace. The rest count as 0."""
        return np.flatnonzero(counts > _TRACE * min(self.word_prior, 1))


@dataclass
class LDAVariational:
    """A sweep is an M-step and then an E-step, so the bound is always that of the present state."""

    state: VariationalState
    seed: int
    learn_priors: bool

    def start(self, threads: Threads) -> Self:
        self._expect(threads, None)
        return self

    def sweep(self, step: Step, threads: Threads) -> None:
        state, doc_counts = self.state, self.expectations.doc_counts
        state.word_counts = self.expectations.word_counts.astype(np.float64)
        if self.learn_priors:
            log_shares = self._log_shares(doc_counts)
            state.doc_prior = dirichlet_newton.maximise(state.doc_prior, log_shares)
        self._expect(threads, doc_counts)

    def _expect(self, threads: Threads, earlier: Floats | None) -> None:
        state, logs = self.state, self.state.expected_logs()
        self.expectations = expect(state.batch, logs, state.doc_prior, threads, earlier)
        self.bound = float(self.expectations.bounds.sum()) - state.divergence(logs)

    def _log_shares(self, doc_counts: Floats) -> Floats:
        with_words = doc_counts[doc_counts.any(axis=1)]
        return dirichlet_newton.mean_log_shares(with_words + self.state.doc_prior)

    def measure(self, threads: Threads) -> Measures:
        state = self.state
        return {
            "log_likelihood": self.bound / int(state.batch.counts.data.sum(dtype=np.int64)),
            "bound": self.bound,
            "n_components": len(state.doc_prior),
            "doc_concentration": float(state.doc_prior.sum()),
            "topic_word_prior": state.word_prior,
        }

    def merit(self, threads: Threads) -> float:
        return self.bound

    def collect(self, threads: Threads) -> None:
        """There is nothing to average: the last state is the answer."""

    def estimate(self, average: bool) -> TopicEstimate:
        state, counts = self.state, self.state.word_counts
        rows, topics = np.unravel_index(state.held(counts), counts.shape)
        shape = len(state.doc_prior), state.anchors.counts.shape[1]
        cells = counts[rows, topics].astype(np.float32), (topics, state.batch.words[rows])
        doc_counts = self.expectations.doc_counts.astype(np.float32)
        return TopicEstimate(
            sparse.csr_array(cells, shape),
            doc_counts,
            state.doc_prior,
            state.word_prior,
            state.anchors,
        )

    def snapshot(self) -> dict[str, Array]:
        arrays = {
            "seed": self.seed,
            "word_counts": self.state.word_counts,
            "doc_prior": self.state.doc_prior,
            "doc_counts": self.expectations.doc_counts,
            "next_word_counts": self.expectations.word_counts,
            "loss": max(-self.bound, 0.0),
        }
        return {name: np.array(value) for name, value in arrays.items()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        state = self.state
        new = {
            name: checked(snapshot[name], like.dtype, like.shape)
            for name, like in self.snapshot().items()
        }
        if not new["doc_prior"].all():
            raise ValueError("a topic has no prior")
        self.seed, self.bound = int(new["seed"]), -float(new["loss"])
        state.word_counts, state.doc_prior = new["word_counts"], new["doc_prior"]
        self.expectations = Expectations(new["doc_counts"], new["next_word_counts"], np.zeros(0))


def _starting_counts(
    batch: CompactCounts, n_topics: int, seeds: Sequence[Sequence[int]], rng: np.random.Generator
) -> Floats:
    """Start each topic from one document, over a faint copy of the corpus that leaves no zero.

    The documents are spread out by k-means++. A seeded topic takes the one richest in its seeds.
    """
    counts = batch.counts[np.diff(batch.counts.indptr) > 0].astype(np.float64)
    n_candidates = max(_CANDIDATES_A_TOPIC * n_topics, _LEAST_CANDIDATES)
    candidates = rng.permutation(counts.shape[0])[:n_candidates]
    directions = sklearn.preprocessing.normalize(counts[candidates].sqrt())
    _, picks = sklearn.cluster.kmeans_plusplus(
        directions.tocsc(),  # It multiplies by the transpose, which is then in the quick layout.
        min(n_topics, len(candidates)),
        random_state=int(rng.integers(2**31)),
    )
    docs = np.resize(candidates[picks], n_topics)
    for topic, words in enumerate(seeds):
        docs[topic] = (counts @ np.isin(batch.words, words) / counts.sum(axis=1) ** 0.5).argmax()
    noise = rng.gamma(100, 1 / 100, (counts.shape[1], n_topics))  # Parts topics that start alike.
    return np.asarray(counts[docs].T.toarray() + noise)
