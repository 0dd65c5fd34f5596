"""One partition that summarises many."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Flags, Ints
from stickbreak.inference.moments import one_hot


def memberships(reference: Counts, samples: Sequence[Counts], n_anchored: int) -> CountMatrix:
    """Return the share of the samples in which each item is in each cluster of a reference.

    Each cluster of a sample stands for the reference cluster that it overlaps most. A reference
    cluster that is no item's likeliest is left out. Anchored clusters come first, as they were,
    and the others follow from largest to smallest.
    """
    n_items, n_clusters = len(reference), max(int(reference.max()) + 1, n_anchored)
    aligned = np.array([_aligned(labels, reference, n_clusters, n_anchored) for labels in samples])
    starts = np.arange(n_items + 1) * len(samples)
    votes = sparse.csr_array(
        (np.ones(aligned.size), aligned.T.ravel(), starts), (n_items, n_clusters)
    )
    votes.sum_duplicates()
    wins = np.bincount(row_argmax(votes), minlength=n_clusters)
    kept = np.r_[:n_anchored, n_anchored + np.flatnonzero(wins[n_anchored:])]
    votes = votes[:, kept]
    shares = sparse.csr_array(sparse.diags_array(1 / votes.sum(axis=1)) @ votes)
    return _largest_first(shares, n_anchored)


def without_unchosen(shares: CountMatrix, chosen: Ints, n_anchored: int) -> CountMatrix:
    """Merge each cluster that no item has `chosen` into the one that most of its members chose."""
    n_clusters = shares.shape[1]
    choices = one_hot(chosen, n_clusters)
    stays = (np.bincount(chosen, minlength=n_clusters) > 0) | (np.arange(n_clusters) < n_anchored)
    targets = np.where(stays, np.arange(n_clusters), (shares.T @ choices).argmax(axis=1))
    merged = shares @ one_hot(targets, n_clusters)
    return _largest_first(sparse.csr_array(merged[:, stays]), n_anchored)


def with_new_clusters(shares: CountMatrix, taken: Flags, least: int) -> CountMatrix:
    """Give the items of each anchored cluster that is `taken` to a new one.

    New clusters of fewer than `least` items are left out, and their items' shares with them.
    """
    n_clusters, slots = shares.shape[1], np.flatnonzero(taken)
    targets = np.arange(n_clusters)
    targets[slots] = n_clusters + np.arange(len(slots))
    moved = sparse.csr_array(shares @ one_hot(targets, n_clusters + len(slots)))
    stays = (np.arange(moved.shape[1]) < len(taken)) | (moved.sum(axis=0).round() >= least)
    return _largest_first(sparse.csr_array(moved[:, stays]), len(taken))


def _largest_first(shares: CountMatrix, n_anchored: int) -> CountMatrix:
    by_size = np.argsort(-shares.sum(axis=0)[n_anchored:], kind="stable")
    return shares[:, np.r_[:n_anchored, n_anchored + by_size]].sorted_indices()


def row_argmax(table: CountMatrix) -> Counts:
    """Return the column of each row's largest entry. No row may be empty."""
    tops = np.maximum.reduceat(table.data, table.indptr[:-1]).repeat(np.diff(table.indptr))
    places = np.flatnonzero(table.data == tops)
    return np.asarray(table.indices[places[places.searchsorted(table.indptr[:-1])]], np.int32)


def _aligned(labels: Counts, reference: Counts, n_clusters: int, n_anchored: int) -> Counts:
    cells, overlaps = np.unique(labels * np.int64(n_clusters) + reference, return_counts=True)
    own, theirs = np.divmod(cells, n_clusters)
    order = np.lexsort((-overlaps, own))
    best = order[np.diff(own[order], prepend=-1) > 0]
    stands_for = np.zeros(max(own[-1] + 1, n_anchored), np.int32)
    stands_for[own[best]] = theirs[best]
    stands_for[:n_anchored] = np.arange(n_anchored)
    return stands_for[labels]
