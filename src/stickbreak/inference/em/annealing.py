"""The E-step of a mixture of documents, and the annealing that starts one.

A long document is so much likelier under one cluster than another that EM never moves it from
where it first fell. Raising its likelihood to a small power keeps it free while the clusters form.
"""

import numpy as np

from stickbreak.arrays import Floats

ANNEALING_STEPS = 40
_FIRST_LENGTH = 3  # At first a document weighs as much as this many words.
_JITTER = 0.02  # Nats. It lets clusters that have become equal part again.
_LEAST_LOG_RATIO = -40  # A smaller responsibility is lost in rounding, and is stored as 0.


def power(step: int, mean_length: float) -> float:
    """Rise geometrically, to reach 1 at the last step of annealing."""
    return float(min(_FIRST_LENGTH / mean_length, 1) ** max(1 - step / ANNEALING_STEPS, 0))


def jitter(seed: int, step: int, shape: tuple[int, ...]) -> Floats:
    return _JITTER * np.random.default_rng([seed, step]).random(shape)


def random_start(seed: int, n_docs: int, n_clusters: int) -> Floats:
    return np.random.default_rng(seed).dirichlet(np.ones(n_clusters), n_docs)


def log_weights(sizes: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(sizes / sizes.sum()))


def posterior(log_joint: Floats) -> tuple[Floats, Floats]:
    """Return each row as probabilities, and the logarithm of its total."""
    peaks = log_joint.max(axis=1, keepdims=True)
    ratios = log_joint - peaks
    weights = np.exp(ratios.clip(min=_LEAST_LOG_RATIO)) * (ratios > _LEAST_LOG_RATIO)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, (peaks + np.log(totals)).ravel()
