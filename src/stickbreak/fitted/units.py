"""From the user's columns to the standardised points, in blocks, that Gaussian mixtures work on."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.fitted.subspace import Subspace
from stickbreak.inference.moments import outer
from stickbreak.storage import checked, nested, within
from stickbreak.table.columns import LARGEST_VALUE
from stickbreak.table.scales import FURTHEST


class Units(NamedTuple):
    centre: Floats  # (n_features,)
    scale: Floats  # (n_features,)
    diagonal: bool  # Whether each column is a block of the covariance on its own.
    subspace: Subspace | None = None  # Of the scaled columns, if the points are only in that.

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], diagonal: bool) -> Self:
        scale = checked(arrays["scale"], np.float64, (None,))
        centre = arrays["centre"].astype(float).reshape(scale.shape)
        if not (scale.min() > 0 and np.isfinite(centre).all()):
            raise ValueError("the units are out of range")
        parts = within("subspace", arrays)
        return cls(
            centre, scale, diagonal, Subspace.from_arrays(parts, len(scale)) if parts else None
        )

    def to_arrays(self) -> dict[str, Array]:
        subspace = nested("subspace", self.subspace._asdict() if self.subspace else {})
        return {"centre": self.centre, "scale": self.scale, **subspace}

    @property
    def shape(self) -> tuple[int, int]:
        """The number of blocks, and their size."""
        n = len(self.subspace.axes if self.subspace else self.scale)
        return (n, 1) if self.diagonal else (1, n)

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scale).sum())

    def scaled(self, X: Floats) -> Floats:
        return np.asarray(np.clip((X - self.centre) / self.scale, -FURTHEST, FURTHEST))

    def standardised(self, X: Floats) -> Floats:
        points = self.scaled(np.atleast_2d(X))
        points = self.subspace.coordinates(points) if self.subspace else points
        return np.ascontiguousarray(points).reshape(len(points), *self.shape)

    def log_remainders(self, X: Floats, left_out: bool = False) -> Floats:
        """What each row's log density adds to that of its standardised point."""
        outside = self.subspace.log_remainders(self.scaled(X), left_out) if self.subspace else 0
        return np.zeros(len(X)) + outside - self.log_volume

    def means(self, standardised: Floats) -> Floats:
        points = standardised.reshape(-1, math.prod(self.shape))
        points = points @ self.subspace.loadings if self.subspace else points
        return np.asarray(points * self.scale + self.centre)

    def draw(self, standardised: Floats, rng: np.random.Generator) -> Floats:
        """Rows that have these standardised points."""
        outside = self.subspace.draw_remainders(len(standardised), rng) if self.subspace else 0
        return np.asarray(self.means(standardised) + outside * self.scale)

    def covariances(self, standardised: Floats) -> Floats:
        if self.diagonal:
            return standardised.reshape(-1, len(self.scale)) * np.square(self.scale)
        return self.full_covariances(standardised)

    def full_covariances(self, standardised: Floats) -> Floats:
        matrices = np.array([block_diag(*blocks) for blocks in standardised])
        if subspace := self.subspace:
            matrices = subspace.loadings.T @ matrices @ subspace.loadings
            matrices += subspace.remainder_covariance()
        return np.asarray(matrices * outer(self.scale))


def column_scales(X: Floats, given: float | None) -> Floats:
    if np.abs(X).max() > LARGEST_VALUE:
        raise InputError(f"X holds a value beyond ±{LARGEST_VALUE:g}; rescale it.")
    if given is None:
        return np.where(np.ptp(X, axis=0) > 1 / LARGEST_VALUE, X.std(axis=0), 1)
    return np.full(X.shape[1], validation.number("scale", given, 1 / LARGEST_VALUE, LARGEST_VALUE))
