"""What the fitted rows of each component hold in each column. Later rows can be added."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.storage import checked, checked_starts

_MOST_VALUES = 201  # With more, a tally keeps the quantiles at every half per cent.


class Tally(NamedTuple):
    values: Floats  # Rising.
    counts: Floats
    mean: float
    spread: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        values = values[~np.isnan(values)]
        distinct, counts = np.unique(values, return_counts=True)
        moments = (float(values.mean()), float(values.std())) if len(values) else (0.0, 0.0)
        return cls(distinct, counts.astype(float), *moments).compressed()

    @property
    def n(self) -> float:
        return float(self.counts.sum())

    def quantiles(self, levels: Floats | list[float]) -> Floats:
        """Values that rows have, or the mean of two where a level falls between them."""
        if not self.n:
            return np.full(len(levels), np.nan)
        below, levels = self.counts.cumsum()[:-1] / self.n, np.asarray(levels)
        low, high = (self.values[below.searchsorted(levels + nudge)] for nudge in (-1e-12, 1e-12))
        return np.asarray((low + high) / 2)

    def between(self, edges: Floats) -> Floats:
        """The counts up to each edge, and beyond the last."""
        counts = np.bincount(edges.searchsorted(self.values), self.counts, len(edges) + 1)
        return counts.astype(float)

    def plus(self, other: Self) -> Self:
        if not (self.n and other.n):
            return self if self.n else other
        values, places = np.unique(np.r_[self.values, other.values], return_inverse=True)
        sizes, means = np.array([self.n, other.n]), np.array([self.mean, other.mean])
        mean = float(np.average(means, weights=sizes))
        squares = np.square([self.spread, other.spread]) + np.square(means - mean)
        counts = np.bincount(places, np.r_[self.counts, other.counts]).astype(float)
        spread = float(np.sqrt(np.average(squares, weights=sizes)))
        return type(self)(values, counts, mean, spread).compressed()

    def compressed(self) -> Self:
        if len(self.values) <= _MOST_VALUES:
            return self
        weights = np.r_[0.5, np.ones(_MOST_VALUES - 2), 0.5]
        quantiles = self.quantiles(np.linspace(0, 1, _MOST_VALUES))
        values, places = np.unique(quantiles, return_inverse=True)
        counts = np.bincount(places, weights) * (self.n / weights.sum())
        return self._replace(values=values, counts=counts)


class Tallies(NamedTuple):
    rows: Ints  # (n_components,)
    whole: list[Tally]  # By column.
    parts: list[list[Tally]]  # By component, and then by column.

    @classmethod
    def of(cls, values: Floats, labels: Array, n_components: int) -> Self:
        parts = [list(map(Tally.of, values[labels == id].T)) for id in range(n_components)]
        return cls(
            np.bincount(labels, minlength=n_components), list(map(Tally.of, values.T)), parts
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_columns: int) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        rows = checked(arrays["rows"], np.int64, (None,))
        counts = checked(arrays["counts"], np.float64, (None,))
        values = np.asarray_chkfinite(arrays["values"], float).reshape(counts.shape)
        cuts = checked_starts(arrays["starts"], len(counts))[1:-1]
        moments = np.asarray_chkfinite(arrays["moments"], float)
        means, spreads = moments.reshape((len(rows) + 1) * n_columns, 2).T.tolist()
        fields = zip(np.split(values, cuts), np.split(counts, cuts), means, spreads, strict=True)
        flat = [Tally(*each) for each in fields]
        whole, *parts = (
            flat[start : start + n_columns] for start in range(0, len(flat), n_columns)
        )
        return cls(rows, whole, parts)

    def to_arrays(self) -> dict[str, Array]:
        flat = [tally for part in (self.whole, *self.parts) for tally in part]
        return {
            "rows": self.rows,
            "starts": np.cumsum([0, *(len(tally.values) for tally in flat)]),
            "values": np.concatenate([tally.values for tally in flat]),
            "counts": np.concatenate([tally.counts for tally in flat]),
            "moments": np.array([(tally.mean, tally.spread) for tally in flat]),
        }

    def plus(self, earlier: Self) -> Self:
        """Earlier rows may have had fewer components."""
        n = len(earlier.rows)
        pairs = zip([self.whole, *self.parts], [earlier.whole, *earlier.parts], strict=False)
        whole, *parts = (list(map(Tally.plus, now, then)) for now, then in pairs)
        rows = self.rows + np.pad(earlier.rows, (0, len(self.rows) - n))
        return type(self)(rows, whole, parts + self.parts[n:])
