"""Rows of numbers and categories as the items of a mixture. Plain points are the simplest case.

A number that is rounded or missing has a latent value, which is sampled. Given those values,
every move of the partition sampler is the same as for points.
"""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Counts, Floats
from stickbreak.inference.dp_mixture.rows.category_components import (
    NO_CATEGORIES,
    CategoryComponents,
)
from stickbreak.inference.dp_mixture.rows.cells import RowCells
from stickbreak.inference.dp_mixture.rows.gaussian_components import GaussianComponents, moments_of
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.dp_mixture.rows.slice_step import Drawn, point_tasks, slice_step
from stickbreak.inference.moments import Moments
from stickbreak.kernels.mixtures import intervals
from stickbreak.kernels.mixtures.categorical import Product
from stickbreak.kernels.mixtures.scores import add_all
from stickbreak.parallel.threads import Threads

_SEARCH_WORK = 20_000_000  # Points times covariance entries, in one round of splits.
_RESEATED_ROWS = 2000  # Of those with a missing number, in one sweep.


@dataclass
class RowComponents:
    cells: RowCells
    gaussians: GaussianComponents  # Its points are the latent values.
    categories: CategoryComponents

    def __post_init__(self) -> None:
        _, n_blocks, size = self.cells.lower.shape
        self.anchor_sizes = self.gaussians.anchors.counts
        self.search_budget = _SEARCH_WORK // (n_blocks * size**2 + self.cells.levels.shape[1])
        self.is_augmented = not self.cells.are_exact
        self.incomplete = np.flatnonzero(self.cells.missing.any(axis=(1, 2)))

    @classmethod
    def of_points(cls, gaussians: GaussianComponents) -> Self:
        cells = RowCells.exact(gaussians.points)
        no_counts = np.zeros((len(gaussians.anchors.counts), 0))
        return cls(cells, gaussians, CategoryComponents(cells.levels, NO_CATEGORIES, no_counts))

    def take(self, rows: Array) -> Self:
        """A copy with some of the rows, which is sampled on its own."""
        cells = self.cells.take(rows)
        gaussians = replace(self.gaussians, points=self.gaussians.points[rows])
        return type(self)(cells, gaussians, replace(self.categories, levels=cells.levels))

    def under(self, hyperparameters: Floats) -> Self:
        """The same rows and latent values, with another prior."""
        other = copy.copy(self)
        other.gaussians, other.categories = copy.copy(self.gaussians), copy.copy(self.categories)
        other.hyperparameters = hyperparameters
        return other

    @property
    def hyperparameters(self) -> Floats:
        return np.concatenate([self.gaussians.base.packed(), self.categories.base.strengths])

    @hyperparameters.setter
    def hyperparameters(self, values: Floats) -> None:
        packed, strengths = np.split(values, [len(values) - self.cells.levels.shape[1]])
        self.gaussians.base = GaussianPrior.unpacked(packed, self.cells.lower.shape[1:])
        self.categories.base = self.categories.base._replace(strengths=strengths)

    @property
    def latents(self) -> Floats:
        return self.gaussians.points

    @property
    def completed(self) -> RowCells:
        """The rows, as if their latent values had been seen."""
        return RowCells.exact(self.latents, self.cells.levels)

    def family(self, labels: Counts, n_slots: int) -> Product:
        n_empty = n_slots - len(self.anchor_sizes)
        counts = _with_empty(self.categories.anchors, n_empty)
        family = self._family(self.gaussians.anchors, counts, n_empty)
        add_all(family, labels)
        return family

    def log_marginal(self, family: Product) -> float:
        moments, counts = occupied(family)
        of_categories = self.categories.base.log_marginals(counts).sum()
        return self.gaussians.base.log_marginal(moments) + float(of_categories)

    def learn(self, family: Product, rng: np.random.Generator) -> Product:
        moments, counts = occupied(family)
        self.gaussians.learn(moments, rng)
        self.categories.learn(counts, rng)
        return self._family(moments_of(family.gaussian), family.categorical.counts)

    def tune(self, family: Product) -> float:
        moments, counts = occupied(family)
        self.categories.tune(counts)
        return self.gaussians.tune(moments)

    def slice_step(
        self,
        family: Product,
        labels: Counts,
        concentration: float,
        rng: np.random.Generator,
        threads: Threads,
    ) -> Counts:
        sizes = family.gaussian.counts[family.gaussian.counts > 0]
        rows = self.latents, self.categories
        return slice_step(
            *rows, labels, sizes, concentration, lambda n: self._draw(family, n, rng), rng, threads
        )

    def redraw_latents(
        self, family: Product, labels: Counts, rng: np.random.Generator, threads: Threads
    ) -> None:
        means, whiteners, log_shares = self._draw(family, 0, rng)
        points, (lower, upper, _) = self.latents, self.cells
        if len(self.incomplete):
            rows = rng.permutation(self.incomplete)[:_RESEATED_ROWS]
            roots, sizes = np.linalg.inv(whiteners), family.gaussian.counts[: len(means)].copy()
            offsets = self.categories.log_likelihoods(rows, log_shares)
            state = rows, points, lower, upper, labels, sizes
            intervals.reseat_with_missing_values(
                *state, means, roots @ roots.mT, offsets, int(rng.integers(2**63))
            )
        precisions, parts = whiteners.mT @ whiteners, point_tasks(len(points))

        def redraw(task: tuple[slice, int]) -> None:
            part, seed = task
            rows = points[part], lower[part], upper[part], labels[part]
            intervals.redraw_within_bounds(*rows, means, precisions, seed)

        threads.map(redraw, zip(parts, rng.integers(2**63, size=len(parts)).tolist(), strict=True))

    def _family(self, moments: Moments, counts: Floats, n_empty: int = 0) -> Product:
        gaussian = self.gaussians.base.family(self.latents, moments, n_empty)
        return Product(gaussian, self.categories.family(counts))

    def _draw(self, family: Product, n_fresh: int, rng: np.random.Generator) -> Drawn:
        moments, counts = occupied(family)
        moments = Moments.joined([moments, Moments.empty(n_fresh, self.latents.shape[1:])])
        shares = self.categories.base.draw(_with_empty(counts, n_fresh), rng)
        return Drawn(*self.gaussians.base.draw(moments, rng), np.log(shares))


def occupied(family: Product) -> tuple[Moments, Floats]:
    """The moments and the counts of levels of the slots that have items."""
    slots = family.gaussian.counts > 0
    return moments_of(family.gaussian).take(slots), family.categorical.counts[slots]


def _with_empty(counts: Floats, n_empty: int) -> Floats:
    """Add slots. On small tables `np.pad` would take a seventh of a sweep."""
    return np.concatenate([counts, np.zeros((n_empty, counts.shape[1]))])
