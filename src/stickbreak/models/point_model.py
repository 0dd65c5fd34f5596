"""What the mixtures of Gaussians share. Inside, points are standardised and cut into blocks."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import sklearn  # Its parts load on first use, which spares `apply` a second.
from scipy.linalg import block_diag
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.inference.moments import outer
from stickbreak.memory import require_memory
from stickbreak.models.mixture import Mixture
from stickbreak.storage import Archive, checked

LARGEST_VALUE = 1e100
_FURTHEST = 1e30  # Standard deviations. Beyond it, a new point's squares could overflow.
_SEEDING_POINTS = 20_000


class Units(NamedTuple):
    centre: Floats  # (n_features,)
    scale: Floats  # (n_features,)
    shape: tuple[int, int]  # (n_blocks, size)

    def standardised(self, X: Floats) -> Floats:
        points = np.clip((X - self.centre) / self.scale, -_FURTHEST, _FURTHEST)
        return np.ascontiguousarray(points).reshape(-1, *self.shape)

    def means(self, standardised: Floats) -> Floats:
        return np.asarray(standardised.reshape(-1, len(self.scale)) * self.scale + self.centre)

    def covariances(self, standardised: Floats) -> Floats:
        """Return full matrices in the user's units."""
        return np.array([block_diag(*blocks) * outer(self.scale) for blocks in standardised])

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scale).sum())


class PointModel(Mixture):
    covariance_type: str
    scale: float | None
    _units: Units

    @abstractmethod
    def _learn(self, points: Floats, units: Units, hooks: Hooks, updating: bool) -> None:
        """Fit, or go on fitting. Attributes are replaced, never changed in place."""

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more points, at a cost that follows their number. The first call fits.

        Earlier points keep their assignments, which approximates a fit to all of them. The
        clusters keep their order, and new ones follow. If it fails, the model is as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._partial_fit(X, Hooks())
        return self

    def _fit(self, X: Any, hooks: Hooks) -> None:
        self._learn(*self._standardised(X), hooks, updating=False)
        validate_data(self, X, skip_check_array=True)
        if self.stop_reason_ == "interrupt":
            raise KeyboardInterrupt

    def _partial_fit(self, X: Any, hooks: Hooks) -> None:
        self._learn(self._new_data(X), self._units, hooks, updating=True)

    def _standardised(self, X: Any) -> tuple[Floats, Units]:
        X = check_array(X, dtype=np.float64, order="C")
        scale = column_scales(X, self.scale)
        units = Units(X.mean(axis=0), scale, self._blocks(X.shape[1]))
        return units.standardised(X), units

    def _blocks(self, n_features: int) -> tuple[int, int]:
        full = (
            validation.one_of("covariance_type", self.covariance_type, ("full", "diag")) == "full"
        )
        return (1, n_features) if full else (n_features, 1)

    def _new_data(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._units.standardised(validate_data(self, X, dtype=np.float64, reset=False))

    def _set_clusters(
        self, units: Units, counts: Floats, means: Floats, covariances: Floats
    ) -> None:
        self._units, self.n_features_in_ = units, len(units.scale)
        self.n_components_, self.weights_ = len(counts), counts / counts.sum()
        self.means_ = units.means(means)
        if self.covariance_type == "diag":
            self.covariances_ = covariances.reshape(self.means_.shape) * np.square(units.scale)
        else:
            self.covariances_ = covariances[:, 0] * outer(units.scale)

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        return Archive(
            manifest, arrays | {"centre": self._units.centre, "scale": self._units.scale}
        )

    def _stored_units(self, archive: Archive) -> Units:
        scale = checked(archive.arrays["scale"], np.float64, (None,))
        centre = archive.arrays["centre"].astype(float).reshape(scale.shape)
        if not (scale.min() > 0 and np.isfinite(centre).all()):
            raise ValueError("the units are out of range")
        return Units(centre, scale, self._blocks(len(scale)))


def column_scales(X: Floats, given: float | None) -> Floats:
    if np.abs(X).max() > LARGEST_VALUE:
        raise InputError(f"X holds a value beyond ±{LARGEST_VALUE:g}; rescale it.")
    if given is None:
        return np.where(np.ptp(X, axis=0) > 1 / LARGEST_VALUE, X.std(axis=0), 1)
    return np.full(X.shape[1], validation.number("scale", given, 1 / LARGEST_VALUE, LARGEST_VALUE))


def nearest_seeds(
    points: Floats, n_seeds: int, rng: np.random.Generator, n_trials: int | None = None
) -> Ints:
    """Label points by the nearest of some k-means++ seeds."""
    flat = points.reshape(len(points), -1)
    require_memory(
        80 * n_seeds * flat.shape[1] * points.shape[2],
        f"A mixture in {flat.shape[1]:,} dimensions",
        "reduce them first, or use diagonal covariances",
    )
    some = flat[rng.permutation(len(flat))[: max(_SEEDING_POINTS, n_seeds)]]
    seeds, _ = sklearn.cluster.kmeans_plusplus(
        some, n_seeds, random_state=int(rng.integers(2**31)), n_local_trials=n_trials
    )
    return np.asarray(sklearn.metrics.pairwise_distances_argmin(flat, seeds))


def draw_points(means: Floats, roots: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
    """Draw from each label's Gaussian, given the roots R of covariances RRᵀ, in blocks."""
    points = rng.standard_normal((len(labels), *means.shape[1:]))
    for k in np.unique(labels):
        points[labels == k] = means[k] + np.einsum("bij,nbj->nbi", roots[k], points[labels == k])
    return points
