"""Points as the items of a mixture of Gaussians, with a base measure that can be learned."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.inference.moments import Moments, outer
from stickbreak.inference.threads import Threads
from stickbreak.kernels.mixtures.gaussian import Gaussian, log_marginal, slice_assign
from stickbreak.kernels.mixtures.scores import add_all

# Vague hyperpriors, for standardised points: m₀ ~ N(0, I), and κ₀ and each ψ ~ Gamma(½, rate ½).
_SHAPE = _RATE = 0.5
_LEAST_HYPERPARAMETER = 1e-10
_SEARCH_WORK = 20_000_000  # Points times covariance entries, in one round of splits.
_POINTS_A_TASK, _LEAST_TASK = 4096, 100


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
        freedoms = np.broadcast_to(freedoms[:, None, None] - np.arange(size)[::-1], means.shape)
        bartlett += np.sqrt(np.maximum(rng.chisquare(freedoms), 1e-100))[..., None] * np.eye(size)
        whiteners = bartlett @ np.tril(np.linalg.inv(np.linalg.cholesky(scatters)))
        noise = rng.standard_normal(means.shape) / np.sqrt(precisions)[:, None, None]
        return means + np.linalg.solve(whiteners, noise[..., None])[..., 0], whiteners


@dataclass
class GaussianComponents:
    points: Floats  # (n_items, n_blocks, size)
    hyperparameters: Floats  # A packed `GaussianPrior`.
    anchors: Moments
    one_unit: bool  # Whether all columns share one ψ. Otherwise the learned scatter is diagonal.

    def __post_init__(self) -> None:
        self.anchor_sizes = self.anchors.counts
        self.search_budget = _SEARCH_WORK // (self.points[0].size * self.points.shape[2])

    @property
    def base(self) -> GaussianPrior:
        return GaussianPrior.unpacked(self.hyperparameters, self.points.shape[1:])

    def moments(self, labels: Counts) -> Moments:
        n_slots = max(int(labels.max()) + 1, len(self.anchor_sizes))
        return Moments.labelled(self.points, labels, n_slots).plus(self.anchors)

    def family(self, labels: Counts, n_slots: int) -> Gaussian:
        family = self.base.family(self.points, self.anchors, n_slots - len(self.anchor_sizes))
        add_all(family, labels)
        return family

    def log_marginal(self, family: Gaussian) -> float:
        empty = log_marginal(
            self.base.family(self.points, Moments.empty(1, self.points.shape[1:])), 0
        )
        slots = sum(log_marginal(family, int(k)) - empty for k in np.flatnonzero(family.counts))
        return float(slots - family.counts.sum() * self.points[0].size * np.log(np.pi) / 2)

    def learn(self, family: Gaussian, rng: np.random.Generator) -> Gaussian:
        """Draw the clusters from their posteriors, and the base measure given those."""
        base, moments = self.base, _moments_of(family)
        means, whiteners = base.draw(moments.take(moments.counts > 0), rng)
        precisions, identity = whiteners.mT @ whiteners, np.eye(means.shape[-1])

        precision = identity + base.mean_precision * precisions.sum(axis=0)
        pulled = base.mean_precision * (precisions @ means[..., None]).sum(axis=0)
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(pulled.shape)
        mean = np.linalg.solve(precision, pulled + noise)[..., 0]

        spread = np.square(whiteners @ (means - mean)[..., None]).sum()
        mean_precision = rng.gamma(_SHAPE + means.size / 2, 1 / (_RATE + spread / 2))

        traces = np.einsum("kbii->bi", precisions)
        shapes = np.full(traces.shape, len(means) * base.degrees_of_freedom)
        if self.one_unit:
            traces, shapes = traces.sum(keepdims=True), shapes.sum(keepdims=True)
        diagonal = np.maximum(
            rng.gamma(_SHAPE + shapes / 2, 1 / (_RATE + traces / 2)), _LEAST_HYPERPARAMETER
        )
        scatter = np.broadcast_to(diagonal, mean.shape)[..., None] * identity

        base = GaussianPrior(
            mean, scatter, max(mean_precision, _LEAST_HYPERPARAMETER), base.degrees_of_freedom
        )
        self.hyperparameters = base.packed()
        return self.base.family(self.points, moments)

    def slice_step(
        self,
        family: Gaussian,
        labels: Counts,
        concentration: float,
        rng: np.random.Generator,
        threads: Threads,
    ) -> Counts:
        """Walker's slice sampler: given the weights and components, points are independent."""
        moments = _moments_of(family)
        moments = moments.take(moments.counts > 0)  # Which leaves the labels as they are.
        *weights, unused = rng.dirichlet(np.append(moments.counts, concentration))
        slices = rng.random(len(labels)) * np.array(weights)[labels]
        least = slices.min()
        while unused > least:
            weights.append(unused * rng.beta(1, concentration))
            unused -= weights[-1]
        fresh = Moments.empty(len(weights) - len(moments.counts), self.points.shape[1:])
        order = np.argsort(-np.array(weights), kind="stable")
        means, whiteners = self.base.draw(Moments.joined([moments, fresh]).take(order), rng)
        log_peaks = np.log(np.einsum("kbii->kbi", whiteners)).sum(axis=(1, 2))
        drawn = np.array(weights)[order], means, whiteners, log_peaks
        ranks, draws = np.argsort(order)[labels], rng.random(len(labels))

        def assign(items: Ints) -> None:
            points, own = self.points[items], ranks[items]
            bounds = _least_distances(points, means, whiteners)
            slice_assign(points, slices[items], *drawn, bounds, draws[items], own)
            ranks[items] = own

        threads.map(assign, _tasks_by_label(labels))
        return order[ranks].astype(np.int32)


def _moments_of(family: Gaussian) -> Moments:
    upper = np.triu(family.scatters)
    return Moments(family.counts, family.means, upper + np.triu(upper, 1).mT)


def _least_distances(points: Floats, means: Floats, whiteners: Floats) -> Floats:
    """Bound points' distances from each Gaussian, by their parts along one direction.

    That is the direction of the points' mean, so the bound is close if they lie together.
    """
    ways = whiteners @ (points.mean(axis=0) - means)[..., None]
    lengths = np.sqrt(np.square(ways).sum(axis=(1, 2, 3), keepdims=True))
    normals = (whiteners.mT @ (ways / np.maximum(lengths, 1e-300))).reshape(len(means), -1)
    intercepts = (normals * means.reshape(normals.shape)).sum(axis=1)
    return np.asarray(points.reshape(len(points), -1) @ normals.T - intercepts)


def _tasks_by_label(labels: Counts) -> list[Ints]:
    """Cut the points into runs that each hold one cluster, or else several small ones."""
    sizes = np.bincount(labels)
    cuts = np.r_[sizes.cumsum()[sizes >= _LEAST_TASK], 0 : len(labels) : _POINTS_A_TASK]
    runs = np.split(np.argsort(labels, kind="stable"), np.unique(cuts))
    return [run for run in runs if len(run)]


def point_tasks(n_points: int) -> list[slice]:
    return [slice(start, start + _POINTS_A_TASK) for start in range(0, n_points, _POINTS_A_TASK)]
