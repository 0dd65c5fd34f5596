"""Conjugate pairs for points, with the same methods as those for counts.

Points have shape (n, d). A flat list is one point, or in one dimension one number a point. A
number given for a matrix stands for that multiple of the identity.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.probability import arguments
from stickbreak.validation import RandomState


@dataclass(init=False, eq=False)
class GaussianMean:
    """μ ~ N(mean, covariance), and each point ~ N(μ, noise_covariance)."""

    mean: Floats
    covariance: Floats
    noise_covariance: Floats

    def __init__(self, mean: ArrayLike, covariance: ArrayLike, noise_covariance: ArrayLike) -> None:
        self.mean = arguments.vector("mean", mean)
        d = len(self.mean)
        self.covariance = arguments.covariance("covariance", covariance, d)
        self.noise_covariance = arguments.covariance("noise_covariance", noise_covariance, d)

    def update(self, points: ArrayLike) -> Self:
        """Return the posterior."""
        offsets = arguments.rows("points", points, len(self.mean)) - self.mean
        if not len(offsets):
            return self
        # (Σ₀⁻¹ + nΣ⁻¹)⁻¹ = Σ₀ (Σ₀ + Σ/n)⁻¹ Σ/n, which takes one solve and no subtraction.
        noise = self.noise_covariance / len(offsets)
        gain = np.linalg.solve(self.covariance + noise, self.covariance).T
        mean = self.mean + gain @ offsets.mean(axis=0)
        return type(self)(mean, gain @ noise, self.noise_covariance)

    def distribution(self) -> Any:
        """Return the distribution of μ."""
        return _normal(self.mean, self.covariance)

    def mode(self) -> Floats:
        """Return the most probable μ: after an update, the MAP estimate."""
        return self.mean.copy()

    def predictive(self) -> Any:
        """Return the distribution of the next point."""
        return _normal(self.mean, self.noise_covariance + self.covariance)

    def plug_in(self) -> Any:
        """Approximate `predictive` by taking the mode for the true μ."""
        return _normal(self.mean, self.noise_covariance)

    def log_evidence(self, points: ArrayLike) -> float:
        """Return ln p(points): likelihood times prior over posterior, which holds at any μ."""
        seen = arguments.rows("points", points, len(self.mean))
        if not len(seen):
            return 0.0
        posterior = self.update(seen)
        return float(
            np.sum(posterior.plug_in().logpdf(seen))
            + self.distribution().logpdf(posterior.mean)
            - posterior.distribution().logpdf(posterior.mean)
        )


@dataclass(init=False, eq=False)
class NormalInverseWishart:
    """Σ ~ InverseWishart(degrees_of_freedom, scale), μ ~ N(mean, Σ / mean_precision), and each
    point ~ N(μ, Σ).
    """

    mean: Floats
    mean_precision: float
    degrees_of_freedom: float
    scale: Floats

    def __init__(
        self, mean: ArrayLike, mean_precision: float, degrees_of_freedom: float, scale: ArrayLike
    ) -> None:
        self.mean = arguments.vector("mean", mean)
        d = len(self.mean)
        self.mean_precision = arguments.positive("mean_precision", mean_precision)
        self.degrees_of_freedom = arguments.positive("degrees_of_freedom", degrees_of_freedom)
        self.scale = arguments.covariance("scale", scale, d)
        if self.degrees_of_freedom <= d - 1:
            raise InputError(f"In {d} dimensions, degrees_of_freedom must be above {d - 1}.")

    def update(self, points: ArrayLike) -> Self:
        """Return the posterior."""
        offsets = arguments.rows("points", points, len(self.mean)) - self.mean
        if not (n := len(offsets)):
            return self
        shift, precision = offsets.mean(axis=0), self.mean_precision + n
        scatter = (offsets - shift).T @ (offsets - shift)
        surprise = self.mean_precision * n / precision * np.outer(shift, shift)
        mean, scale = self.mean + n / precision * shift, self.scale + scatter + surprise
        if not arguments.is_positive_definite(scale):
            raise InputError(
                "Beside these points, scale is lost in rounding error; raise it, or move mean "
                "nearer to them."
            )
        return type(self)(mean, precision, self.degrees_of_freedom + n, scale)

    def distribution(self) -> "MeanAndCovariance":
        """Return the joint distribution of μ and Σ."""
        covariances = scipy.stats.invwishart(self.degrees_of_freedom, self.scale)
        return MeanAndCovariance(self.mean, self.mean_precision, covariances)

    def mode(self) -> tuple[Floats, Floats]:
        """Return the jointly most probable μ and Σ: after an update, the MAP estimate."""
        return self.mean.copy(), self.scale / (self.degrees_of_freedom + len(self.mean) + 2)

    def predictive(self) -> Any:
        """Return the distribution of the next point, a Student's t."""
        freedom = self.degrees_of_freedom - len(self.mean) + 1
        shape = self.scale * (1 + 1 / self.mean_precision) / freedom
        try:
            return scipy.stats.multivariate_t(self.mean, shape, df=freedom)  # type: ignore[arg-type]
        except np.linalg.LinAlgError:
            raise InputError(
                "The spread differs too much between directions for SciPy's Student's t; "
                "put the columns in similar units, or raise scale."
            ) from None

    def plug_in(self) -> Any:
        """Approximate `predictive` by taking the mode for the true μ and Σ."""
        return _normal(*self.mode())

    def log_evidence(self, points: ArrayLike) -> float:
        """Return ln p(points)."""
        seen = arguments.rows("points", points, len(self.mean))
        ratio = _log_normaliser(self.update(seen)) - _log_normaliser(self)
        return float(ratio - seen.size / 2 * np.log(np.pi))


@dataclass(frozen=True, eq=False)
class MeanAndCovariance:
    """The Normal-inverse-Wishart distribution, with the method names of `scipy.stats`."""

    centre: Floats
    mean_precision: float
    covariances: Any

    def rvs(self, size: int = 1, random_state: RandomState = None) -> Array:
        """Return `size` records with the fields "mean" and "covariance"."""
        d, rng = len(self.centre), validation.generator(random_state)
        size = arguments.n_draws("size", size, least=1, width=d * d)
        draws = np.empty(size, [("mean", float, (d,)), ("covariance", float, (d, d))])
        draws["covariance"] = np.reshape(self.covariances.rvs(size, rng), (size, d, d))
        # With few degrees of freedom a draw can be singular to rounding, where Cholesky fails.
        variances, axes = np.linalg.eigh(draws["covariance"] / self.mean_precision)
        steps = np.sqrt(variances.clip(0)) * rng.standard_normal((size, d))
        draws["mean"] = self.centre + np.einsum("nij,nj->ni", axes, steps)
        return draws

    def logpdf(self, mean: ArrayLike, covariance: ArrayLike) -> float:
        """Return the log density of one mean and covariance."""
        d = len(self.centre)
        mean = arguments.vector("mean", mean, d)
        covariance = arguments.covariance("covariance", covariance, d)
        means = _normal(self.centre, covariance / self.mean_precision)
        return float(means.logpdf(mean) + self.covariances.logpdf(covariance))


def _log_normaliser(pair: NormalInverseWishart) -> float:
    d, half_freedom = len(pair.mean), pair.degrees_of_freedom / 2
    return float(
        scipy.special.multigammaln(half_freedom, d)
        - half_freedom * np.linalg.slogdet(pair.scale).logabsdet
        - d / 2 * np.log(pair.mean_precision)
    )


def _normal(mean: Floats, covariance: Floats) -> Any:
    # Given the matrix itself, SciPy takes columns in very different units for a singular one.
    factor = scipy.stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
    return scipy.stats.multivariate_normal(mean, factor)
