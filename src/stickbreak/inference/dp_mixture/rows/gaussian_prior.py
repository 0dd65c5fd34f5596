"""The Normal-inverse-Wishart base measure of a mixture of Gaussians."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from stickbreak.arrays import Floats
from stickbreak.inference.moments import Moments, outer
from stickbreak.kernels.mixtures.gaussian import Gaussian


class GaussianPrior(NamedTuple):
    """Σ ~ InverseWishart(degrees_of_freedom, scatter), and μ ~ Normal(mean, Σ / mean_precision)."""

    mean: Floats  # (n_blocks, size)
    scatter: Floats  # (n_blocks, size, size)
    mean_precision: float
    degrees_of_freedom: float

    @classmethod
    def unpacked(cls, values: Floats, shape: tuple[int, ...]) -> Self:
        n = shape[0] * shape[1]
        scatter = values[n:-2].reshape(*shape, shape[1])
        return cls(values[:n].reshape(shape), scatter, float(values[-2]), float(values[-1]))

    def packed(self) -> Floats:
        return np.concatenate([np.ravel(part) for part in self])

    def family(self, points: Floats, moments: Moments, n_empty: int = 0) -> Gaussian:
        counts, means, scatters = Moments.joined([moments, Moments.empty(n_empty, self.mean.shape)])
        derived = (
            np.empty_like(means),
            np.empty_like(scatters),
            np.empty_like(counts),
            np.empty_like(counts),
        )
        outdated, offset = np.ones(len(counts), bool), np.empty(means.shape[-1])
        return Gaussian(points, *self, counts, means, scatters, outdated, *derived, offset)

    def posterior(self, moments: Moments) -> tuple[Floats, Floats, Floats, Floats]:
        """Return each group's own four parameters."""
        counts, offsets = moments.counts, moments.means - self.mean
        pull = counts / (counts + self.mean_precision)
        means = self.mean + pull[:, None, None] * offsets
        scatters = self.scatter + moments.scatters
        scatters += self.mean_precision * pull[:, None, None, None] * outer(offsets)
        return means, scatters, counts + self.mean_precision, counts + self.degrees_of_freedom

    def draw(self, moments: Moments, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw each group's mean, and a lower triangular W whose WᵀW is its precision."""
        means, scatters, precisions, freedoms = self.posterior(moments)
        size = means.shape[-1]
        # Bartlett's decomposition, with the dimensions in reverse so that W stays triangular.
        bartlett = np.tril(rng.standard_normal(scatters.shape), -1)
        squares = rng.chisquare(freedoms[:, None, None] - np.arange(size)[::-1], means.shape)
        bartlett += np.sqrt(np.maximum(squares, 1e-100))[..., None] * np.eye(size)
        whiteners = bartlett @ np.tril(np.linalg.inv(np.linalg.cholesky(scatters)))
        noise = rng.standard_normal(means.shape) / np.sqrt(precisions)[:, None, None]
        return means + np.linalg.solve(whiteners, noise[..., None])[..., 0], whiteners

    def log_marginal(self, moments: Moments) -> float:
        """Of all the groups' points."""
        _, scatters, precisions, freedoms = self.posterior(moments)
        n_blocks, size = self.mean.shape
        steps = np.arange(size)
        gammas = gammaln((freedoms[:, None] - steps) / 2)
        gammas -= gammaln((self.degrees_of_freedom - steps) / 2)
        volumes = self.degrees_of_freedom * np.linalg.slogdet(self.scatter)[1].sum()
        volumes = volumes - freedoms * np.linalg.slogdet(scatters)[1].sum(axis=1)
        widths = np.log(self.mean_precision / precisions) - moments.counts * np.log(np.pi)
        return float(n_blocks * gammas.sum() + (volumes + self.mean.size * widths).sum() / 2)
