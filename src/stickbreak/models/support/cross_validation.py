"""A classifier's fit as a chain for the driver. Each step fits every class once."""

import math
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.errors import StickbreakWarning
from stickbreak.fitted.class_inputs import ClassInputs
from stickbreak.fitted.classes import IMPOSSIBLE, class_log_likelihoods, with_one_background
from stickbreak.fitted.items import Items, item_lengths, take_rows
from stickbreak.inference.calibration import Temperature, calibration_error
from stickbreak.inference.schedule import Measures, Step
from stickbreak.models.base import AnyEstimator, fitted_model
from stickbreak.models.bases.mixture import Mixture
from stickbreak.parallel.threads import Threads


@dataclass(frozen=True)
class Candidate:
    parameters: dict[str, Any]  # What sets it apart from the others.
    estimator: AnyEstimator
    inputs: ClassInputs
    items: Items  # As `inputs` encodes them.

    def fit(self, rows: Ints, n_threads: int) -> AnyEstimator:
        estimator: AnyEstimator = clone(self.estimator).set_params(n_jobs=n_threads)
        if isinstance(estimator, Mixture) and estimator.get_params().get("n_components"):
            estimator.set_params(n_components=min(estimator.n_components, len(rows)))
        estimator.fit(take_rows(self.items, rows)).set_params(n_jobs=1)
        return estimator


def _fit_all(fits: Sequence[tuple[Candidate, Ints]], threads: Threads) -> list[AnyEstimator]:
    """Threads that would be idle go to the fits themselves."""
    n_each = max(threads.n_threads // max(len(fits), 1), 1)
    # A warning that one class has no structure, say, would only confuse.
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
        return threads.map(lambda fit: fit[0].fit(fit[1], n_each), fits)


class HeldOutResult(NamedTuple):
    number: int  # The candidate's.
    temperature: Temperature
    predicted: Ints
    measures: dict[str, float]


@dataclass
class CrossValidation:
    """One round for each candidate and fold, and a last that fits the best one to all the rows."""

    candidates: list[Candidate]
    labels: Ints
    log_prior: Floats
    folds: Ints
    validates: bool  # Otherwise there is only the last round.

    def __post_init__(self) -> None:
        self._lengths = item_lengths(self.candidates[0].items)
        n_tried = len(self.candidates) if self.validates else 0
        self.rounds = list(product(range(n_tried), np.unique(self.folds)))
        # Each row's log likelihood under each class, from the models that were fitted without it.
        self.scores = np.zeros((n_tried, len(self.labels), len(self.log_prior)))
        self._ahead: deque[dict[int, AnyEstimator]] = deque()  # The fits of the next rounds.
        self._final: tuple[list[HeldOutResult], list[AnyEstimator]] | None = None

    def sweep(self, step: Step, threads: Threads) -> None:
        if step.number > len(self.rounds):
            self.final(threads)
            return
        if not self._ahead:  # With few classes, it takes several rounds to keep the threads busy.
            n_rounds = math.ceil(2 * (threads.n_threads - 1) / len(self.log_prior)) or 1
            self._ahead += self._fitted(self.rounds[step.number - 1 :][:n_rounds], threads)
        (number, fold), estimators = self.rounds[step.number - 1], self._ahead.popleft()
        held = np.flatnonzero(self.folds == fold)
        scores = np.full((len(held), len(self.log_prior)), IMPOSSIBLE)
        if estimators:
            models = with_one_background(list(map(fitted_model, estimators.values())))
            items = take_rows(self.candidates[number].items, held)
            scores[:, list(estimators)] = class_log_likelihoods(models, items, threads)
        self.scores[number, held] = scores

    def _fitted(
        self, rounds: Sequence[tuple[int, int]], threads: Threads
    ) -> list[dict[int, AnyEstimator]]:
        """For each round, the fit of each class that has rows outside its fold."""
        fits = {
            (turn, label): (self.candidates[number], rows)
            for turn, (number, fold) in enumerate(rounds)
            for label, rows in enumerate(self._rows_by_class(self.folds != fold))
            if len(rows)
        }
        found: list[dict[int, AnyEstimator]] = [{} for _ in rounds]
        for (turn, label), fit in zip(fits, _fit_all(list(fits.values()), threads), strict=True):
            found[turn][label] = fit
        return found

    def final(self, threads: Threads) -> tuple[list[HeldOutResult], list[AnyEstimator]]:
        """Return the candidates' results, best first, and the best one's fit of each class."""
        if self._final is None:
            results = list(map(self._result, range(len(self.scores))))
            results.sort(key=lambda result: result.measures["log_loss"])
            best = self.candidates[results[0].number if results else 0]
            fits = [(best, rows) for rows in self._rows_by_class(self.folds >= 0)]
            self._final = results, _fit_all(fits, threads)
        return self._final

    def measure(self, threads: Threads) -> Measures:
        own = self.scores[:, np.arange(len(self.labels)), self.labels]
        so_far = float(own.sum(where=own > IMPOSSIBLE))
        return {"log_likelihood": so_far, "n_components": len(self.log_prior)}

    def collect(self, threads: Threads) -> None:
        """Nothing is averaged."""

    def snapshot(self) -> dict[str, Array]:
        return {"scores": self.scores.copy()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self.scores = np.asarray_chkfinite(snapshot["scores"], float).reshape(self.scores.shape)

    def _rows_by_class(self, allowed: Array) -> list[Ints]:
        labels = np.where(allowed & (self._lengths > 0), self.labels, -1)
        return [np.flatnonzero(labels == label) for label in range(len(self.log_prior))]

    def _result(self, number: int) -> HeldOutResult:
        scores, labels, lengths = self.scores[number], self.labels, self._lengths
        own = np.arange(len(labels)), labels
        fair = scores[own] > IMPOSSIBLE  # Not the only example of its class.
        temperature = Temperature.fit(scores[fair], self.log_prior, lengths[fair], labels[fair])
        logs = temperature.log_posterior(scores, self.log_prior, lengths)
        right = (logs.argmax(axis=1) == labels).astype(float)
        measures = {
            "log_loss": float(-logs[own][fair].sum() / max(fair.sum(), 1)),
            "accuracy": float(right.mean()),
            "calibration_error": calibration_error(np.exp(logs.max(axis=1)), right),
        }
        return HeldOutResult(number, temperature, logs.argmax(axis=1), measures)


def deal_folds(labels: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Deal each class's rows round the folds, however few it has."""
    folds = np.empty(len(labels), np.int64)
    folds[np.lexsort([rng.random(len(labels)), labels])] = np.arange(len(labels)) % n_folds
    return folds
