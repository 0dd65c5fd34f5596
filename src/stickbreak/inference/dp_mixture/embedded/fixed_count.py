"""A given number of clusters of embedded texts, from those that were found."""

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, Ints, Singles
from stickbreak.inference.dp_mixture.rows.fixed_count import bisected, joined
from stickbreak.inference.moments import one_hot


def in_clusters(
    n: int,
    labels: Array,
    counts: CountMatrix,
    vectors: Singles,
    signal: float,
    rng: np.random.Generator,
) -> Ints:
    """Cut the widest and join the nearest. Rows that are too alike make fewer than n."""
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    if labels.max() + 1 < n:
        labels = bisected(vectors.astype(float), labels, n, rng, counted=np.sign)
    if labels.max() + 1 <= n:
        return labels.astype(np.int64)
    members, sizes = one_hot(labels).T, np.bincount(labels).astype(float)
    by_words = _word_places(sparse.csr_array(members @ counts))
    by_vectors = members @ vectors / sizes[:, None]
    places = np.hstack([np.sqrt(signal) * by_vectors, (1 - np.sqrt(signal)) * by_words])
    return np.asarray(joined(places, sizes, np.arange(len(sizes)), n, None)[labels])


def _word_places(counts: CountMatrix) -> Floats:
    """Points that lie at the Hellinger distances of some clusters' words, in few dimensions."""
    roots = (sparse.diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts).sqrt()
    variances, axes = np.linalg.eigh((roots @ roots.T).toarray())
    return np.asarray(axes * np.sqrt(variances.clip(0)))
