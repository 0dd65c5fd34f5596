"""Principal components: for modelling wide data in fewer dimensions, and for drawing it in two."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats

_SAMPLED_ROWS = 20_000
_FILLING_STEPS = 10


class Projection(NamedTuple):
    centre: Floats  # (n_columns,)
    scale: Floats  # (n_columns,)
    axes: Floats  # (n_dimensions, n_columns), orthonormal
    residual: Floats  # (n_columns,) the scaled variance that the axes leave out

    @classmethod
    def principal(cls, values: Floats, n_dimensions: int, scale: Floats) -> Self:
        values = values[np.random.default_rng(0).permutation(len(values))[:_SAMPLED_ROWS]]
        centre = values.mean(axis=0)
        scaled = (values - centre) / scale
        axes = np.linalg.svd(scaled, full_matrices=False)[2][:n_dimensions]
        axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        # Rounded, because the last bits depend on the number of threads.
        axes = axes.round(9)
        residual = np.square(scaled - scaled @ axes.T @ axes).mean(axis=0)
        return cls(centre, scale, axes, residual.astype(np.float32).astype(float))

    @classmethod
    def identity(cls, n_columns: int) -> Self:
        return cls(np.zeros(n_columns), np.ones(n_columns), np.eye(n_columns), np.zeros(n_columns))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_columns: int) -> Self:
        shapes = [(n_columns,), (n_columns,), (-1, n_columns), (n_columns,)]
        parts = (np.asarray_chkfinite(arrays[name], float) for name in cls._fields)
        projection = cls(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))
        if projection.scale.min() <= 0 or projection.residual.min() < 0:
            raise ValueError("a scale is out of range")
        return projection

    def __call__(self, values: Floats) -> Floats:
        return coordinates((values - self.centre) / self.scale, self.axes, self.axes)

    def restore(self, points: Floats) -> Floats:
        return np.asarray(points @ self.axes * self.scale + self.centre)

    def restore_spreads(self, covariances: Floats) -> Floats:
        """Each column's standard deviation, given covariances of shape (n, n_dims, n_dims)."""
        variances = ((covariances @ self.axes) * self.axes).sum(axis=1)
        return np.asarray(np.sqrt(variances.clip(0) + self.residual) * self.scale)

    def kept_variance(self, values: Floats) -> float:
        total = (values / self.scale).var(axis=0).sum()
        return float(max(1 - self.residual.sum() / total, 0)) if total else 1.0


def coordinates(rows: Floats, axes: Floats, loadings: Floats) -> Floats:
    """Project centred rows, with each missing value where the row's others put it."""
    missing = np.isnan(rows)
    filled = np.where(missing, 0, rows)
    for _ in range(_FILLING_STEPS if missing.any() else 0):
        filled = np.where(missing, times(times(filled, axes.T), loadings), rows)
    return times(filled, axes.T)


def times(rows: Floats, matrix: Floats) -> Floats:
    # Not by BLAS, whose result for a row depends on the rows around it.
    return np.asarray(np.einsum("ni,ij->nj", rows, matrix))
