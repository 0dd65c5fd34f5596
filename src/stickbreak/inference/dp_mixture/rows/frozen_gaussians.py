"""One state of a Gaussian mixture's posterior, without its points: enough to score new ones."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.dp_mixture.rows.slice_step import point_tasks
from stickbreak.inference.moments import Moments
from stickbreak.kernels.mixtures.scores import score_items
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked, checked_starts


class FrozenGaussians(NamedTuple):
    base: GaussianPrior
    moments: Moments
    concentration: float

    def score(
        self, points: Floats, threads: Threads, keep_shares: bool = True
    ) -> tuple[Floats, Floats]:
        """Return points' probabilities of the Gaussians, and their log predictive densities."""
        sizes = self.moments.counts
        shares = np.empty((len(points) * keep_shares, len(sizes)))
        log_densities = np.empty(len(points))

        def run(part: slice) -> None:
            rows = shares[part] if keep_shares else np.empty((1, len(sizes)))
            family = self.base.family(points[part], self.moments, n_empty=1)
            score_items(family, sizes, self.concentration, rows, log_densities[part])

        threads.map(run, point_tasks(len(points)))
        return shares, log_densities

    def log_density(self, points: Floats, threads: Threads) -> Floats:
        return self.score(np.ascontiguousarray(points), threads, keep_shares=False)[1]

    def expected(self) -> Moments:
        """The Gaussians as moments: posterior means, and the inverse of the mean precision."""
        means, scatters, _, freedoms = self.base.posterior(self.moments)
        counts = self.moments.counts
        return Moments(counts, means, scatters * (counts / freedoms)[:, None, None, None])

    def pooled(self, clusters: Ints) -> Moments:
        """The expected moments of the clusters that the Gaussians form."""
        return self.expected().pooled(clusters, int(clusters.max()) + 1)

    def anchors(self) -> Moments:
        """The moments with whole counts, which adding and removing points cannot round away."""
        return self.moments._replace(counts=np.maximum(self.moments.counts.round(), 1))

    @staticmethod
    def to_arrays(states: Sequence["FrozenGaussians"]) -> dict[str, Array]:
        return {
            **Moments.joined([state.moments for state in states])._asdict(),
            "starts": np.cumsum([0, *(len(state.moments.counts) for state in states)]),
            "bases": np.array([state.base.packed() for state in states]),
            "concentrations": np.array([state.concentration for state in states]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], shape: tuple[int, ...]) -> list[Self]:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        moments = Moments.from_arrays(arrays, shape)
        starts = checked_starts(arrays["starts"], len(moments.counts))
        concentrations = checked(arrays["concentrations"], np.float64, (len(starts) - 1,))
        bases = [
            GaussianPrior.unpacked(row, shape)
            for row in np.asarray_chkfinite(arrays["bases"], float)
        ]
        for base in bases:
            np.linalg.cholesky(base.scatter)
        positive = [(b.mean_precision, b.degrees_of_freedom - shape[1] + 1) for b in bases]
        if min(np.min(positive), *concentrations, *np.diff(starts), moments.counts.min()) <= 0:
            raise ValueError("a prior or a count is out of range")
        parts = (moments.take(np.arange(*span)) for span in pairwise(starts))
        return [cls(*state) for state in zip(bases, parts, concentrations.tolist(), strict=True)]
