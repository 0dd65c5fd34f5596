"""Averages of random draws with their errors, and a small Gibbs sampler to try them on."""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.probability import arguments
from stickbreak.validation import RandomState


class Estimate(NamedTuple):
    """A mean and its standard error, each with the shape of one draw."""

    mean: float | Floats
    error: float | Floats


def monte_carlo_mean(
    draws: ArrayLike, *, correlated: bool, burn_in: int = 0, n_batches: int | None = None
) -> Estimate:
    """Average n draws along the first axis, after dropping the first `burn_in`.

    A Markov chain's draws are `correlated`. Their error comes from the means of consecutive
    batches, √n of them by default, and is too small unless a batch outlasts the chain's memory.
    """
    values = np.atleast_1d(arguments.finite("draws", draws))
    values = values[validation.whole_number("burn_in", burn_in, least=0) :]
    if (n := len(values)) < 2:
        raise InputError(f"An error needs 2 or more draws after the burn-in, not {n}; draw more.")
    if n_batches is None:
        n_batches = max(2, isqrt(n)) if correlated else n
    elif not correlated:
        raise InputError("n_batches is for correlated draws; drop it, or pass correlated=True.")
    n_batches = validation.whole_number("n_batches", n_batches, least=2, most=n)
    length = n // n_batches
    batches = values[n % n_batches :].reshape(n_batches, length, *values.shape[1:]).mean(axis=1)
    return Estimate(values.mean(axis=0), batches.std(axis=0, ddof=1) * np.sqrt(length / n))


def gibbs_gaussian(
    mean: ArrayLike,
    covariance: ArrayLike,
    n_sweeps: int,
    start: ArrayLike | None = None,
    random_state: RandomState = None,
) -> Floats:
    """Sample N(mean, covariance) by redrawing each coordinate in turn, given all the others.

    Returns the point after each sweep, shape (n_sweeps, d). `start` is the mean by default.
    """
    centre = arguments.vector("mean", mean)
    d = len(centre)
    precision = np.linalg.inv(arguments.covariance("covariance", covariance, d))
    n_sweeps = arguments.n_draws("n_sweeps", n_sweeps, width=d)
    offset = np.zeros(d) if start is None else arguments.vector("start", start, d) - centre
    slopes = np.eye(d) - precision / precision.diagonal()[:, None]  # Of each on the others.
    noises = validation.generator(random_state).normal(
        0, precision.diagonal() ** -0.5, (n_sweeps, d)
    )
    points = np.empty((n_sweeps, d))
    for sweep, noise in enumerate(noises):
        for i in range(d):
            offset[i] = slopes[i] @ offset + noise[i]
        points[sweep] = centre + offset
    return points
