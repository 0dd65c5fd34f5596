"""What a Gaussian mixture starts from: its units, its first clusters and its base measure."""

from typing import Any

import numpy as np
import sklearn  # Its parts load on first use, which spares `apply` a second.

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.units import Units, column_scales
from stickbreak.inference.dp_mixture.gaussian_components import GaussianPrior
from stickbreak.inference.moments import outer
from stickbreak.memory import require_memory

_USUAL_VARIANCE = 0.05  # Of a cluster, as a share of that of all the points.
_BLUR_RANGE = 1e-4, 0.1  # In standard deviations of the column.
_SAMPLED_POINTS = 20_000  # Among which the first centres are chosen.


def is_diagonal(covariance_type: str) -> bool:
    return validation.one_of("covariance_type", covariance_type, ("full", "diag")) == "diag"


def units_of(X: Floats, scale: float | None, covariance_type: str) -> Units:
    X = np.ascontiguousarray(X)  # Sums round differently in another layout.
    scales = column_scales(X, scale)
    return Units(X.mean(axis=0), scales, is_diagonal(covariance_type))


def nearest_centres(
    points: Floats, n_centres: int, rng: np.random.Generator, n_trials: int | None = None
) -> Ints:
    """Label points by the nearest of some centres that k-means++ picks."""
    flat = points.reshape(len(points), -1)
    require_memory(
        80 * n_centres * flat.shape[1] * points.shape[2],
        f"A mixture in {flat.shape[1]:,} dimensions",
        "reduce them first, or use diagonal covariances",
    )
    some = flat[rng.permutation(len(flat))[: max(_SAMPLED_POINTS, n_centres)]]
    centres, _ = sklearn.cluster.kmeans_plusplus(
        some, n_centres, random_state=int(rng.integers(2**31)), n_local_trials=n_trials
    )
    return np.asarray(sklearn.metrics.pairwise_distances_argmin(flat, centres))


def base_measure(
    units: Units, mean: Any, mean_precision: Any, freedom: Any, covariance: Any
) -> GaussianPrior:
    """From priors in the user's units to the base measure over standardised points."""
    n_features, size = len(units.scale), units.shape[1]
    if freedom is None:
        freedom = 2 * size + 2
    elif validation.prior("degrees_of_freedom_prior", freedom) <= size - 1:
        raise InputError(f"degrees_of_freedom_prior must be above {size - 1}.")
    mean_precision = validation.prior(
        "mean_precision_prior", _USUAL_VARIANCE if mean_precision is None else mean_precision
    )
    try:
        centre = np.broadcast_to(
            np.array(units.centre if mean is None else mean, float), n_features
        )
        np.asarray_chkfinite(centre)
    except (ValueError, TypeError):
        raise InputError(f"mean_prior must hold {n_features} finite numbers.") from None
    if covariance is None:
        scatter = np.tile(_USUAL_VARIANCE * freedom * np.eye(size), (units.shape[0], 1, 1))
    else:
        scatter = _scatter(covariance, units)
    return GaussianPrior(units.standardised(centre)[0], scatter, mean_precision, float(freedom))


def _scatter(covariance: Any, units: Units) -> Floats:
    n_features, (n_blocks, size) = len(units.scale), units.shape
    try:
        matrix = np.asarray_chkfinite(covariance, float)
        if matrix.ndim < 2:
            matrix = np.diag(np.broadcast_to(matrix, n_features))
        cells = matrix.reshape(n_features, n_features) / outer(units.scale)
        np.linalg.cholesky(cells)
        if not np.allclose(cells, cells.T):
            raise ValueError
    except (ValueError, TypeError):
        raise InputError(
            f"covariance_prior must be a positive definite matrix of order {n_features}, "
            "or its diagonal."
        ) from None
    return np.ascontiguousarray(
        np.einsum("bibj->bij", cells.reshape(n_blocks, size, n_blocks, size))
    )


def blurred(points: Floats, rng: np.random.Generator) -> Floats:
    """Undo rounding: add noise of half a step, within `_BLUR_RANGE`, to columns with ties.

    Equal values have an unbounded density, so a learned base measure would shrink onto them.
    """
    gaps = np.diff(np.sort(points, axis=0), axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    blur = np.where((gaps == 0).any(axis=0), np.clip(steps / 2, *_BLUR_RANGE), 0)
    return np.asarray(points + blur * rng.standard_normal(points.shape))
