"""Smoothing rows of counts, which may be fractional, into probabilities."""

from typing import Literal, TypeAlias

import numpy as np

from stickbreak.arrays import Array, Floats
from stickbreak.kernels.smoothing import presence, shrink, witten_bell_mass

Method: TypeAlias = Literal["dirichlet", "interpolated", "witten-bell"]


def smooth_rows(counts: Array, method: Method, background: Floats, strength: float) -> Floats:
    """Turn counts of shape (n_rows, n_outcomes) into rows that sum to 1.

    `background`, of shape (n_outcomes,), is a distribution, and is what an empty row gets.
    `strength` is its positive weight: a number of pseudo-counts for "dirichlet", and a share of
    at most 1 for "interpolated". "witten-bell" ignores it, and uses each row's number of types.
    """
    counts = np.asarray(counts, np.float64)
    totals = counts.sum(axis=1, keepdims=True)
    if method == "dirichlet":
        return np.asarray(shrink(counts, totals, background, strength))
    if method == "witten-bell":
        n_types = presence(counts).sum(axis=1, keepdims=True)
        return np.asarray(shrink(counts, totals, background, witten_bell_mass(n_types)))
    frequencies = shrink(counts, totals, background, totals == 0)
    return np.asarray((1 - strength) * frequencies + strength * background)
