"""Novelty: the share of the fitted items that a model explains better than a given one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Floats, Ints

_LEVELS = np.linspace(0, 1, 201)
MOST_ROWS, _MOST_TOKENS = 2000, 300_000


@dataclass(frozen=True)
class NoveltyScale:
    """Quantiles of the fitted items' surprise, each scored as if it had been left out of the fit.

    So a new item from the same source is about equally likely to get any novelty from 0 to 1.
    """

    quantiles: Floats
    n_items: int

    @classmethod
    def of(cls, surprises: Floats, n_items: int) -> Self:
        return cls(np.quantile(surprises, _LEVELS), n_items)

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """Rebuild what `to_array` returned, or raise ValueError."""
        array = array.astype(float).reshape(len(_LEVELS) + 1)
        if not np.isfinite(array).all() or array[-1] < 1:
            raise ValueError("the scale of novelty is malformed")
        return cls(np.sort(array[:-1]), int(array[-1]))

    def to_array(self) -> Floats:
        return np.append(self.quantiles, self.n_items)

    def __call__(self, surprises: Floats) -> Floats:
        # Among equal quantiles interpolation takes the last; from both ends, ties get the middle.
        rising = np.interp(surprises, self.quantiles, _LEVELS)
        falling = np.interp(-surprises, -self.quantiles[::-1], _LEVELS[::-1])
        return np.asarray((rising + falling) / 2)

    def pooled(self, other: Self) -> Self:
        """The scale of both sets of items together."""
        values, n_items = np.r_[self.quantiles, other.quantiles], self.n_items + other.n_items
        weights = np.repeat([self.n_items, other.n_items], len(_LEVELS))
        return type(self)(
            np.quantile(values, _LEVELS, weights=weights, method="inverted_cdf"), n_items
        )


def reference_rows(lengths: Array, most: int = MOST_ROWS) -> Ints:
    """Pick enough of the rows that have any length to set a scale."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(lengths))[:most]
    return np.sort(rows[: max(np.searchsorted(lengths[rows].cumsum(), _MOST_TOKENS), 100)])
