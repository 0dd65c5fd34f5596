"""From what users give, in their own units, to the base measure over standardised points."""

from typing import Any

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.inference.dp_mixture.gaussian_components import BaseMeasure
from stickbreak.inference.moments import outer
from stickbreak.models.point_model import Units

_USUAL_VARIANCE = 0.05  # Of a cluster, as a share of that of all the points.
_BLUR_RANGE = 1e-4, 0.1  # In standard deviations of the column.


def base_measure(
    units: Units, mean: Any, mean_precision: Any, freedom: Any, covariance: Any
) -> BaseMeasure:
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
    return BaseMeasure(units.standardised(centre)[0], scatter, mean_precision, float(freedom))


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
    """Undo rounding: add noise of half a step to each column that has ties.

    Equal values have an unbounded density, so a learned base measure would shrink onto them.
    """
    gaps = np.diff(np.sort(points, axis=0), axis=0)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    blur = np.where((gaps == 0).any(axis=0), np.clip(steps / 2, *_BLUR_RANGE), 0)
    return np.asarray(points + blur * rng.standard_normal(points.shape))
