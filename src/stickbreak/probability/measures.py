"""Measures over atoms of any kind: numbers, vectors, records or text.

Each has the `rvs` of a SciPy distribution, so each can be the base of a Dirichlet process.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.probability import arguments
from stickbreak.validation import RandomState

_FIRST_STICKS = 32
_ROUNDING_DEPTH = -np.log(np.finfo(np.float64).eps)


@runtime_checkable
class BaseMeasure(Protocol):
    """Anything that draws as a frozen SciPy distribution does."""

    def rvs(self, *, size: int, random_state: np.random.Generator) -> Any: ...


def draw_atoms(base: BaseMeasure, n: int, rng: np.random.Generator) -> Array:
    """Return `n` draws along the first axis."""
    size = max(n, 2)  # SciPy drops that axis from a single multivariate draw.
    atoms = arguments.array("the base's draws", base.rvs(size=size, random_state=rng))
    if atoms.shape[:1] != (size,):
        raise InputError(
            f"base.rvs(size={size}) returned shape {atoms.shape}; it must return one draw a row."
        )
    return atoms[:n]


@dataclass(init=False, eq=False)
class DiscreteMeasure:
    """Probability `weights[k]` on `atoms[k]`. Atoms may repeat."""

    weights: Floats
    atoms: Array

    def __init__(self, weights: ArrayLike, atoms: ArrayLike) -> None:
        self.atoms = np.atleast_1d(arguments.array("atoms", atoms))
        self.weights = arguments.vector("weights", weights, len(self.atoms))
        if (self.weights < 0).any() or not np.isclose(self.weights.sum(), 1):
            raise InputError("weights must be probabilities that sum to 1.")
        self.weights /= self.weights.sum()

    def rvs(self, size: int = 1, random_state: RandomState = None) -> Array:
        """Draw `size` atoms."""
        size = arguments.n_draws("size", size, width=np.size(self.atoms[0]))
        return validation.generator(random_state).choice(self.atoms, size, p=self.weights)

    def expect(self, function: Callable[[Array], ArrayLike]) -> Any:
        """Return the mean of a function that takes all the atoms and gives a result for each."""
        results = arguments.finite("The function's result", function(self.atoms))
        if results.shape[:1] != self.weights.shape:
            raise InputError("The function must take an array of atoms and give a result for each.")
        return np.average(results, axis=0, weights=self.weights)


class RandomMeasure:
    """One draw G from a Dirichlet process, from `DirichletProcess.stick_breaking`.

    G has infinitely many atoms, so sticks are broken when they are first needed. What is asked
    for, and in which order, does not change G.

    A stick takes the share v ~ Beta(1, α) of what is left, and -ln(1 - v) is exponential with rate
    α. The breaks are kept as the running sum of those: at a *depth* t, the mass e⁻ᵗ is left.
    """

    def __init__(self, concentration: float, base: BaseMeasure, rng: np.random.Generator) -> None:
        self._concentration, self._base = concentration, base
        self._rng = np.random.default_rng(rng.integers(2**63, size=2))  # The caller's goes on.
        self._depths = self._rng.exponential(1 / concentration, _FIRST_STICKS).cumsum()
        self._atoms = draw_atoms(base, _FIRST_STICKS, self._rng)

    def sticks(self, n_sticks: int) -> tuple[Floats, Array]:
        """Return the first weights and their atoms. The weights sum to less than 1."""
        n_sticks = arguments.n_draws("n_sticks", n_sticks, least=1, width=self._width)
        while len(self._depths) < n_sticks:
            self._break_more()
        depths = np.r_[0, self._depths[:n_sticks]]
        return np.exp(-depths[:-1]) * -np.expm1(-np.diff(depths)), self._atoms[:n_sticks].copy()

    def truncate(self, n_sticks: int) -> DiscreteMeasure:
        """Approximate G by its first sticks, of which the last takes all that is left."""
        weights, atoms = self.sticks(n_sticks)
        weights[-1] += np.exp(-self._depths[n_sticks - 1])
        return DiscreteMeasure(weights, atoms)

    def rvs(self, size: int = 1, random_state: RandomState = None) -> Array:
        """Draw `size` atoms from G, with no truncation."""
        size = arguments.n_draws("size", size, width=self._width)
        depths = validation.generator(random_state).exponential(size=size)
        self._reach(depths.max(initial=0))
        return self._atoms[np.searchsorted(self._depths, depths)]

    def expect(self, function: Callable[[Array], ArrayLike]) -> Any:
        """Return ∫ f dG, over enough sticks that the mass left is below rounding error."""
        return self.truncate(self._reach(_ROUNDING_DEPTH)).expect(function)

    @property
    def _width(self) -> int:
        return 1 + self._atoms[:1].nbytes // 8

    def _reach(self, depth: float) -> int:
        """Break sticks down to a depth, and return how many that takes."""
        arguments.n_draws("n_sticks", int(depth * self._concentration), width=self._width)
        while self._depths[-1] < depth:
            self._break_more()
        return int(np.searchsorted(self._depths, depth)) + 1

    def _break_more(self) -> None:
        n = len(self._depths)  # Always doubling, so the random stream is cut at the same places.
        atoms = draw_atoms(self._base, n, self._rng)
        steps = self._rng.exponential(1 / self._concentration, n)
        self._depths = np.r_[self._depths, self._depths[-1] + steps.cumsum()]
        self._atoms = np.concatenate([self._atoms, atoms])


@dataclass(frozen=True, eq=False)
class PosteriorBase:
    """The prior's base with probability `prior_share`, and otherwise a value seen before."""

    prior: BaseMeasure
    prior_share: float
    seen: DiscreteMeasure

    def rvs(self, size: int = 1, random_state: RandomState = None) -> Array:
        """Draw `size` values, each as if it were the next one."""
        rng = validation.generator(random_state)
        copies = self.seen.rvs(size, rng)
        n_fresh = rng.binomial(size, self.prior_share)
        fresh = draw_atoms(self.prior, n_fresh, rng)
        return rng.permutation(np.concatenate([fresh, copies[n_fresh:]]))
