"""One model for each class, and trying that out on held-out folds."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from stickbreak.arrays import Floats, Ints
from stickbreak.errors import StickbreakWarning
from stickbreak.inference.calibration import Temperature
from stickbreak.inference.threads import Threads
from stickbreak.models.class_inputs import Inputs
from stickbreak.models.lda import LDA

_PARTICLES = 16  # Of the left-to-right estimator. Its noise is small beside the temperature.
_IMPOSSIBLE = -1e300  # Finite, so that differences are too.


class Trial(NamedTuple):
    """Each row's scores under models that were fitted without it."""

    log_likelihoods: Floats  # (n_rows, n_classes)
    temperature: Temperature
    log_posterior: Floats  # (n_rows, n_classes)
    log_loss: float


@dataclass(frozen=True)
class Candidate:
    """An unfitted estimator, with the data as it takes them."""

    estimator: Any
    inputs: Inputs
    data: Any

    def fit(self, labels: Ints, n_classes: int, threads: Threads) -> list[Any]:
        """Fit each class to its rows that are not empty. A class without any gets None."""
        lengths = self.inputs.lengths(self.data)

        def fit_class(label: int) -> Any:
            rows = np.flatnonzero((labels == label) & (lengths > 0))
            if not len(rows):
                return None
            model = clone(self.estimator)
            if not isinstance(model, LDA):  # A mixture needs a row for each of its clusters.
                sizes = model.get_params().keys() & {"n_components"}
                model.set_params(**{name: min(getattr(model, name), len(rows)) for name in sizes})
            return model.fit(self.inputs.take(self.data, rows))

        # That a class is all of a piece, say, is no news to its user.
        with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
            return with_one_background(threads.map(fit_class, range(n_classes)))

    def try_out(
        self,
        labels: Ints,
        folds: Ints,
        log_prior: Floats,
        threads: Threads,
        on_fold: Callable[[], None],
    ) -> Trial:
        scores = np.empty((len(labels), len(log_prior)))
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            models = self.fit(np.where(folds == fold, -1, labels), len(log_prior), threads)
            scores[held] = log_likelihoods(
                models, self.inputs.take(self.data, held), len(held), threads
            )
            on_fold()
        lengths, own = self.inputs.lengths(self.data), (np.arange(len(labels)), labels)
        fair = scores[own] > _IMPOSSIBLE  # Not the only example of its class.
        temperature = Temperature.fit(scores[fair], log_prior, lengths[fair], labels[fair])
        logs = temperature.log_posterior(scores, log_prior, lengths)
        return Trial(scores, temperature, logs, float(-logs[own][fair].sum() / max(fair.sum(), 1)))


def with_one_background(models: list[Any]) -> list[Any]:
    """Smooth every class towards the words of all classes, so that a rare word counts little."""
    smoothed = [model for model in models if isinstance(model, LDA)]
    frequencies = np.sum([m._word_counts.sum(axis=0, dtype=np.float64) for m in smoothed], axis=0)
    for model in smoothed:
        model._back_off_to(frequencies)
    return models


def log_likelihoods(models: list[Any], data: Any, n_rows: int, threads: Threads) -> Floats:
    def score(model: Any) -> Floats:
        if model is None:
            return np.full(n_rows, _IMPOSSIBLE)
        if hasattr(model, "log_likelihood"):
            return np.asarray(model.log_likelihood(data, effort=_PARTICLES).log_probabilities)
        return np.asarray(model.score_samples(data))

    return np.maximum(np.column_stack(threads.map(score, models)), _IMPOSSIBLE)


def deal_folds(labels: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Deal each class's rows round the folds, however few it has."""
    folds = np.empty(len(labels), np.int64)
    folds[np.lexsort([rng.random(len(labels)), labels])] = np.arange(len(labels)) % n_folds
    return folds
