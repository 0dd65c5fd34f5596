"""Points as the items of a mixture of Gaussians, with a base measure that can be learned."""

from dataclasses import dataclass

import numpy as np

from stickbreak.arrays import Floats
from stickbreak.inference.dp_mixture.rows.covariance_structure import choose_structure
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.moments import Moments
from stickbreak.kernels.mixtures.gaussian import Gaussian

# Vague hyperpriors, for standardised points: m₀ ~ N(0, I), and κ₀ and each ψ/ν₀ ~ Gamma(½, rate ½).
_SHAPE = _RATE = 0.5
_LEAST_HYPERPARAMETER = 1e-10


@dataclass
class GaussianComponents:
    points: Floats  # (n_items, n_blocks, size)
    base: GaussianPrior
    anchors: Moments
    one_unit: bool = False  # Whether all columns share one ψ.
    freedom: float | None = None  # Degrees of freedom that `tune` must keep.

    def learn(self, moments: Moments, rng: np.random.Generator) -> None:
        """Draw the clusters from their posteriors, and the base measure given those.

        The scatter is L diag(ψ) Lᵀ with L unit triangular. L is its structure, which stays.
        """
        base = self.base
        if not base.mean.size:
            return
        means, whiteners = base.draw(moments, rng)
        precisions, identity = whiteners.mT @ whiteners, np.eye(means.shape[-1])

        precision = identity + base.mean_precision * precisions.sum(axis=0)
        pulled = base.mean_precision * (precisions @ means[..., None]).sum(axis=0)
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(pulled.shape)
        mean = np.linalg.solve(precision, pulled + noise)[..., 0]

        spread = np.square(whiteners @ (means - mean)[..., None]).sum()
        mean_precision = rng.gamma(_SHAPE + means.size / 2, 1 / (_RATE + spread / 2))

        root, freedom = np.linalg.cholesky(base.scatter), base.degrees_of_freedom
        pivots = np.einsum("bii->bi", root)
        axes = root / (pivots[0, 0] if self.one_unit else pivots[:, None])
        traces = np.square(whiteners @ axes).sum(axis=(0, 2))
        shapes = np.full(traces.shape, len(means) * freedom)
        if self.one_unit:
            traces, shapes = traces.sum(keepdims=True), shapes.sum(keepdims=True)
        diagonal = rng.gamma(_SHAPE + shapes / 2, 1 / (_RATE / freedom + traces / 2))
        scatter = axes * np.maximum(diagonal, _LEAST_HYPERPARAMETER)[:, None] @ axes.mT
        self.base = GaussianPrior(
            mean, scatter, max(mean_precision, _LEAST_HYPERPARAMETER), freedom
        )

    def tune(self, moments: Moments) -> float:
        """Choose the base measure that suits some clusters, and return the cost of its shape."""
        self.base, cost = choose_structure(moments, self.base, self.freedom, self.one_unit)
        return cost


def moments_of(family: Gaussian) -> Moments:
    """The kernels keep only the upper triangles of the scatters."""
    is_lower, scatters = np.tri(family.means.shape[-1], dtype=bool), family.scatters
    return Moments(family.counts, family.means, np.where(is_lower, scatters.mT, scatters))
