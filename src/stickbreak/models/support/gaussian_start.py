"""What a Gaussian mixture starts from: its units and its base measure."""

from typing import Any

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.fitted.subspace import WIDE, Subspace
from stickbreak.fitted.units import Units, column_scales
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.moments import outer
from stickbreak.table.repeats import FEW_DISTINCT

_USUAL_VARIANCE = 0.05  # Of a cluster, as a share of that of all the points.
_LEAST_BLUR, _SLIGHT_BLUR = 1e-4, 0.1  # In standard deviations of the column.


def is_diagonal(covariance_type: str) -> bool:
    return validation.one_of("covariance_type", covariance_type, ("full", "diag")) == "diag"


def units_of(X: Floats, scale: float | None, covariance_type: str) -> Units:
    X = np.ascontiguousarray(X)  # Sums round differently in another layout.
    scales = column_scales(X, scale)
    return Units(X.mean(axis=0), scales, is_diagonal(covariance_type))


def with_subspace(units: Units, X: Floats) -> Units:
    """Leave out what a full covariance cannot learn from these rows."""
    if units.diagonal:
        return units
    (n, d), rows = X.shape, units.scaled(X)
    if d > WIDE and n < d * d:
        return units._replace(subspace=Subspace.above_noise(rows))
    return units._replace(subspace=Subspace.of_independent_columns(rows))


def usual_base_measure(shape: tuple[int, int]) -> GaussianPrior:
    """For standardised points."""
    freedom = 2.0 * shape[1] + 2
    scatter = np.tile(_USUAL_VARIANCE * freedom * np.eye(shape[1]), (shape[0], 1, 1))
    return GaussianPrior(np.zeros(shape), scatter, _USUAL_VARIANCE, freedom)


def base_measure(
    units: Units, mean: Any, mean_precision: Any, freedom: Any, covariance: Any
) -> GaussianPrior:
    """From priors in the user's units to the base measure over standardised points."""
    n_features, size, usual = len(units.scale), units.shape[1], usual_base_measure(units.shape)
    if freedom is None:
        freedom = usual.degrees_of_freedom
    elif validation.prior("degrees_of_freedom_prior", freedom) <= size - 1:
        raise InputError(f"degrees_of_freedom_prior must be above {size - 1}.")
    mean_precision = validation.prior(
        "mean_precision_prior", usual.mean_precision if mean_precision is None else mean_precision
    )
    try:
        centre = np.broadcast_to(
            np.array(units.centre if mean is None else mean, float), n_features
        )
        np.asarray_chkfinite(centre)
    except (ValueError, TypeError):
        raise InputError(f"mean_prior must hold {n_features} finite numbers.") from None
    if covariance is None:
        scatter = usual.scatter * (freedom / usual.degrees_of_freedom)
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


def blurred(X: Floats, units: Units, rng: np.random.Generator) -> Floats:
    """Undo rounding: add noise of half a step to columns with ties.

    Equal values have an unbounded density, so a learned base measure would shrink onto them. A
    constant has no step, and nor has a handful of distinct points: those get slight noise.
    """
    gaps = np.diff(np.sort(X, axis=0), axis=0) / units.scale
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    is_handful = (gaps > 0).sum(axis=0).max() < FEW_DISTINCT > len(np.unique(X, axis=0))
    most = np.where(np.isinf(steps) | is_handful, _SLIGHT_BLUR, np.inf)
    blur = np.where((gaps == 0).any(axis=0), np.clip(steps / 2, _LEAST_BLUR, most), 0)
    noise = rng.spawn(1)[0].standard_normal(X.shape)  # X itself may have come from the same seed.
    return np.asarray(X + blur * units.scale * noise)
