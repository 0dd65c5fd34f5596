"""Tempering log likelihoods, so that a classifier is right as often as it says.

A generative model takes a document's words as independent, and so grows too sure of a long one.
The temperature therefore rises with a fitted power of the length.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from stickbreak.arrays import Floats, Ints

_BINS = 15
_LEAST_ROWS = 10  # With fewer, the fit would be noise.


class Temperature(NamedTuple):
    base: float = 1.0
    power: float = 0.0

    @classmethod
    def fit(cls, log_likelihoods: Floats, log_prior: Floats, lengths: Ints, labels: Ints) -> Self:
        """Minimise the log loss of held-out rows, of which none may be impossible."""
        n = len(labels)
        if n < _LEAST_ROWS:
            return cls()

        def loss(point: Floats) -> float:
            logs = cls(np.exp(point[0]), point[1]).log_posterior(
                log_likelihoods, log_prior, lengths
            )
            # The penalty keeps classes that are never confused from driving it to zero.
            return float((point[0] ** 2 / 2 - logs[np.arange(n), labels].sum()) / n)

        most_power = 1.0 if np.ptp(lengths) else 0.0
        best = minimize(loss, np.array([0.0, most_power / 2]), bounds=[(-5, 10), (0, most_power)]).x
        return cls(float(np.exp(best[0])), float(best[1]))

    def log_posterior(self, log_likelihoods: Floats, log_prior: Floats, lengths: Ints) -> Floats:
        """An empty document has no evidence, and gets the prior."""
        coldness = (lengths > 0) / (self.base * np.maximum(lengths, 1) ** self.power)
        gaps = np.maximum(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True), -1e12)
        return np.asarray(log_softmax(gaps * coldness[:, None] + log_prior, axis=1))


def calibration_error(confidences: Floats, right: Floats) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in equal bins."""
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))
