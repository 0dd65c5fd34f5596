"""Choosing the structure of the covariances for a partition, by approximate marginal likelihood.

The base measure decides it. Its scatter is the shape that the clusters' covariances lie about:
spherical or diagonal, plus any number of common factors up to a full matrix. Its degrees of
freedom say how closely, from hardly at all to one covariance for all.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Floats
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.moments import Moments, outer

_LIKENESS = 2, 4, 8, 16, 64  # The degrees of freedom that are tried, for each dimension and one.
_SCORING_STEPS = 3
_LEAST_VARIANCE = 1e-10  # Of standardised points, and of their correlations in any direction.
_LEAST_OF_ONE_UNIT = 0.2  # Of the mean variance, or a pixel that seldom changes would decide all.
# Above the range, clusters would be drawn so close together that a partition meant nothing.
_MEAN_PRECISIONS = 1e-8, 1.0


class Structured(NamedTuple):
    base: GaussianPrior
    cost: float  # What the marginal likelihood would lose if the shape were integrated out.


def choose_structure(
    moments: Moments, present: GaussianPrior, freedom: float | None, one_unit: bool
) -> Structured:
    """Keep the `freedom` if it is given. Every group of `moments` must have a point."""
    size = moments.means.shape[-1]
    if not moments.means.size or moments.counts.max() < 2:
        return Structured(present, 0.0)
    freedoms = [freedom] if freedom else [n * (size + 1.0) for n in _LIKENESS]

    @cache
    def candidate(place: int) -> tuple[float, Structured]:
        found = _with_freedom(moments, freedoms[place], one_unit)
        return found.base.log_marginal(moments) - found.cost, found

    place = int(np.abs(np.array(freedoms) - present.degrees_of_freedom).argmin())
    while True:  # Uphill, from the present degrees of freedom.
        beside = [each for each in (place, place - 1, place + 1) if 0 <= each < len(freedoms)]
        if (best := max(beside, key=lambda each: candidate(each)[0])) == place:
            return candidate(place)[1]
        place = best


def _with_freedom(moments: Moments, freedom: float, one_unit: bool) -> Structured:
    residual_counts = np.maximum(moments.counts - 1, 0)
    n_effective = float((freedom * residual_counts / (freedom + residual_counts)).sum())
    shape, cost = _simplified(_common_shape(moments, freedom, n_effective), n_effective, one_unit)
    centre = moments.means.mean(axis=0)
    own = (freedom * shape + moments.scatters) / (freedom + residual_counts)[:, None, None, None]
    offsets = (moments.means - centre)[..., None]
    spread = float((offsets * np.linalg.solve(own, offsets)).sum())
    n_free = (len(offsets) - 1) * centre.size
    mean_precision = np.clip(n_free / spread if spread else np.inf, *_MEAN_PRECISIONS)
    return Structured(GaussianPrior(centre, freedom * shape, float(mean_precision), freedom), cost)


def _common_shape(moments: Moments, freedom: float, n_effective: float) -> Floats:
    """Fisher scoring for the shape whose inverse is the mean of the clusters' precisions."""
    freedoms = (freedom + np.maximum(moments.counts - 1, 0))[:, None, None, None]
    identity = np.eye(moments.means.shape[-1])
    shape = (moments.scatters * freedom / freedoms).sum(axis=0) / n_effective
    shape += _LEAST_VARIANCE * (identity + identity * shape)
    for _ in range(_SCORING_STEPS if len(freedoms) > 1 else 0):
        root = np.linalg.cholesky(shape)
        whitener = np.linalg.inv(root)
        whitened = (freedom * identity + whitener @ moments.scatters @ whitener.mT) / freedoms
        score = freedom * (identity - np.linalg.inv(whitened)).sum(axis=0) / n_effective
        steps, axes = np.linalg.eigh(score)
        turned = root @ axes
        shape = turned * np.exp(steps.clip(-1, 1))[:, None] @ turned.mT
        shape += _LEAST_VARIANCE * (identity + identity * shape)
    return np.asarray(shape)


def _simplified(shape: Floats, n: float, one_unit: bool) -> tuple[Floats, float]:
    """Keep of a covariance what n points support, and return the cost of what was kept.

    That is probabilistic PCA of its correlations (Tipping and Bishop 1999). Each parameter costs
    half the log of how much the points narrow it down, and a half for fitting their noise.
    """
    variances = np.einsum("bii->bi", shape)
    common = np.full_like(variances, variances.mean())
    own = np.maximum(variances, _LEAST_OF_ONE_UNIT * common) if one_unit else variances
    found = [_with_factors(shape, scales, n) for scales in (common, own)]
    costs = [np.log1p(n) / 2 * n_scales for n_scales in (1, variances.size)]
    best = np.argmax([fit - cost for (_, fit, _), cost in zip(found, costs, strict=True)])
    return found[best][0], found[best][2] + costs[best]


def _with_factors(shape: Floats, variances: Floats, n: float) -> tuple[Floats, float, float]:
    """Return the best shape of factors plus a multiple of `variances`, its merit and its cost."""
    scales, size = outer(np.sqrt(variances)), shape.shape[-1]
    if size == 1:
        fit = np.log(variances).sum() + (shape / scales).sum()
        return scales, float(-n / 2 * fit), 0.0
    (values,), (axes,) = np.linalg.eigh(shape / scales)
    values, axes = np.maximum(values[::-1], _LEAST_VARIANCE), axes[:, ::-1]
    n_left = size - np.arange(size)  # By the number of factors, as are the next three.
    noises = values[::-1].cumsum()[::-1] / n_left
    log_volumes = np.append(0, np.log(values[:-1]).cumsum()) + n_left * np.log(noises)
    narrowing = np.log1p(n / size * (values[:-1] / noises[1:]))
    costs = np.append(0, (n_left[:-1] * (1 + narrowing) / 2).cumsum())
    merits = -n / 2 * (log_volumes + np.log(variances).sum() + size) - costs
    rank = int(np.argmax(merits[: max(int(n / 2), 1)]))
    values[rank:] = noises[rank]
    return axes * values @ axes.T * scales, float(merits[rank]), float(costs[rank])
