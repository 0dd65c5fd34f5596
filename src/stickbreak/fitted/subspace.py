"""The directions in which a mixture is fitted, when the rows do not support all of them."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats
from stickbreak.fitted.projection import Projection, coordinates, times

WIDE = 40  # A covariance has d²/2 entries, so past some width few clusters have the rows for one.

_ROWS_A_DIMENSION = 8
_NULL = 1e-8  # A share of a column's variance that only the arithmetic leaves unexplained.
_NULL_VARIANCE = 0.01  # Given to such a direction: the same in every model, so that they compare.


class Subspace(NamedTuple):
    """Centred rows are their coordinates times the loadings, plus noise that all clusters share."""

    axes: Floats  # (n_dimensions, n_columns) from a row to its coordinates
    loadings: Floats  # (n_dimensions, n_columns) and back
    noise: Floats  # () the variance in each direction that is left out

    @classmethod
    def of_independent_columns(cls, rows: Floats) -> Self | None:
        """Leave out constants and sums of earlier columns; None if there are none."""
        products, kept = rows.T @ rows, []
        left = products.copy()
        for column in range(len(left)):
            if left[column, column] > _NULL * products[column, column] > _NULL**3:
                kept.append(column)
                left -= np.outer(left[column], left[column] / left[column, column])
        if len(kept) in (0, len(left), len(rows) - 1):  # In the last case, rows are lacking.
            return None
        loadings = np.linalg.solve(products[np.ix_(kept, kept)], products[kept])
        return cls(
            np.eye(len(left))[kept], np.asarray(loadings.round(9), float), np.array(_NULL_VARIANCE)
        )

    @classmethod
    def above_noise(cls, rows: Floats) -> Self:
        """Keep the principal components that noise would not give (Marchenko and Pastur 1967)."""
        n, d = rows.shape
        most = int(np.clip(n // _ROWS_A_DIMENSION, 2, WIDE))
        filled = np.nan_to_num(rows)
        axes = Projection.principal(filled, most, np.ones(d)).axes
        variances, total = np.square(filled @ axes.T).mean(axis=0), np.square(filled).sum() / n
        rank = 0
        for _ in variances:
            noise = (total - variances[:rank].sum()) / (d - rank)
            rank = max(rank, int((variances > noise * (1 + np.sqrt(d / n)) ** 2).sum()))
        rank = min(max(rank, 2), len(axes))
        noise = (total - variances[:rank].sum()) / (d - rank) * n / max(n - rank - 1, 1)
        spread = float(np.float32(np.sqrt(variances[:rank].mean()))) or 1
        noise = np.float32(noise if noise > _NULL else _NULL_VARIANCE)
        return cls(axes[:rank] / spread, axes[:rank] * spread, np.array(noise, float))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_columns: int) -> Self:
        axes, loadings, noise = (np.asarray_chkfinite(arrays[name], float) for name in cls._fields)
        axes = axes.reshape(-1, n_columns)
        if not (noise > 0 and len(axes) and np.linalg.det(axes @ axes.T) > 0):
            raise ValueError("the subspace is malformed")
        return cls(axes, loadings.reshape(axes.shape), noise.reshape(()))

    def coordinates(self, rows: Floats) -> Floats:
        return coordinates(rows, self.axes, self.loadings)

    def log_remainders(self, rows: Floats, left_out: bool = False) -> Floats:
        """What a row's log density adds to that of its coordinates.

        With `left_out` these are the fitted rows, each scored as if it had not moved the axes.
        """
        places = self.coordinates(rows)
        squares = np.nansum(np.square(rows - times(places, self.loadings)), axis=1)
        if left_out:
            leverages = np.square(np.linalg.qr(places)[0]).sum(axis=1) + 1 / len(rows)
            squares /= np.square(np.maximum(1 - leverages, 0.1))
        n_left = np.maximum(np.isfinite(rows).sum(axis=1) - len(self.axes), 0)
        stretch = np.linalg.slogdet(self.axes @ self.axes.T)[1]
        logs = stretch - squares / self.noise - n_left * np.log(2 * np.pi * self.noise)
        return np.asarray(logs / 2)

    def remainder_covariance(self) -> Floats:
        """Of what the coordinates leave out. A dependent column leaves nothing."""
        left = np.eye(self.axes.shape[1]) - self.axes.T @ self.loadings
        return np.asarray(left.T @ left * self.noise * (self.noise != _NULL_VARIANCE))

    def draw_remainders(self, n: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((n, self.axes.shape[1])) * np.sqrt(self.noise)
        return np.asarray(
            (noise - times(self.coordinates(noise), self.loadings)) * (self.noise != _NULL_VARIANCE)
        )
