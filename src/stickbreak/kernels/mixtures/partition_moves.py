"""Moves on a partition under the Chinese restaurant process, for any component family."""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Flags, Floats, Ints
from stickbreak.kernels.compiler import inlined, kernel, signed, subroutine
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.randomness import stream, uniform


class Partition(NamedTuple):
    labels: Counts  # (n_items,) each item's slot
    sizes: Floats  # (n_slots,) items in each, with those that anchor it; zero for an empty slot
    renewed: Flags  # (n_slots,) set when a slot's cluster is born, split or merged
    n_anchored: int  # The first slots hold items that are not listed, and cannot move.
    max_clusters: int


@kernel
def gibbs_sweep(
    family: Family, partition: Partition, concentration: float, start: int, greedy: bool, seed: int
) -> int:
    """Reseat the items from `start` on (Neal 2000, algorithm 3), or if `greedy` at their best.

    Returns the item to go on from, once there are more slots, or the number of items.
    """
    labels, sizes = partition.labels, partition.sizes
    n_clusters, weights = np.count_nonzero(sizes), np.empty(len(sizes))
    width = np.flatnonzero(sizes)[-1] + 1
    for item in range(start, len(labels)):
        if n_clusters == len(sizes):
            return item
        old = signed(labels[item])
        leave(family, partition, item)
        n_clusters -= sizes[old] == 0
        vacant = old if sizes[old] == 0 else first_vacant(sizes)
        width = max(width, vacant + 1)
        family.predictives(item, weights[:width])
        fresh = concentration * weights[vacant] * (n_clusters < partition.max_clusters)
        for k in range(width):
            weights[k] *= sizes[k]
        weights[vacant] = fresh
        new = (
            signed(np.argmax(weights[:width]))
            if greedy
            else choose(weights, width, old, uniform(seed, item))
        )
        if new == vacant:
            n_clusters += 1
            partition.renewed[new] |= new != old
        join(family, partition, item, new)
    return len(labels)


@inlined
def choose(weights: Floats, n: int, usual: int, draw: float) -> int:
    """Draw one of the first n indices by its weight. The `usual` one is tried first."""
    first = second = 0.0  # Two sums, since each addition waits for the one before.
    for k in range(0, n - 1, 2):
        first, second = first + weights[k], second + weights[k + 1]
    rest, chosen = draw * (first + second + n % 2 * weights[n - 1]) - weights[usual], usual
    for k in range(n):
        if rest < 0:
            break
        if k != usual and weights[k] > 0:
            rest, chosen = rest - weights[k], k
    return chosen


@kernel
def split_merge(
    family: Family, partition: Partition, concentration: float, n_proposals: int, seed: int
) -> int:
    """Propose splits and merges by sequential allocation (Dahl 2003); return how many passed.

    There must be an empty slot for each proposal. An anchor stays with the first item picked.
    """
    labels, sizes, n_items = partition.labels, partition.sizes, len(partition.labels)
    n_accepted = 0
    for proposal in range(n_proposals if n_items > 1 else 0):
        random = stream(seed, proposal)
        i = int(uniform(random, 0) * n_items)
        j = (i + 1 + int(uniform(random, 1) * (n_items - 1))) % n_items
        log_draw, home, away = np.log(1 - uniform(random, 2)), signed(labels[i]), signed(labels[j])
        if home == away:
            if np.count_nonzero(sizes) >= partition.max_clusters:
                continue
            away, members = first_vacant(sizes), members_of(labels, home)
            log_proposal = allocate(family, partition, members, i, j, away, members[:0], random)
            leavers = members_of(labels, away)
            log_odds = pool(family, partition, leavers, home, concentration)
            accepted = log_draw < log_odds - log_proposal
            if accepted:
                move_all(family, partition, leavers, away)
        elif away >= partition.n_anchored:
            leavers = members_of(labels, away)
            log_odds = pool(family, partition, leavers, home, concentration)
            accepted = log_draw < -log_odds  # Most fail here, whatever the proposal's probability.
            if accepted:
                members = members_of(labels, home)
                log_proposal = allocate(family, partition, members, i, j, away, leavers, random)
                accepted = log_draw < log_proposal - log_odds
                move_all(family, partition, leavers, home)
            if not accepted:
                move_all(family, partition, leavers, away)
        else:
            continue
        if accepted:
            partition.renewed[home] = partition.renewed[away] = True
            n_accepted += 1
    return n_accepted


@subroutine
def allocate(
    family: Family,
    partition: Partition,
    order: Ints,
    i: int,
    j: int,
    away: int,
    leavers: Ints,
    random: int,
) -> float:
    """Divide a cluster: i stays, j goes `away`, and the other members follow in random order.

    `order` holds the members, and is shuffled. If `leavers` has any, just those go.
    Returns the log probability of the choices.
    """
    labels, sizes, home = partition.labels, partition.sizes, signed(partition.labels[i])
    for n in range(len(order)):
        other = int(uniform(random, 3 + 2 * n) * (n + 1))
        order[n], order[other] = order[other], order[n]
    for item in order:
        if item != i:
            leave(family, partition, item)
    for item in leavers:
        labels[item] = away
    join(family, partition, j, away)
    log_probability = 0.0
    for n, item in enumerate(order):
        if item != i and item != j:
            odds = family.log_predictive(item, away) - family.log_predictive(item, home)
            odds += np.log(sizes[away] / sizes[home])
            log_leave = min(odds, 0) - np.log1p(np.exp(-abs(odds)))
            if len(leavers):
                leaves = labels[item] == away
            else:
                leaves = np.log(1 - uniform(random, 4 + 2 * n)) < log_leave
            log_probability += log_leave if leaves else log_leave - odds
            join(family, partition, item, away if leaves else home)
    return log_probability


@subroutine
def pool(
    family: Family, partition: Partition, members: Ints, home: int, concentration: float
) -> float:
    """Move a whole cluster into another. Return the log joint before, minus that after."""
    away, sizes = signed(partition.labels[members[0]]), partition.sizes
    log_odds = np.log(concentration) + math.lgamma(sizes[home]) + math.lgamma(sizes[away])
    log_odds -= family.transfer(members, away, home)
    for item in members:
        partition.labels[item] = home
    sizes[home], sizes[away] = sizes[home] + sizes[away], 0
    return float(log_odds - math.lgamma(sizes[home]))


@subroutine
def move_all(family: Family, partition: Partition, items: Ints, slot: int) -> None:
    for item in items:
        leave(family, partition, item)
        join(family, partition, item, slot)


@kernel
def members_of(labels: Counts, slot: int) -> Ints:
    n = 0
    for item in range(len(labels)):
        n += labels[item] == slot
    members, n = np.empty(n, np.int64), 0
    for item in range(len(labels)):
        if labels[item] == slot:
            members[n] = item
            n += 1
    return members


@inlined
def leave(family: Family, partition: Partition, item: int) -> None:
    slot = signed(partition.labels[item])
    family.remove(item, slot)
    partition.sizes[slot] -= 1


@inlined
def join(family: Family, partition: Partition, item: int, slot: int) -> None:
    family.add(item, slot)
    partition.sizes[slot] += 1
    partition.labels[item] = slot


@inlined
def first_vacant(sizes: Floats) -> int:
    slot = 0
    while sizes[slot] > 0:
        slot += 1
    return slot
