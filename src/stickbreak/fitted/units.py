"""From the user's columns to the standardised points, in blocks, that Gaussian mixtures work on."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.inference.moments import outer
from stickbreak.storage import checked

LARGEST_VALUE = 1e100
_FURTHEST = 1e30  # Standard deviations. Beyond it, a new point's squares could overflow.


class Units(NamedTuple):
    centre: Floats  # (n_features,)
    scale: Floats  # (n_features,)
    diagonal: bool  # Whether each column is a block of the covariance on its own.

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], diagonal: bool) -> Self:
        scale = checked(arrays["scale"], np.float64, (None,))
        centre = arrays["centre"].astype(float).reshape(scale.shape)
        if not (scale.min() > 0 and np.isfinite(centre).all()):
            raise ValueError("the units are out of range")
        return cls(centre, scale, diagonal)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of blocks, and their size."""
        return (len(self.scale), 1) if self.diagonal else (1, len(self.scale))

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scale).sum())

    def standardised(self, X: Floats) -> Floats:
        points = np.clip((X - self.centre) / self.scale, -_FURTHEST, _FURTHEST)
        return np.ascontiguousarray(points).reshape(-1, *self.shape)

    def means(self, standardised: Floats) -> Floats:
        return np.asarray(standardised.reshape(-1, len(self.scale)) * self.scale + self.centre)

    def covariances(self, standardised: Floats) -> Floats:
        if self.diagonal:
            return standardised.reshape(-1, len(self.scale)) * np.square(self.scale)
        return self.full_covariances(standardised)

    def full_covariances(self, standardised: Floats) -> Floats:
        return np.array([block_diag(*blocks) * outer(self.scale) for blocks in standardised])


def column_scales(X: Floats, given: float | None) -> Floats:
    if np.abs(X).max() > LARGEST_VALUE:
        raise InputError(f"X holds a value beyond ±{LARGEST_VALUE:g}; rescale it.")
    if given is None:
        return np.where(np.ptp(X, axis=0) > 1 / LARGEST_VALUE, X.std(axis=0), 1)
    return np.full(X.shape[1], validation.number("scale", given, 1 / LARGEST_VALUE, LARGEST_VALUE))
