"""Sharing out one component's statistics among its parts, so that every total stays as it was.

Part 0 takes the component's place, and the others follow the last component.
"""

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.inference.moments import Moments

_TRACE = 1e-6  # Decides only where there is no evidence at all.


def places(id: int, n_components: int, n_parts: int) -> Ints:
    """The ids of the parts."""
    return np.append(id, np.arange(n_components, n_components + n_parts - 1))


def divided_values(by_id: Floats, id: int, sizes: Floats) -> Floats:
    """Share out the entry of `id` in proportion to the parts' sizes."""
    parts = by_id[id] * sizes / sizes.sum()
    return np.concatenate([by_id[:id], parts[:1], by_id[id + 1 :], parts[1:]])


def divided_counts(counts: CountMatrix, id: int, evidence: CountMatrix) -> CountMatrix:
    """Share out each cell of a row as that column of `evidence`, (n_parts, n_columns), is."""
    own = counts[[id]].toarray()
    seen = evidence.toarray() + _TRACE * (evidence.sum(axis=1)[:, None] + 1) / (evidence.sum() + 1)
    shares = seen / seen.sum(axis=0)
    shares[shares < 1e-3] = 0
    parts = sparse.csr_array(own * shares / shares.sum(axis=0))
    rows = [counts[:id], parts[:1], counts[id + 1 :], parts[1:]]
    return sparse.csr_array(sparse.vstack(rows).astype(counts.dtype)).sorted_indices()


def part_moments(points: Floats, parts: Ints, size: float) -> Moments:
    """The moments of each part's points, scaled up to the component's size."""
    counts, means, scatters = Moments.labelled(points, parts, 1)
    return Moments(counts * size / len(parts), means, scatters * size / len(parts))
