"""Where embeddings lie and how far they spread, which every prior of theirs is relative to."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats, Singles
from stickbreak.kernels.vectors import padded
from stickbreak.memory import scratch, stretches

_SAMPLED_ROWS = 20_000
_ROUNDING = 1e-3  # Of the vectors' length. Half precision alone could spread them nearly so far.


class VectorFrame(NamedTuple):
    centre: Floats  # (width,)
    radius: float  # The root mean square distance from it.

    @classmethod
    def of(cls, vectors: Array) -> Self:
        rows = np.random.default_rng(0).permutation(len(vectors))[:_SAMPLED_ROWS]
        some = np.ma.masked_invalid(vectors[rows].astype(float))
        centre = some.mean(axis=0).filled(0)
        radius = np.sqrt(some.var(axis=0).filled(0).sum())
        return cls(centre, float(max(radius, _ROUNDING * np.linalg.norm(centre))) or 1.0)

    @classmethod
    def identity(cls, width: int) -> Self:
        return cls(np.zeros(width), 1.0)

    @classmethod
    def checked(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild it from its fields, or raise ValueError."""
        centre, radius = np.asarray_chkfinite(stored["centre"], float), float(stored["radius"])
        if centre.ndim != 1 or not (centre.size and 0 < radius < np.inf):
            raise ValueError("the frame of the vectors is malformed")
        return cls(centre, radius)

    @property
    def width(self) -> int:
        return len(self.centre)

    def __call__(self, vectors: Array) -> Singles:
        """Standardise them, and pad them with zeros for the kernels. A missing number is 0 too."""
        result = scratch((len(vectors), padded(self.width)), np.float32)
        for rows in stretches(*vectors.shape):
            standard = np.nan_to_num((vectors[rows] - self.centre) / self.radius)
            result[rows, : self.width] = standard.clip(-1e6, 1e6)  # Their squares must stay finite.
        return result

    def restore(self, standard: Array) -> Floats:
        return np.asarray(standard[:, : self.width] * self.radius + self.centre, float)
