"""One restart of EM for the topic mixture of unigrams.

A fresh fit first anneals a mixture with one free word distribution for each mixing vector, and
factorises that into mixing vectors and topics. Dense products use `einsum`, which unlike BLAS
gives the same sums on any number of threads.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Array, CountMatrix, Floats
from stickbreak.inference.em import annealing
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.smoothing import smooth_rows
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_FACTORISING_STEPS = 100


class TopicMixtureCounts(NamedTuple):
    """Expected counts. The parameters are their rows, normalised."""

    sizes: Floats  # (n_mixtures,) documents
    mixture_topics: Floats  # (n_mixtures, n_topics) tokens
    topic_words: Floats  # (n_topics, n_words) tokens

    def mixing_vectors(self) -> Floats:
        return _smoothed(self.mixture_topics, 1e-100)  # An unused one is uniform.

    def mixture_words(self, prior: float) -> Floats:
        topics = _smoothed(self.topic_words, prior)
        return np.asarray(np.einsum("mk,kv->mv", self.mixing_vectors(), topics))

    def explain(self, counts: CountMatrix, prior: float) -> tuple[Floats, Floats]:
        """Return each document's posterior over the mixing vectors, and its log probability."""
        scores = counts @ np.log(self.mixture_words(prior)).T
        return annealing.posterior(scores + annealing.log_weights(self.sizes))

    def shared_out(self, sizes: Floats, words: Floats, prior: float) -> "TopicMixtureCounts":
        """Share each mixing vector's word counts among the topics, as these parameters expect."""
        vectors, topics = self.mixing_vectors(), _smoothed(self.topic_words, prior)
        ratios = words / self.mixture_words(prior)
        return TopicMixtureCounts(
            sizes,
            vectors * np.einsum("mv,kv->mk", ratios, topics),
            topics * np.einsum("mk,mv->kv", vectors, ratios),
        )


@dataclass(frozen=True)
class TopicMixtureProblem:
    counts: CountMatrix  # With no empty row.
    n_mixtures: int
    n_topics: int
    tied: bool  # Each mixing vector is one topic.
    prior: float
    earlier: TopicMixtureCounts | None


class TopicMixtureRestart:
    def __init__(self, problem: TopicMixtureProblem, seed: int) -> None:
        self.problem, self._seed = problem, seed
        anneals = problem.earlier is None and problem.n_mixtures > 1
        self._annealing_end = annealing.ANNEALING_STEPS * anneals
        start = annealing.random_start(seed, problem.counts.shape[0], problem.n_mixtures)
        self._state = problem.earlier or self._untangled(start)
        self._is_free, self._unsettled = problem.earlier is None, anneals
        self._expect()

    def sweep(self, step: Step, threads: Threads) -> None:
        problem, number = self.problem, step.number
        self._unsettled = number <= self._annealing_end
        if self._unsettled:
            mean_length = problem.counts.data.sum() / problem.counts.shape[0]
            scores = self._scores * annealing.power(number, mean_length)
            scores += annealing.jitter(self._seed, number, scores.shape)
            self._state = self._untangled(self._posterior(scores)[0])
        elif self._is_free:
            self._state, self._is_free, self._unsettled = self.statistics(), False, True
        else:
            shares = self._posterior(self._scores)[0]
            words = (problem.counts.T @ shares).T
            self._state = self._state.shared_out(shares.sum(axis=0), words, problem.prior)
            if problem.earlier is not None:
                self._state = TopicMixtureCounts(*map(np.add, self._state, problem.earlier))
        self._expect()

    def measure(self, threads: Threads) -> Measures:
        prior, n_tokens = self.problem.prior, float(self.problem.counts.data.sum())
        fit = float(self._posterior(self._scores)[1].sum())
        penalty = prior * float(np.log(_smoothed(self._state.topic_words, prior)).sum())
        return {
            "log_likelihood": fit / n_tokens,
            "objective": (fit + penalty) / n_tokens,
            "n_components": self.problem.n_topics,
            "unsettled": int(self._unsettled),
        }

    def merit(self, threads: Threads) -> float:
        return self.measure(threads)["objective"]

    def collect(self, threads: Threads) -> None:
        """Nothing is averaged."""

    def snapshot(self) -> dict[str, Array]:
        arrays = {name: array.copy() for name, array in self._state._asdict().items()}
        return arrays | {"is_free": np.array(self._is_free)}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._is_free = bool(checked(snapshot["is_free"], np.bool_, ()))
        n_mixtures, n_words = self.problem.n_mixtures, self.problem.counts.shape[1]
        n_topics = n_mixtures if self._is_free else self.problem.n_topics
        shapes = (n_mixtures,), (n_mixtures, n_topics), (n_topics, n_words)
        fields = zip(TopicMixtureCounts._fields, shapes, strict=True)
        self._state = TopicMixtureCounts(
            *(checked(snapshot[n], np.float64, shape) for n, shape in fields)
        )
        if not self._state.sizes.any():
            raise ValueError("the mixtures are empty")
        self._expect()

    def statistics(self) -> TopicMixtureCounts:
        """The state, factorised if annealing has left a free distribution for each mixture."""
        problem, (sizes, _, words) = self.problem, self._state
        if problem.tied or not self._is_free:
            return self._state
        rng = np.random.default_rng(self._seed)
        founders = np.resize(rng.permutation(problem.n_mixtures), problem.n_topics)
        topics = words[founders] * rng.uniform(0.5, 1.5, (problem.n_topics, words.shape[1]))
        state = TopicMixtureCounts(sizes, np.ones((problem.n_mixtures, problem.n_topics)), topics)
        for _ in range(_FACTORISING_STEPS):
            state = state.shared_out(sizes, words, problem.prior)
        return state

    def _untangled(self, shares: Floats) -> TopicMixtureCounts:
        words = np.ascontiguousarray((self.problem.counts.T @ shares).T)
        return TopicMixtureCounts(shares.sum(axis=0), np.diag(words.sum(axis=1)), words)

    def _expect(self) -> None:
        problem = self.problem
        self._scores: Floats = problem.counts @ np.log(self._state.mixture_words(problem.prior)).T

    def _posterior(self, scores: Floats) -> tuple[Floats, Floats]:
        return annealing.posterior(scores + annealing.log_weights(self._state.sizes))


def _smoothed(counts: Floats, prior: float) -> Floats:
    n = counts.shape[1]
    return smooth_rows(counts, "dirichlet", np.full(n, 1 / n), prior * n)
