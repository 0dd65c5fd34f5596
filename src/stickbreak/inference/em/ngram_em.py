"""One restart of EM for a mixture of N-gram models.

Soft, hard and supervised training differ only in the responsibilities, which are the whole state.
Two heuristic phases may come before EM itself:

1. Annealing, on single words.
2. Updates at the full order in which each document is scored without its own counts. Most of its
   longer grams occur nowhere else, so under EM it would hold itself in the cluster that it is in.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.inference.em import annealing
from stickbreak.inference.em.ngram_models import NGramModels, NGramSmoothing, NGramTraining
from stickbreak.inference.schedule import Measures, Step
from stickbreak.kernels.ngrams import BOUNDARY
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_LEAVING_OUT_STEPS = 20
_INERTIA = 0.25  # All documents move at once, so without it two that are alike can swap for ever.


class Phase(IntEnum):
    ANNEALING = 0
    LEAVING_OUT = 1
    EM = 2


@dataclass(frozen=True)
class NGramProblem:
    """What the restarts share. No document is empty."""

    documents: Corpus
    labels: Ints  # -1 where the cluster is not given.
    training: NGramTraining
    earlier_sizes: Floats  # (n_clusters,) the documents behind any earlier counts
    hard: bool

    @classmethod
    def of(
        cls,
        documents: Corpus,
        labels: Ints,
        n_clusters: int,
        order: int,
        smoothing: NGramSmoothing,
        earlier: NGramModels | None,
        hard: bool,
    ) -> Self:
        sizes = np.zeros(n_clusters) if earlier is None else earlier.symbol_counts()[:, BOUNDARY]
        return cls(
            documents, labels, NGramTraining.of(documents, order, smoothing, earlier), sizes, hard
        )

    @cached_property
    def unigrams(self) -> NGramTraining:
        if self.training.grams.order == 1:
            return self.training
        return NGramTraining.of(self.documents, 1, self.training.smoothing, None)

    @property
    def is_guided(self) -> bool:
        """Whether labels or earlier counts say where to start, so that one restart is enough."""
        return bool(self.earlier_sizes.any() or self.labels.max() >= 0)


class NGramRestart:
    def __init__(self, problem: NGramProblem, heuristics: bool, seed: int) -> None:
        self.problem, self._seed = problem, seed
        n_docs, n_clusters = len(problem.labels), len(problem.earlier_sizes)
        heuristics &= n_clusters > 1 and bool(problem.labels.min() < 0)
        anneals = heuristics and not problem.is_guided
        self._annealing_end = annealing.ANNEALING_STEPS * anneals
        self._em_start = self._annealing_end + _LEAVING_OUT_STEPS * heuristics
        # A row of zeros keeps a document out of the first models.
        self._responsibilities = np.asarray(problem.labels[:, None] == np.arange(n_clusters), float)
        if anneals:
            self._responsibilities = annealing.random_start(seed, n_docs, n_clusters)
        elif not problem.is_guided:
            founders = np.random.default_rng(seed).choice(n_docs, n_clusters, replace=False)
            self._responsibilities[founders, np.arange(n_clusters)] = 1
        self._measures: Measures | None = None

    def sweep(self, step: Step, threads: Threads) -> None:
        self._responsibilities, self._measures = self._advance(step.number, threads)

    def measure(self, threads: Threads) -> Measures:
        return self._measures or self._advance(1, Threads())[1]

    def collect(self, threads: Threads) -> None:
        """Nothing is averaged."""

    def snapshot(self) -> dict[str, Array]:
        return {"responsibilities": self._responsibilities.copy()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        shape = self._responsibilities.shape
        restored = checked(snapshot["responsibilities"], np.float64, shape, below=1.001)
        if not (restored.any() or self.problem.earlier_sizes.any()):
            raise ValueError("the clusters are empty")
        self._responsibilities = restored

    def responsibilities(self) -> Floats:
        """Hard ones, if they were asked for, even when the fit stopped before EM."""
        return _hardened(self._responsibilities) if self.problem.hard else self._responsibilities

    def merit(self, threads: Threads) -> float:
        """The log likelihood with each document left out, which memorising cannot raise."""
        shares = self.responsibilities()
        scores, _ = self.problem.training.refit(shares, threads, leave_out=True)
        return float(annealing.posterior(scores + self._log_prior(shares))[1].sum())

    def _advance(self, number: int, threads: Threads) -> tuple[Floats, Measures]:
        """An M-step and an E-step. The measures are of the models between the two."""
        problem, before = self.problem, self._responsibilities
        phase = Phase((number > self._annealing_end) + (number > self._em_start))
        hard = problem.hard and phase is Phase.EM
        if hard:
            before = _hardened(before)
        training = problem.unigrams if phase is Phase.ANNEALING else problem.training
        scores, penalty = training.refit(before, threads, leave_out=phase is not Phase.EM)
        log_prior = self._log_prior(before)
        after, log_fits = annealing.posterior(scores + log_prior)
        if hard:
            after, log_fits = _hardened(after), (scores + log_prior).max(axis=1)
        if phase is not Phase.EM:
            if phase is Phase.ANNEALING:
                scores *= annealing.power(number, float(problem.documents.passage_lengths.mean()))
            scores += annealing.jitter(self._seed, number, scores.shape)
            after = annealing.posterior(scores + log_prior)[0]
            after += _INERTIA * (before - after * before.sum(axis=1, keepdims=True))
        n_events = float(len(problem.documents.words) + problem.documents.n_rows)
        return after, {
            "phase": int(phase),
            "log_likelihood": float(log_fits.sum()) / n_events,
            "objective": (float(log_fits.sum()) + penalty) / n_events,
            "n_components": int(np.count_nonzero(after.sum(axis=0) + problem.earlier_sizes)),
            "unsettled": int(phase is not Phase.EM or (hard and (after != before).any())),
        }

    def _log_prior(self, responsibilities: Floats) -> Floats:
        """By document and cluster. A label rules out every other cluster."""
        labels = self.problem.labels[:, None]
        weights = annealing.log_weights(responsibilities.sum(axis=0) + self.problem.earlier_sizes)
        return np.where((labels < 0) | (labels == np.arange(len(weights))), weights, -np.inf)


def _hardened(responsibilities: Floats) -> Floats:
    """Ties go to the first cluster, and a row of zeros stays."""
    best = responsibilities.argmax(axis=1)[:, None] == np.arange(responsibilities.shape[1])
    return np.asarray(best & (responsibilities > 0), float)
