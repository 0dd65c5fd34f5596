"""Smoothing counts, which may be fractional, into probabilities: for N-grams and for topics."""

from typing import Literal, TypeAlias

import numpy as np

from stickbreak.arrays import Array, Floats

Method: TypeAlias = Literal["dirichlet", "interpolated", "witten-bell"]


def shrink(counts: Array, totals: Array, background: Array | float, mass: Array | float) -> Floats:
    """Estimate probabilities as if `mass` more events had been seen, spread like `background`."""
    return np.asarray((counts + mass * background) / (totals + mass))


def presence(counts: Array) -> Floats:
    """How far each outcome counts as seen. It is continuous, so a trace of a count is no type."""
    return np.asarray(np.minimum(counts, 1.0))


def witten_bell_mass(n_types: Array) -> Floats:
    """The mass for `shrink`, given the summed `presence` of a context's outcomes."""
    return np.asarray(np.maximum(n_types, 1.0))


def smooth_rows(counts: Array, method: Method, background: Floats, strength: float) -> Floats:
    """Turn counts of shape (n_rows, n_outcomes) into rows that sum to 1.

    `background`, of shape (n_outcomes,), is a distribution, and is what an empty row gets.
    `strength` is its positive weight: a number of pseudo-counts for "dirichlet", and a share of
    at most 1 for "interpolated". "witten-bell" ignores it, and uses each row's number of types.
    """
    counts = np.asarray(counts, np.float64)
    totals = counts.sum(axis=1, keepdims=True)
    if method == "dirichlet":
        return shrink(counts, totals, background, strength)
    if method == "witten-bell":
        n_types = presence(counts).sum(axis=1, keepdims=True)
        return shrink(counts, totals, background, witten_bell_mass(n_types))
    frequencies = shrink(counts, totals, background, totals == 0)
    return np.asarray((1 - strength) * frequencies + strength * background)
