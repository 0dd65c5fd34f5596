"""Greedy splits and merges of whole clusters. They are not exact.

Burn-in uses them, and so does the polish after the last sample; no averaged sweep does.
Clusters arrive as `members[starts[slot] : starts[slot + 1]]`.
"""

import numpy as np

from stickbreak.arrays import Ints
from stickbreak.kernels.compiler import kernel, signed, subroutine
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.mixtures.partition_moves import (
    Partition,
    allocate,
    first_vacant,
    join,
    leave,
    members_of,
    move_all,
    pool,
)
from stickbreak.kernels.randomness import stream, uniform

_REFINEMENTS = 2
_SCOUTS = 3  # Members that are asked which other cluster they like best.


@kernel
def split_greedily(
    family: Family,
    partition: Partition,
    concentration: float,
    members: Ints,
    starts: Ints,
    slots: Ints,
    seed: int,
) -> int:
    """Divide each of `slots`, and keep the halves that seem real; return how many were kept.

    There must be an empty slot for each.
    """
    labels, sizes, n_kept = partition.labels, partition.sizes, 0
    for home in slots:
        own, random = members[starts[home] : starts[home + 1]], stream(seed, home)
        first, away = int(uniform(random, 0) * len(own)), first_vacant(sizes)
        i, j = own[first], own[(first + 1 + int(uniform(random, 1) * (len(own) - 1))) % len(own)]
        allocate(family, partition, own.copy(), i, j, away, own[:0], random)
        for _ in range(_REFINEMENTS):
            for item in own:
                if sizes[labels[item]] > 1:
                    leave(family, partition, item)
                    odds = family.log_predictive(item, away) - family.log_predictive(item, home)
                    leaves = odds + np.log(sizes[away] / sizes[home]) > 0
                    join(family, partition, item, away if leaves else home)
        n_kept += not _pool_if_one(family, partition, members_of(labels, away), home, concentration)
    return n_kept


@kernel
def merge_greedily(
    family: Family,
    partition: Partition,
    concentration: float,
    members: Ints,
    starts: Ints,
    slots: Ints,
    seed: int,
) -> int:
    """Pool each of `slots` into a neighbour, if they seem to be one; return how many went."""
    sizes, n_merged = partition.sizes, 0
    weights, tried = np.empty(len(sizes)), np.empty(_SCOUTS, np.int64)
    for away in slots:
        own = members[starts[away] : starts[away + 1]]
        if sizes[away] != len(own):  # It has just taken another in.
            continue
        for scout in range(min(_SCOUTS, len(own))):
            item = own[int(uniform(seed, _SCOUTS * away + scout) * len(own))]
            for slot in range(len(sizes)):
                possible = sizes[slot] > 0 and slot != away
                for earlier in range(scout):
                    possible &= slot != tried[earlier]
                weights[slot] = (
                    family.log_predictive(item, slot) + np.log(sizes[slot]) if possible else -np.inf
                )
            home = tried[scout] = signed(np.argmax(weights))
            if weights[home] == -np.inf:
                break
            if _pool_if_one(family, partition, own, home, concentration):
                n_merged += 1
                break
    return n_merged


@subroutine
def _pool_if_one(
    family: Family, partition: Partition, members: Ints, home: int, concentration: float
) -> bool:
    """Pool a cluster into another unless the evidence says that they are two.

    Where they overlap, many partitions are as good as the present one, so their entropy is added
    to its joint. It is about ln 2 an item at most, and is worked out only when that could matter.
    """
    labels, sizes, away = partition.labels, partition.sizes, signed(partition.labels[members[0]])
    log_odds = pool(family, partition, members, home, concentration)
    if log_odds < -sizes[home]:
        return True
    move_all(family, partition, members, away)
    if log_odds < 0:
        log_prior = np.log(sizes[away] / sizes[home])
        for item in range(len(labels)):
            if labels[item] == home or labels[item] == away:
                odds = family.log_predictive(item, away) - family.log_predictive(item, home)
                log_odds += np.logaddexp(
                    0, (odds + log_prior) * (1 if labels[item] == home else -1)
                )
    if log_odds < 0:
        move_all(family, partition, members, home)
    return log_odds < 0
