"""The Dirichlet process: its constructions, its posterior and the law of its partitions."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Array, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.probability import arguments
from stickbreak.probability.measures import (
    BaseMeasure,
    DiscreteMeasure,
    PosteriorBase,
    RandomMeasure,
    draw_atoms,
)
from stickbreak.probability.restaurant import seat, seat_franchise
from stickbreak.validation import RandomState

MAX_ITEMS_FOR_LAW = 1_000_000


class Franchise(NamedTuple):
    """One entry a customer in each array. Tables and dishes are numbered across restaurants."""

    restaurants: Ints
    tables: Ints
    dishes: Ints
    values: Array


@dataclass(init=False, eq=False)
class DirichletProcess:
    """G ~ DP(concentration, base), and each value ~ G.

    `base` is a frozen SciPy distribution, or anything else with `rvs(size=, random_state=)`. A
    cluster is the values that come from one stick. If the base is discrete, as a posterior's is
    in part, two clusters may have the same value.
    """

    concentration: float
    base: BaseMeasure

    def __init__(self, concentration: float, base: BaseMeasure) -> None:
        self.concentration = validation.prior("concentration", concentration)
        if not isinstance(base, BaseMeasure):
            raise InputError(
                "base must have the method rvs(size, random_state), as scipy.stats.norm() does."
            )
        self.base = base

    def stick_breaking(self, random_state: RandomState = None) -> RandomMeasure:
        """Draw G (Sethuraman 1994)."""
        return RandomMeasure(self.concentration, self.base, validation.generator(random_state))

    def polya_urn(self, n_items: int, random_state: RandomState = None) -> Array:
        """Draw values that share one G, without drawing G (Blackwell and MacQueen 1973)."""
        rng = validation.generator(random_state)
        return self._values(self.restaurant(n_items, rng), rng)

    def restaurant(self, n_items: int, random_state: RandomState = None) -> Ints:
        """Draw the urn's partition alone. Clusters are numbered in order of first appearance."""
        sizes = np.array([arguments.n_draws("n_items", n_items)])
        return seat(sizes, self.concentration, validation.generator(random_state))

    def franchise(
        self, sizes: ArrayLike, doc_concentration: float, random_state: RandomState = None
    ) -> Franchise:
        """Draw G from this process, then `sizes[d]` values from each G_d ~ DP(α, G).

        α is `doc_concentration`. All the measures are integrated out (Teh et al. 2006).
        """
        lengths = arguments.counts("sizes", arguments.vector("sizes", sizes))
        arguments.n_draws("The sum of sizes", int(lengths.sum()), width=2)
        doc_concentration = validation.prior("doc_concentration", doc_concentration)
        sizes, rng = lengths.astype(np.int64), validation.generator(random_state)
        tables, dishes = seat_franchise(sizes, doc_concentration, self.concentration, rng)
        restaurants = np.arange(len(sizes)).repeat(sizes)
        return Franchise(restaurants, tables, dishes, self._values(dishes, rng))

    def update(self, values: ArrayLike) -> Self:
        """Return the posterior, given values along the first axis. Its base is the predictive."""
        atoms = np.atleast_1d(arguments.array("values", values))
        if not len(atoms):
            return self
        self._check_like_base(atoms)
        prior, prior_mass, masses = self.base, self.concentration, np.ones(len(atoms))
        if isinstance(earlier := self.base, PosteriorBase):  # Merge, so that updates don't nest.
            masses = np.r_[prior_mass * (1 - earlier.prior_share) * earlier.seen.weights, masses]
            atoms = np.concatenate([earlier.seen.atoms, atoms])
            prior, prior_mass = earlier.prior, prior_mass * earlier.prior_share
        total, seen = prior_mass + masses.sum(), DiscreteMeasure(masses / masses.sum(), atoms)
        return type(self)(total, PosteriorBase(prior, prior_mass / total, seen))

    def log_partition_probability(self, labels: Iterable[Hashable]) -> float:
        """Return ln P(the items fall into these clusters), whatever the clusters are called."""
        try:
            sizes = np.array(list(Counter(iter(labels)).values()), np.int64)
        except TypeError:
            raise InputError("labels must be a flat list, with one label an item.") from None
        return float(
            len(sizes) * np.log(self.concentration)
            + scipy.special.gammaln(sizes).sum()
            - np.log(self.concentration + np.arange(sizes.sum())).sum()
        )

    def n_clusters(self, n_items: int) -> Any:
        """Return the distribution of the number of clusters among so many items."""
        n_items = validation.whole_number("n_items", n_items, most=MAX_ITEMS_FOR_LAW)
        fewest, probabilities = _openings(self.concentration, range(n_items))
        numbers = fewest + np.arange(len(probabilities))
        return scipy.stats.rv_discrete(values=(numbers, probabilities / probabilities.sum()))

    def expected_n_clusters(self, n_items: int) -> float:
        """Return the mean of `n_clusters`, for any number of items."""
        end = self.concentration + validation.whole_number("n_items", n_items, least=0)
        rise = scipy.special.digamma(end) - scipy.special.digamma(self.concentration)
        return float(self.concentration * rise)

    def truncation_error(self, n_sticks: int) -> float:
        """Return the expected mass beyond the first sticks."""
        n_sticks = validation.whole_number("n_sticks", n_sticks, least=0)
        return float(np.exp(-n_sticks * np.log1p(1 / self.concentration)))

    def n_sticks(self, error: float) -> int:
        """Return the fewest sticks whose `truncation_error` is at most `error`."""
        depth = -np.log(validation.number("error", error, 1e-300, 1))
        nearest = round(float(depth / np.log1p(1 / self.concentration)))
        return max(1, nearest + (self.truncation_error(nearest) > error))

    def _values(self, labels: Ints, rng: np.random.Generator) -> Array:
        return draw_atoms(self.base, labels.max(initial=-1) + 1, rng)[labels]

    def _check_like_base(self, values: Array) -> None:
        like = draw_atoms(self.base, 0, np.random.default_rng(0))
        if values.shape[1:] != like.shape[1:]:
            raise InputError(
                f"The base draws values of shape {like.shape[1:]}, not {values.shape[1:]}; "
                "give a list of such values."
            )
        # NumPy would turn numbers into text to put the two in one array.
        if like.dtype.kind in "biuf":
            arguments.finite("values", values)
        elif like.dtype.kind != values.dtype.kind and object not in (like.dtype, values.dtype):
            raise InputError(
                f"values must be of the base's type, {like.dtype}, not {values.dtype}."
            )


def _openings(concentration: float, items: range) -> tuple[int, Floats]:
    """Return the least number of these items that open a cluster, and the law from there on.

    Item i opens one with probability α / (α + i), whatever the others do. Convolving those gives
    s(n, k) αᵏ Γ(α) / Γ(α + n), without the Stirling numbers s, which overflow from n = 172.
    """
    if len(items) == 1:
        return 0, np.array([items[0], concentration]) / (items[0] + concentration)
    middle = len(items) // 2
    early_least, early = _openings(concentration, items[:middle])
    late_least, late = _openings(concentration, items[middle:])
    law = np.convolve(early, late)
    possible = law.nonzero()[0]  # The far tails underflow; dropping them keeps the arrays short.
    return early_least + late_least + int(possible[0]), law[possible[0] : possible[-1] + 1]
