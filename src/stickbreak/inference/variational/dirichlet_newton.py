"""Fitting a Dirichlet prior to variational posteriors, by Newton's method in linear time."""

import numpy as np
from scipy.special import digamma, gammaln, polygamma

from stickbreak.arrays import Floats
from stickbreak.inference.topics.polya import LEARNED_RANGE

_MAX_STEPS = _MAX_HALVINGS = 30
_SETTLED = 1e-8


def mean_log_shares(posteriors: Floats) -> Floats:
    """All that the prior needs of Dirichlet posteriors, of shape (n_docs, n_topics)."""
    return np.asarray(digamma(posteriors).mean(axis=0) - digamma(posteriors.sum(axis=1)).mean())


def newton_step(prior: Floats, log_shares: Floats, rate: float = 1.0) -> Floats:
    """Go `rate` of a Newton step, halved until the prior is positive and the bound is no lower."""
    if len(prior) == 1:  # The bound does not depend on it.
        return prior

    def objective(candidate: Floats) -> float:
        return float(gammaln(candidate.sum()) - (gammaln(candidate) - candidate * log_shares).sum())

    gradient = digamma(prior.sum()) - digamma(prior) + log_shares
    diagonal, constant = -polygamma(1, prior), polygamma(1, prior.sum())
    shift = (gradient / diagonal).sum() / (1 / constant + (1 / diagonal).sum())
    step = rate * (gradient - shift) / diagonal
    for _ in range(_MAX_HALVINGS):
        candidate = np.clip(prior - step, *LEARNED_RANGE)
        if (step < prior).all() and objective(candidate) >= objective(prior):
            return np.asarray(candidate)
        step /= 2
    return prior


def maximise(prior: Floats, log_shares: Floats) -> Floats:
    for _ in range(_MAX_STEPS):
        before, prior = prior, newton_step(prior, log_shares)
        if np.allclose(prior, before, rtol=_SETTLED, atol=0):
            break
    return prior
