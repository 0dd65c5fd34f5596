"""What the samples of a Dirichlet-process mixture say about its number of clusters."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.inference import convergence
from stickbreak.major import is_major
from stickbreak.storage import checked


class PartitionSummary(NamedTuple):
    concentration: float
    n_major_interval: tuple[int, int]
    n_clusters: pd.Series  # The share of the samples with each number.

    @classmethod
    def of(
        cls,
        concentration: float,
        sizes: Floats,
        sampled_sizes: list[Floats],
        major: Callable[[Floats], Flags] = is_major,
    ) -> Self:
        """Summarise the sizes of the reported clusters, and of those in some samples."""
        draws = np.array([[major(sample).sum() for sample in sampled_sizes]])
        interval = convergence.count_interval([int(major(sizes).sum())], draws)
        return cls(concentration, interval, distribution(list(map(len, sampled_sizes))))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        concentration, (low, high) = float(data["concentration"]), data["n_major_interval"]
        if not 0 < concentration < np.inf:
            raise ValueError("the concentration is out of range")
        n_clusters = pd.Series(dict(data["n_clusters"]), dtype=float)
        return cls(concentration, (int(low), int(high)), n_clusters)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"n_clusters": list(self.n_clusters.items())}

    def summary(self) -> dict[str, Any]:
        shares = {str(n): share for n, share in self.n_clusters.items()}
        return {"n_major_interval": list(self.n_major_interval), "n_clusters_distribution": shares}


def checked_clusters(array: Array, n_components: int) -> Ints:
    """Return each stored component's cluster, or raise ValueError."""
    clusters = checked(array, np.int64, (n_components,), below=n_components)
    if not np.bincount(clusters).all():
        raise ValueError("a cluster has no component")
    return clusters


def distribution(draws: Sequence[int]) -> pd.Series:
    values, counts = np.unique(draws, return_counts=True)
    return pd.Series(counts / len(draws), values)
