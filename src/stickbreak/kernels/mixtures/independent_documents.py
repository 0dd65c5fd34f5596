"""Documents' clusters, drawn while the clusters stand still, so that threads can share them."""

import math

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.mixtures.partition_moves import Partition, choose, join, leave
from stickbreak.kernels.randomness import uniform

NEW = -1  # In place of a label: a cluster of its own.
_MOST_NATS = 500


@kernel
def draw_labels(
    family: Multinomial,
    labels: Counts,
    weights: Floats,
    concentration: float,
    first: int,
    end: int,
    drawn: Counts,
    seed: int,
) -> None:
    """Draw a label for some items. One whose own cluster has no weight stays.

    With a `concentration`, the family holds counts, from which each item leaves itself out. The
    `weights` are then the clusters' sizes, and the last is that of an empty slot.
    """
    chances, vacant = np.empty(len(weights)), len(weights) - 1
    for item in range(first, end):
        old = signed(labels[item])
        log_scale = family.predictives(item, chances)
        if concentration:
            _leave_out(family, item, old, log_scale, chances)
        own, fresh = chances[old], concentration * chances[vacant]
        for k in range(len(weights)):
            chances[k] *= weights[k]
        if concentration:
            chances[old] = own * (weights[old] - 1 if weights[old] > 1 else concentration)
            chances[vacant] = fresh if weights[old] > 1 else 0
        new = choose(chances, len(weights), old, uniform(seed, item)) if weights[old] else old
        drawn[item] = NEW if concentration and new == vacant else new


@inlined
def _leave_out(family: Multinomial, item: int, own: int, log_scale: float, chances: Floats) -> None:
    """Correct the `predictives` of an item that is still in its own slot."""
    log_own = _log_left_out(family, item, own)
    if log_own > log_scale - _MOST_NATS:
        chances[own] = math.exp(log_own - log_scale)
        return
    # A long document predicts itself so well that all other slots have been rounded to zero.
    largest = log_own
    for k in range(len(chances)):
        chances[k] = log_own if k == own else family.log_predictive(item, k)
        largest = max(largest, chances[k])
    for k in range(len(chances)):
        chances[k] = math.exp(chances[k] - largest)


@inlined
def _log_left_out(family: Multinomial, item: int, slot: int) -> float:
    """As `log_predictive` for an item that the slot holds: its tokens come off one by one."""
    start, mass = family.item_starts[item], family.totals[slot] + family.prior_mass
    log, product, repeats = 0.0, 1.0, 0
    for n in range(family.item_starts[item + 1] - start):
        word = family.words[uint64(start + n)]
        repeats = (repeats + 1) * (n > 0 and word == family.words[uint64(start + n - 1)])
        others = family.word_counts[word, uint64(slot)] - 1 - repeats
        product *= (others + family.word_prior[word]) / (mass - 1 - n)
        if product < 1e-200:
            log, product = log + math.log(product), 1.0
    return log + math.log(product)


@kernel
def take_labels(
    family: Multinomial, partition: Partition, drawn: Counts, first: int, end: int
) -> None:
    """Move the items that drew another label. New clusters take any empty slot but the last."""
    vacant, sizes = 0, partition.sizes
    for item in range(first, end):
        new = signed(drawn[item])
        if new == NEW:
            while vacant < len(sizes) - 1 and sizes[vacant] > 0:
                vacant += 1
            new = vacant if vacant < len(sizes) - 1 else signed(partition.labels[item])
        if new != partition.labels[item]:
            leave(family, partition, item)
            join(family, partition, item, new)
