"""Where embeddings lie and how far they spread, which every prior of theirs is relative to."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats, Singles, squared_lengths
from stickbreak.kernels.vectors import padded
from stickbreak.memory import scratch, stretches

WIDE = 16  # From this width on, vectors are taken for an encoder's, and not for coordinates.

_SAMPLED_ROWS = 4000
_ROUNDING = 1e-3  # Of the vectors' length. Half precision alone could spread them nearly so far.
_FARTHEST = 6  # Radii. One wild vector must not set the scale, or the variance.


class VectorFrame(NamedTuple):
    centre: Floats  # (width,)
    radius: float  # The root mean square distance from it.
    by_direction: bool  # Whether each vector is first given the length 1, as cosines would.

    @classmethod
    def of(cls, vectors: Array) -> Self:
        rows = np.random.default_rng(0).permutation(len(vectors))[:_SAMPLED_ROWS]
        some, by_direction = vectors[rows].astype(float), vectors.shape[1] >= WIDE
        some = np.ma.masked_invalid(_directions(some) if by_direction else some)
        distances = np.sqrt(np.square(some - some.mean(axis=0)).sum(axis=1))
        if usual := np.median(distances.compressed()):
            some = some[distances.filled(np.inf) <= _FARTHEST * usual]
        centre, radius = some.mean(axis=0).filled(0), np.sqrt(some.var(axis=0).filled(0).sum())
        radius = float(max(radius, _ROUNDING * np.linalg.norm(centre))) or 1.0
        return cls(centre, radius, by_direction)

    @classmethod
    def identity(cls, width: int) -> Self:
        return cls(np.zeros(width), 1.0, by_direction=False)

    @classmethod
    def checked(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild it from its fields, or raise ValueError."""
        centre, radius = np.asarray_chkfinite(stored["centre"], float), float(stored["radius"])
        if centre.ndim != 1 or not (centre.size and 0 < radius < np.inf):
            raise ValueError("the frame of the vectors is malformed")
        return cls(centre, radius, bool(stored["by_direction"]))

    @property
    def width(self) -> int:
        return len(self.centre)

    def __call__(self, vectors: Array) -> Singles:
        """Standardise them, and pad them with zeros for the kernels. A missing number is 0 too."""
        result = scratch((len(vectors), padded(self.width)), np.float32)
        for rows in stretches(*vectors.shape):
            some = np.ascontiguousarray(vectors[rows], float)
            some = _directions(some) if self.by_direction else some
            some = some - self.centre
            some[np.isnan(some)] = 0
            result[rows, : self.width] = some / np.maximum(_lengths(some) / _FARTHEST, self.radius)
        return result

    def restore(self, standard: Array) -> Floats:
        return np.asarray(standard[:, : self.width] * self.radius + self.centre, float)


def _directions(vectors: Floats) -> Floats:
    """A missing number is taken to be as large as the vector's others."""
    lengths = _lengths(vectors)
    if len(gapped := np.flatnonzero(np.isnan(lengths))):
        squares = np.ma.masked_invalid(vectors[gapped] ** 2).mean(axis=1).filled(0)
        lengths[gapped, 0] = np.sqrt(squares * vectors.shape[1])
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(squared_lengths(vectors))[:, None]
