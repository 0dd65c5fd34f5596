"""The evidence of a Dirichlet-process mixture of Gaussians, by sequential Monte Carlo."""

import numpy as np
from scipy.special import logsumexp, softmax

from stickbreak.arrays import Floats
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.moments import Moments
from stickbreak.kernels.mixtures.gaussian import Gaussian
from stickbreak.kernels.mixtures.scores import extend_particles

_MORE_SLOTS = 8
_PER_SLOT = (
    "counts",
    "means",
    "scatters",
    "outdated",
    "centres",
    "factors",
    "log_peaks",
    "log_marginals",
)


def log_evidence(
    points: Floats,
    base: GaussianPrior,
    concentration: float,
    n_particles: int,
    rng: np.random.Generator,
) -> float:
    """Return the log of an unbiased estimate. Each particle is a partition of the points so far."""
    points = points[rng.permutation(len(points))]  # Sorted points would make it far noisier.
    sizes, log_weights = np.zeros((n_particles, 1)), np.full(n_particles, -np.log(n_particles))
    family, total = base.family(points, Moments.empty(n_particles, points.shape[1:])), 0.0
    for item in range(len(points)):
        if sizes[:, -1].any():  # Copies of the first slot, emptied, widen every particle.
            slots = np.pad(np.arange(sizes.size).reshape(sizes.shape), [(0, 0), (0, _MORE_SLOTS)])
            family, sizes = _take(family, slots), np.pad(sizes, [(0, 0), (0, _MORE_SLOTS)])
            for array in (family.counts, family.means, family.scatters):
                array[sizes.ravel() == 0] = 0
            family.outdated[:] = True
        log_weights += extend_particles(family, sizes, item, concentration, rng.random(n_particles))
        step = logsumexp(log_weights)
        total, log_weights = total + step, log_weights - step
        weights = softmax(log_weights)
        if np.square(weights).sum() > 2 / n_particles:  # Fewer than half of them count.
            places = (rng.random() + np.arange(n_particles)) / n_particles
            chosen = np.minimum(weights.cumsum().searchsorted(places), n_particles - 1)
            family = _take(family, np.arange(sizes.size).reshape(sizes.shape)[chosen])
            sizes, log_weights = sizes[chosen], np.full(n_particles, -np.log(n_particles))
    return float(total)


def _take(family: Gaussian, slots: np.ndarray) -> Gaussian:
    return family._replace(**{name: getattr(family, name)[slots.ravel()] for name in _PER_SLOT})
