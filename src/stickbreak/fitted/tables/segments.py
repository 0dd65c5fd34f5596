"""A fitted mixture of a table's rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logsumexp, softmax

from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.fitted import generating
from stickbreak.fitted.division import part_moments, places
from stickbreak.fitted.history import History
from stickbreak.fitted.items import Items, as_table
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.fitted.partition import PartitionSummary, checked_clusters
from stickbreak.fitted.protocol import Explanation, FittedModel, Generated, PointProfile, Scoring
from stickbreak.fitted.subspace import Subspace
from stickbreak.fitted.tables.encoding import Encoding
from stickbreak.inference.dp_mixture.rows.category_components import indicators
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.moments import Moments, one_hot
from stickbreak.major import is_major_among_rows
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, nested, within
from stickbreak.table.schema import Schema

_PROFILED_ROWS = 2000  # Drawn from each cluster.


@dataclass(frozen=True, kw_only=True, eq=False)
class Segments(FittedModel):
    """A cluster is one or more components with no valley between them."""

    likelihood_name: ClassVar[str] = "plug-in approximation"

    encoding: Encoding
    components: FrozenRows  # Averaged over the samples.
    clusters: Ints  # Each component's.
    partition: PartitionSummary | None  # None if the number of clusters was given.
    typical_logs: Floats  # (n_used_columns,) what a cell usually adds to its row's log density

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        schema, parts = Schema.from_json(manifest["schema"]), within("subspace", arrays)
        subspace = Subspace.from_arrays(parts, len(schema.scales)) if parts else None
        encoding = Encoding(schema, subspace)
        components = FrozenRows.from_arrays(arrays, encoding.shape, schema.n_levels)
        typical_logs = np.asarray_chkfinite(arrays["typical_logs"], float)
        return cls(
            history=History.from_json(manifest),
            encoding=encoding,
            components=components,
            clusters=checked_clusters(arrays["clusters"], len(components.sizes)),
            partition=PartitionSummary.from_json(manifest) if "n_clusters" in manifest else None,
            typical_logs=typical_logs.reshape(len(schema.used)),
            novelty=NoveltyScale.from_array(arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        schema, subspace = self.encoding
        manifest = {"schema": schema.to_json()} | (
            self.partition.to_json() if self.partition else {}
        )
        arrays = self.components.to_arrays() | nested(
            "subspace", subspace._asdict() if subspace else {}
        )
        arrays |= {"clusters": self.clusters, "typical_logs": self.typical_logs}
        return super().to_archive().adding(manifest, arrays)

    @property
    def n_features(self) -> int:
        return len(self.encoding.schema.columns)

    @property
    def sizes(self) -> Floats:
        return np.asarray(np.bincount(self.clusters, self.components.sizes), float)

    @property
    def weights(self) -> Floats:
        return np.asarray(self.sizes / self.sizes.sum())

    @property
    def major(self) -> Flags:
        return is_major_among_rows(self.sizes) if self.partition else super().major

    @property
    def priors(self) -> dict[str, Any]:
        return {"concentration": self.components.gaussians.concentration}

    @cached_property
    def profile(self) -> PointProfile:
        """Of the columns of numbers, estimated from rows that each cluster generates."""
        rng, used = np.random.default_rng(0), self.encoding.schema.used
        places, parts = [place for place, column in enumerate(used) if not column.levels], []
        for cluster in range(self.n_components):
            weights = self.components.sizes * (self.clusters == cluster)
            values = as_table(self._drawn(_PROFILED_ROWS, weights, rng).items).values
            parts.append(Moments.labelled(values[:, None, places], np.zeros(len(values), int), 1))
        _, means, scatters = Moments.joined(parts)
        return PointProfile(means[:, 0], scatters[:, 0] / _PROFILED_ROWS)

    def summary(self) -> dict[str, Any]:
        return (self.partition.summary() if self.partition else {}) | super().summary()

    def explain(self, items: Items, threads: Threads) -> Explanation:
        """The fits are for novelty: in the latent values, and as if a missing cell were typical."""
        values = as_table(items).values
        log_joints = self.components.log_joints(self.encoding.cells(values), threads)
        logs = logsumexp(log_joints, axis=1) + self.encoding.log_remainders(values)
        shares = softmax(log_joints, axis=1) @ one_hot(self.clusters)
        logs += np.isnan(values) @ self.typical_logs
        return Explanation(np.asarray(shares), np.where(np.isnan(values).all(axis=1), np.nan, logs))

    def log_densities(self, values: Floats, threads: Threads) -> Floats:
        """In the latent values."""
        logs = self.components.log_densities(self.encoding.cells(values), threads)
        return logs + self.encoding.log_remainders(values)

    def likelihoods(self, items: Items, threads: Threads, scoring: Scoring) -> Likelihoods:
        values = as_table(items).values
        logs = self.log_densities(values, threads) + self.encoding.schema.log_widths(values)
        ones = np.ones(len(logs), np.int64)
        return Likelihoods(logs, np.zeros(len(logs)), ones, self.likelihood_name)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        n = generating.checked_n_points(n, self.n_features)
        return self._drawn(n, self.components.sizes, rng)

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        """Each part is one component."""
        earlier, others = self.components, self.clusters != id
        cells, size = self.encoding.cells(as_table(items).values), self.sizes[id]
        nearest = earlier.log_joints(cells, Threads()).argmax(axis=1).astype(np.int32)
        latents = earlier.completed(cells, nearest, np.random.default_rng(0))
        added = part_moments(latents, parts, size)
        levels = one_hot(parts).T @ indicators(cells.levels, earlier.counts.shape[1])
        moments = Moments.joined([earlier.gaussians.moments.take(others), added])
        components = earlier._replace(
            gaussians=earlier.gaussians._replace(moments=moments),
            counts=np.r_[earlier.counts[others], levels.toarray() * size / len(parts)],
        )
        clusters = np.r_[self.clusters[others], places(id, self.n_components, len(added.counts))]
        history = self.history.with_room_for(int(clusters.max()) + 1)
        return replace(self, history=history, components=components, clusters=clusters)

    def _drawn(self, n: int, weights: Floats, rng: np.random.Generator) -> Generated:
        labels = rng.choice(len(weights), n, p=weights / weights.sum())
        rows = self.encoding.rows(*self.components.draw(labels, rng), rng)
        return Generated(rows, self.clusters[labels])
