"""Texts that nearly repeat each other, as reposts do. To a mixture, each such set is a cluster."""

import numpy as np

from stickbreak.arrays import CountMatrix, Flags, Ints, Singles, unit_length
from stickbreak.table.repeats import Repeats

_LIKE_VECTORS, _LIKE_WORDS = 0.8, 0.5  # Cosines, which must both be passed.
_COMPARED = 1024  # Rows that are all compared with each other.
_MOST_SUBJECTS = 50  # A set is a subject of its own only if it holds more than one row in so many.


def near_repeats(counts: CountMatrix, vectors: Singles, cells: Ints) -> Repeats:
    """Keep one text of a small set, and most of a set that is large enough to be a subject.

    Only rows of the same or neighbouring `cells` are compared, so some sets may be found in parts.
    """
    n_rows, order = len(cells), np.argsort(cells, kind="stable")
    stand_ins = np.arange(n_rows)
    for rows in np.array_split(order, -(-n_rows // _COMPARED)):
        are_alike = _are_alike(counts[rows], vectors[rows])
        np.fill_diagonal(are_alike, True)
        is_free = np.ones(len(rows), bool)
        # Each set has a text that all of its others resemble, so that none grows as a chain.
        for leader in np.argsort(-are_alike.sum(axis=1), kind="stable"):
            if is_free[leader] and len(members := np.flatnonzero(are_alike[leader] & is_free)) > 1:
                is_free[members], n = False, len(members)
                members = rows[np.r_[leader, members[members != leader]]]
                n_kept = max(n - n_rows // _MOST_SUBJECTS, 1)
                stand_ins[members] = members[np.arange(n) % n_kept]
    return Repeats(*np.unique(stand_ins, return_inverse=True))


def _are_alike(counts: CountMatrix, vectors: Singles) -> Flags:
    """Of two texts that have no words, only the vectors are compared."""
    units = unit_length(vectors)
    words, n_words = (counts > 0).astype(np.float32), np.diff(counts.indptr)
    roots = np.sqrt(n_words, dtype=np.float32)
    by_words = (words @ words.T).toarray() > _LIKE_WORDS * np.outer(roots, roots)
    by_words |= np.outer(n_words == 0, n_words == 0)
    return np.asarray(by_words & (units @ units.T > _LIKE_VECTORS))
