"""Fitted mixtures of Gaussians, finite and infinite."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.fitted import generating
from stickbreak.fitted.division import part_moments, places
from stickbreak.fitted.history import History
from stickbreak.fitted.items import Items, as_points
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.fitted.partition import PartitionSummary, checked_clusters
from stickbreak.fitted.protocol import Explanation, FittedModel, Generated, PointProfile, Scoring
from stickbreak.fitted.units import Units
from stickbreak.inference.dp_mixture.rows.frozen_gaussians import FrozenGaussians
from stickbreak.inference.em import gaussian_em
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.moments import Moments, one_hot
from stickbreak.major import LEAST_ROWS, is_major_among_rows
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, nested, within


@dataclass(frozen=True, kw_only=True, eq=False)
class Gaussians(FittedModel):
    units: Units

    @abstractmethod
    def standardised_clusters(self) -> tuple[Floats, Floats, Floats]:
        """Each cluster's size, mean and covariance."""

    @property
    def n_features(self) -> int:
        return len(self.units.scale)

    @property
    def weights(self) -> Floats:
        sizes = self.standardised_clusters()[0]
        return np.asarray(sizes / sizes.sum())

    @property
    def means(self) -> Floats:
        return self.units.means(self.standardised_clusters()[1])

    @property
    def covariances(self) -> Floats:
        """Matrices, or their diagonals if that is all that the model has."""
        return self.units.covariances(self.standardised_clusters()[2])

    @property
    def profile(self) -> PointProfile:
        _, means, covariances = self.standardised_clusters()
        return PointProfile(self.units.means(means), self.units.full_covariances(covariances))

    def to_archive(self) -> Archive:
        return super().to_archive().adding({}, self.units.to_arrays())


@dataclass(frozen=True, kw_only=True, eq=False)
class FiniteGaussians(Gaussians):
    moments: Moments
    ridge: float

    @classmethod
    def from_archive(cls, archive: Archive, diagonal: bool, ridge: float) -> Self:
        units = Units.from_arrays(archive.arrays, diagonal)
        return cls(
            history=History.from_json(archive.manifest),
            units=units,
            moments=Moments.from_arrays(archive.arrays, units.shape),
            ridge=ridge,
            novelty=NoveltyScale.from_array(archive.arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        return super().to_archive().adding({}, self.moments._asdict())

    def standardised_clusters(self) -> tuple[Floats, Floats, Floats]:
        covariances = gaussian_em.covariances(self.moments, self.ridge)
        return self.moments.counts, self.moments.means, covariances

    def explain(self, items: Items, threads: Threads) -> Explanation:
        points = self.units.standardised(as_points(items))
        shares, log_densities = gaussian_em.expectation(points, self.moments, self.ridge, threads)
        return Explanation(shares, log_densities - self.units.log_volume)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        return generating.draw_gaussian_mixture(
            self.weights, self.means, self.covariances, self.units.diagonal, n, rng
        )

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        points, n = self.units.standardised(as_points(items)), self.n_components
        both = Moments.joined([self.moments, part_moments(points, parts, self.moments.counts[id])])
        order = np.r_[:id, n, id + 1 : n, n + 1 : len(both.counts)]
        history = self.history.with_room_for(len(order))
        return replace(self, history=history, moments=both.take(order))


@dataclass(frozen=True, kw_only=True, eq=False)
class InfiniteGaussians(Gaussians):
    """A cluster is one or more Gaussians with no valley between them."""

    gaussians: FrozenGaussians  # Averaged over the samples.
    clusters: Ints  # Each Gaussian's.
    samples: list[FrozenGaussians]  # Some states of the chain, for the predictive density.
    partition: PartitionSummary
    n_gaussians: pd.Series  # The share of the samples with each number.
    least_major_rows: int = LEAST_ROWS  # Format 1 had no such limit.

    @classmethod
    def from_archive(cls, archive: Archive, diagonal: bool) -> Self:
        manifest, arrays = archive
        units = Units.from_arrays(arrays, diagonal)
        (gaussians,) = FrozenGaussians.from_arrays(within("summary", arrays), units.shape)
        return cls(
            history=History.from_json(manifest),
            units=units,
            gaussians=gaussians,
            clusters=checked_clusters(arrays["clusters"], len(gaussians.moments.counts)),
            samples=FrozenGaussians.from_arrays(within("samples", arrays), units.shape),
            partition=PartitionSummary.from_json(manifest),
            n_gaussians=pd.Series(dict(manifest["n_gaussians"]), dtype=float),
            least_major_rows=int(manifest.get("least_major_rows", 0)),
            novelty=NoveltyScale.from_array(arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        manifest = self.partition.to_json() | {"n_gaussians": list(self.n_gaussians.items())}
        manifest["least_major_rows"] = self.least_major_rows
        arrays = nested("summary", FrozenGaussians.to_arrays([self.gaussians]))
        arrays |= nested("samples", FrozenGaussians.to_arrays(self.samples))
        return super().to_archive().adding(manifest, arrays | {"clusters": self.clusters})

    @property
    def major(self) -> Flags:
        sizes = np.bincount(self.clusters, self.gaussians.moments.counts)
        return is_major_among_rows(sizes, self.least_major_rows)

    @property
    def priors(self) -> dict[str, Any]:
        base = self.gaussians.base
        return {
            "concentration": self.partition.concentration,
            "mean_prior": self.units.means(base.mean)[0],
            "mean_precision_prior": base.mean_precision,
            "covariance_prior": self.units.full_covariances(base.scatter[None])[0],
        }

    def summary(self) -> dict[str, Any]:
        return self.partition.summary() | super().summary()

    def standardised_clusters(self) -> tuple[Floats, Floats, Floats]:
        sizes, means, scatters = self.gaussians.pooled(self.clusters)
        return sizes, means, scatters / sizes[:, None, None, None]

    def explain(self, items: Items, threads: Threads) -> Explanation:
        X = as_points(items)
        shares, logs = self.gaussians.score(self.units.standardised(X), threads)
        by_cluster = np.asarray(shares @ one_hot(self.clusters))
        return Explanation(by_cluster, logs + self.units.log_remainders(X))

    def likelihoods(self, items: Items, threads: Threads, scoring: Scoring) -> Likelihoods:
        points = self.units.standardised(as_points(items))
        total = np.full(len(points), -np.inf)
        for sample in self.samples:
            total = np.logaddexp(total, sample.log_density(points, threads))
        logs = total - np.log(len(self.samples)) + self.units.log_remainders(as_points(items))
        name = "posterior predictive, averaged over samples"
        return Likelihoods(logs, np.zeros(len(logs)), np.ones(len(logs), np.int64), name)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        base, moments, _ = self.gaussians
        n = generating.checked_n_points(n, self.n_features)
        labels = rng.choice(len(moments.counts), n, p=moments.counts / moments.counts.sum())
        points = generating.draw_from_posterior(base, moments, labels, rng)
        return Generated(self.units.draw(points, rng), self.clusters[labels])

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        """Each part is one Gaussian. The samples, and so the predictive density, stay the same."""
        earlier, others = self.gaussians.moments, self.clusters != id
        points = self.units.standardised(as_points(items))
        added = part_moments(points, parts, earlier.counts[~others].sum())
        gaussians = self.gaussians._replace(moments=Moments.joined([earlier.take(others), added]))
        clusters = np.r_[self.clusters[others], places(id, self.n_components, len(added.counts))]
        return replace(self, gaussians=gaussians, clusters=clusters)
