"""One state of a mixture of Gaussians and categories, without its rows."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints
from stickbreak.inference.dp_mixture.rows.category_components import CategoryPrior, indicators
from stickbreak.inference.dp_mixture.rows.cells import RowCells
from stickbreak.inference.dp_mixture.rows.frozen_gaussians import FrozenGaussians
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.rows.slice_step import point_tasks
from stickbreak.inference.moments import Moments, one_hot
from stickbreak.kernels.mixtures import intervals
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked, nested, within

_COMPLETING_SWEEPS = 5


class FrozenRows(NamedTuple):
    gaussians: FrozenGaussians
    categories: CategoryPrior
    counts: Floats  # (n_components, n_levels)

    @classmethod
    def of(cls, components: RowComponents, memberships: CountMatrix, concentration: float) -> Self:
        """From each row's weight in each component. One without any weight is left out."""
        points, anchors = components.latents, components.gaussians.anchors
        moments = Moments.weighted(points, memberships).plus(anchors)
        kept, counts = moments.counts > 0, components.categories.counts(memberships)
        gaussians = FrozenGaussians(components.gaussians.base, moments.take(kept), concentration)
        return cls(gaussians, components.categories.base, counts[kept])

    @classmethod
    def labelled(cls, components: RowComponents, labels: Array, concentration: float = 1) -> Self:
        return cls.of(components, one_hot(labels, len(components.anchor_sizes)), concentration)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], shape: tuple[int, ...], n_levels: Ints
    ) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        (gaussians,) = FrozenGaussians.from_arrays(within("gaussians", arrays), shape)
        columns = np.arange(len(n_levels)).repeat(n_levels)
        frequencies = checked(arrays["frequencies"], np.float64, columns.shape)
        strengths = checked(arrays["strengths"], np.float64, n_levels.shape)
        if not (frequencies.all() and strengths.all()):
            raise ValueError("a prior is out of range")
        counts = checked(
            arrays["level_counts"], np.float64, (len(gaussians.moments.counts), len(columns))
        )
        return cls(gaussians, CategoryPrior(frequencies, columns, strengths), counts)

    def to_arrays(self) -> dict[str, Array]:
        frequencies, _, strengths = self.categories
        arrays = {"frequencies": frequencies, "strengths": strengths, "level_counts": self.counts}
        return nested("gaussians", FrozenGaussians.to_arrays([self.gaussians])) | arrays

    @property
    def sizes(self) -> Floats:
        return self.gaussians.moments.counts

    @property
    def shares(self) -> Floats:
        """Each component's probabilities of the levels."""
        return self.categories.shares(self.counts)

    @property
    def marks(self) -> Floats:
        """The shares as coordinates in which a draw has variance 1, whatever its share."""
        return 2 * np.sqrt(self.shares)

    def predictives(self) -> tuple[Floats, Floats]:
        """The centre and the scale of each component's Student t, to stand for it as a Gaussian."""
        means, scatters, precisions, freedoms = self.gaussians.base.posterior(
            self.gaussians.moments
        )
        widening = (1 + 1 / precisions) / (freedoms - means.shape[-1] + 1)
        return means, scatters * widening[:, None, None, None]

    def log_joints(self, cells: RowCells, threads: Threads) -> Floats:
        """Return, by row and component, the log of its weight times the row's probability."""
        gaussians, log_shares = self.predictives(), np.log(self.shares).T

        def run(part: slice) -> Floats:
            lower, upper, levels = cells.take(part)
            logs = intervals.log_probabilities(lower, upper, *gaussians)
            return np.asarray(logs + indicators(levels, len(log_shares)) @ log_shares)

        logs = np.vstack(threads.map(run, point_tasks(len(cells.levels))))
        return np.asarray(logs + np.log(self.sizes / self.sizes.sum()))

    def log_densities(self, cells: RowCells, threads: Threads) -> Floats:
        return np.asarray(logsumexp(self.log_joints(cells, threads), axis=1))

    def draw(self, labels: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Return latent values and levels from some components; never a level that no row had."""
        (means, covariances), columns = self.predictives(), self.categories.columns
        latents = rng.standard_normal((len(labels), means.shape[-1]))
        levels = np.empty((len(labels), len(self.categories.strengths)), np.int64)
        weights = self.shares * (self.counts.any(axis=0) + 1e-12)
        for component in np.unique(labels):
            rows = np.flatnonzero(labels == component)
            root = np.linalg.cholesky(covariances[component, 0])
            latents[rows] = means[component, 0] + latents[rows] @ root.T
            for column in range(levels.shape[1]):
                own = weights[component] * (columns == column)
                levels[rows, column] = rng.choice(len(own), len(rows), p=own / own.sum())
        return latents, levels

    def completed(self, cells: RowCells, labels: Counts, rng: np.random.Generator) -> Floats:
        """Return latent values that suit each row's component."""
        means, covariances = self.predictives()
        points = means[labels].clip(cells.lower, cells.upper)
        precisions = np.asarray(np.linalg.inv(covariances), float)
        for seed in rng.integers(2**63, size=_COMPLETING_SWEEPS).tolist():
            bounds = cells.lower, cells.upper
            intervals.redraw_within_bounds(points, *bounds, labels, means, precisions, seed)
        return points
