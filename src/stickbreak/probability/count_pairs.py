"""Conjugate pairs for counts.

A pair is a belief about a likelihood's parameter. `update` returns the posterior as a new pair,
so each other method serves before and after data. Distributions are frozen `scipy.stats` ones.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.probability import arguments


@dataclass(init=False, eq=False)
class DirichletMultinomial:
    """θ ~ Dirichlet(pseudo_counts), and each symbol ~ Categorical(θ).

    Data are counts of the symbols, of shape (n_symbols,) or (n_sequences, n_symbols).
    """

    pseudo_counts: Floats

    def __init__(self, pseudo_counts: ArrayLike) -> None:
        self.pseudo_counts = arguments.vector("pseudo_counts", pseudo_counts)
        if (self.pseudo_counts <= 0).any():
            raise InputError("pseudo_counts must all be above 0.")

    def update(self, counts: ArrayLike) -> Self:
        """Return the posterior."""
        return type(self)(self.pseudo_counts + self._totals(counts))

    def distribution(self) -> Any:
        """Return the distribution of θ."""
        return scipy.stats.dirichlet(self.pseudo_counts)

    def mode(self) -> Floats:
        """Return the most probable θ: after an update, the MAP estimate."""
        excess = self.pseudo_counts - 1
        if (excess < 0).any() or not excess.any():
            raise InputError(
                "A Dirichlet has one mode only if no pseudo-count is below 1 and some are above; "
                "use distribution().mean() instead."
            )
        return np.asarray(excess / excess.sum())

    def predictive(self, length: int = 1) -> Any:
        """Return the distribution of the counts of the next `length` symbols."""
        length = validation.whole_number("length", length)
        return scipy.stats.dirichlet_multinomial(self.pseudo_counts, np.array(length))

    def plug_in(self, length: int = 1) -> Any:
        """Approximate `predictive` by taking the mode for the true θ."""
        return scipy.stats.multinomial(validation.whole_number("length", length), self.mode())

    def log_evidence(self, counts: ArrayLike) -> float:
        """Return ln P(a sequence with these counts), which has no multinomial coefficient."""
        prior, totals = self.pseudo_counts, self._totals(counts)
        return _log_rising(prior, totals) - _log_rising(prior.sum(), totals.sum())

    def _totals(self, counts: ArrayLike) -> Floats:
        rows = arguments.rows("counts", arguments.counts("counts", counts), len(self.pseudo_counts))
        return np.asarray(rows.sum(axis=0))


@dataclass(init=False)
class GammaPoisson:
    """ξ ~ Gamma(shape, rate), and each count ~ Poisson(ξ).

    Data are one count, or counts of shape (n,).
    """

    shape: float
    rate: float

    def __init__(self, shape: float, rate: float) -> None:
        self.shape = arguments.positive("shape", shape)
        self.rate = arguments.positive("rate", rate)

    def update(self, counts: ArrayLike) -> Self:
        """Return the posterior."""
        seen = self._column(counts)
        return type(self)(self.shape + seen.sum(), self.rate + len(seen))

    def distribution(self) -> Any:
        """Return the distribution of ξ."""
        return scipy.stats.gamma(self.shape, scale=1 / self.rate)

    def mode(self) -> float:
        """Return the most probable ξ: after an update, the MAP estimate."""
        return max(self.shape - 1, 0) / self.rate

    def predictive(self) -> Any:
        """Return the distribution of the next count, a negative binomial."""
        return scipy.stats.nbinom(self.shape, self.rate / (self.rate + 1))

    def plug_in(self) -> Any:
        """Approximate `predictive` by taking the mode for the true ξ."""
        return scipy.stats.poisson(self.mode())

    def log_evidence(self, counts: ArrayLike) -> float:
        """Return ln P(counts)."""
        seen = self._column(counts)
        return float(
            _log_rising(self.shape, seen.sum())
            - self.shape * np.log1p(len(seen) / self.rate)
            - seen.sum() * np.log(self.rate + len(seen))
            - scipy.special.gammaln(seen + 1).sum()
        )

    def _column(self, counts: ArrayLike) -> Floats:
        return arguments.rows("counts", arguments.counts("counts", counts), 1)


def _log_rising(starts: Floats | float, steps: Floats | float) -> float:
    """Return Σ ln Γ(start + step) / Γ(start), in a form that does not cancel for large starts."""
    taken = np.asarray(steps) > 0
    starts, steps = np.asarray(starts)[taken], np.asarray(steps)[taken]
    return float(np.sum(scipy.special.gammaln(steps) - scipy.special.betaln(starts, steps)))
