"""The sufficient statistics of groups of points.

Covariances are block diagonal: one block for a full covariance, and one a column for a diagonal.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.storage import checked


class Moments(NamedTuple):
    counts: Floats  # (n_groups,)
    means: Floats  # (n_groups, n_blocks, size)
    scatters: Floats  # (n_groups, n_blocks, size, size) about the means

    @classmethod
    def empty(cls, n_groups: int, shape: tuple[int, ...]) -> Self:
        return cls(
            np.zeros(n_groups),
            np.zeros((n_groups, *shape)),
            np.zeros((n_groups, *shape, shape[-1])),
        )

    @classmethod
    def weighted(cls, points: Floats, weights: Array | sparse.sparray) -> Self:
        """From points (n, n_blocks, size) and their weights in each group (n, n_groups)."""
        columns = sparse.csc_array(weights)
        moments = cls.empty(columns.shape[1], points.shape[1:])
        for group in np.flatnonzero(np.diff(columns.indptr)):
            cells = slice(*columns.indptr[group : group + 2])
            weight, own = columns.data[cells], points[columns.indices[cells]]
            moments.counts[group] = weight.sum()
            moments.means[group] = np.einsum("n,nbi->bi", weight / weight.sum(), own)
            offsets = ((own - moments.means[group]) * np.sqrt(weight)[:, None, None]).swapaxes(0, 1)
            moments.scatters[group] = offsets.mT @ offsets
        return moments

    @classmethod
    def labelled(cls, points: Floats, labels: Array, n_groups: int) -> Self:
        return cls.weighted(points, one_hot(labels, n_groups))

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], shape: tuple[int, ...], n_groups: int | None = None
    ) -> Self:
        """Rebuild stored fields, or raise ValueError."""
        counts = checked(arrays["counts"], np.float64, (n_groups,))
        means = np.asarray_chkfinite(arrays["means"], float, "C").reshape(len(counts), *shape)
        scatters = np.asarray_chkfinite(arrays["scatters"], float, "C").reshape(
            *means.shape, shape[-1]
        )
        least = np.linalg.eigvalsh(scatters).min(initial=0)
        if not counts.any() or least < -1e-9 * (1 + scatters.max(initial=0)):
            raise ValueError("the moments are impossible")
        return cls(counts, means, scatters)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, groups: Array) -> Self:
        return type(self)(*(array[groups] for array in self))

    def pooled(self, targets: Ints, n_groups: int) -> Self:
        """Put each group into one of fewer."""
        counts, means, scatters = pooled = self.empty(n_groups, self.means.shape[1:])
        np.add.at(counts, targets, self.counts)
        shares = self.counts / np.maximum(counts[targets], 1e-300)
        np.add.at(means, targets, shares[:, None, None] * self.means)
        between = self.counts[:, None, None, None] * outer(self.means - means[targets])
        np.add.at(scatters, targets, self.scatters + between)
        return pooled

    def plus(self, first: Self) -> Self:
        """Add other points to the first groups."""
        n = len(self.counts)
        targets = np.r_[:n, : len(first.counts)]
        return self.joined([self, first]).pooled(targets, n) if len(first.counts) else self


def one_hot(labels: Array, least_columns: int = 0) -> CountMatrix:
    shape = len(labels), max(int(labels.max(initial=-1)) + 1, least_columns)
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), shape)


def outer(vectors: Floats) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :]
