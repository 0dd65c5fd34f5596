"""Which components are major."""

import numpy as np

from stickbreak.arrays import Array, Flags

MAJOR_TOGETHER = 0.8
MAJOR_ALONE = 0.005
LEAST_ROWS = 5


def n_borderline(sizes: Array) -> int:
    """Count the components within a factor of two of being major alone."""
    shares = sizes / sizes.sum()
    return int(np.count_nonzero((shares > MAJOR_ALONE / 2) & (shares < 2 * MAJOR_ALONE)))


def is_major(sizes: Array) -> Flags:
    """Mark the largest components that together hold 80%, and any other that holds 0.5%."""
    shares = sizes / sizes.sum()
    order = np.argsort(-shares, kind="stable")
    held_by_larger = np.empty_like(shares)
    held_by_larger[order] = shares[order].cumsum() - shares[order]
    return np.asarray((held_by_larger < MAJOR_TOGETHER - 1e-12) | (shares >= MAJOR_ALONE))


def is_major_among_rows(sizes: Array, least: int = LEAST_ROWS) -> Flags:
    """For clusters of numbers, where a few outliers are no group, however small the table."""
    return np.asarray(is_major(sizes) & (sizes > min(least - 0.5, sizes.max() / 4)))
