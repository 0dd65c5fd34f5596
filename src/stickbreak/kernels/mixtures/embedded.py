"""The family of texts with embeddings: a word distribution, times a spherical Gaussian.

An embedding's hundreds of numbers are far from independent. So the Gaussian's marginal likelihood
is tempered, to count as if a vector had only `n_effective` of them.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Floats, Ints, Singles
from stickbreak.kernels.compiler import inlined
from stickbreak.kernels.mixtures.families import predictives_by_logs, transfer_one_by_one
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.vectors import LANES, broadcast, load, multiply_add, store, total

_NEGLIGIBLE, _UNDERFLOW = 1e-30, 1e-200


class WordsAndVector(NamedTuple):
    """Each cluster's mean is drawn around 0, and is integrated out."""

    words: Multinomial
    vectors: Singles  # (n_items, width), where the width is a multiple of LANES
    squares: Floats  # (n_items,) their squared lengths
    sums: Singles  # (n_slots, width)
    sum_squares: Floats  # (n_slots,) the squared length of each sum
    sizes: Floats  # (n_slots,)
    log_spreads: Floats  # (n_slots,) what not knowing the mean adds to the log variance
    logs: Floats  # (n_slots,) scratch
    n_effective: float
    variance: float  # A vector's expected squared distance from its cluster's mean.
    shrinkage: float  # The items that the prior of a mean is worth.

    def add(self, item: int, slot: int) -> None:
        self.words.add(item, slot)
        _shift(self, item, slot, 1.0)

    def remove(self, item: int, slot: int) -> None:
        self.words.remove(item, slot)
        _shift(self, item, slot, -1.0)

    def transfer(self, items: Ints, source: int, target: int) -> float:
        return transfer_one_by_one(self, items, source, target)

    def log_predictive(self, item: int, slot: int) -> float:
        by_vector = _log_gaussian(self, item, slot, _product(self, item, slot))
        return self.words.log_predictive(item, slot) + by_vector + _log_constant(self)

    def predictives(self, item: int, out: Floats) -> float:
        log_scale, logs, last = self.words.predictives(item, out), self.logs, len(out) - 1
        for slot in range(0, len(out), 4):
            _four_products(self, item, slot, last)
        for slot in range(len(out)):
            logs[slot] = _log_gaussian(self, item, slot, logs[slot])
        best = 0
        for slot in range(len(out)):
            best = slot if logs[slot] > logs[best] else best
        largest, floor = logs[best], _NEGLIGIBLE * out[best]
        if floor < _UNDERFLOW:  # The words all but rule out the vector's choice.
            return predictives_by_logs(self, item, out)
        for slot in range(len(out)):
            gap = logs[slot] - largest
            out[slot] = out[slot] * math.exp(gap) if out[slot] > floor and gap > -600 else 0
        return float(log_scale + largest + _log_constant(self))


@inlined
def _log_gaussian(family: WordsAndVector, item: int, slot: int, product: float) -> float:
    """Less `_log_constant`. `product` is that of the item's vector and the slot's sum."""
    n = family.sizes[slot] + family.shrinkage
    distance = (family.squares[item] * n - 2 * product) * n + family.sum_squares[slot]
    cost = distance / (n * (n + 1) * family.variance) + family.log_spreads[slot]
    return float(-family.n_effective / 2 * cost)


@inlined
def _log_constant(family: WordsAndVector) -> float:
    return -family.n_effective / 2 * math.log(family.variance)


@inlined
def _product(family: WordsAndVector, item: int, slot: int) -> float:
    width, products = family.vectors.shape[1], broadcast(np.float32(0))
    for start in range(0, width, LANES):
        own = load(family.vectors, item * width + start)
        products = multiply_add(own, load(family.sums, slot * width + start), products)
    return float(total(products))


@inlined
def _four_products(family: WordsAndVector, item: int, slot: int, last: int) -> None:
    """Put `_product` in `logs` for four slots, since in one each addition waits for another."""
    width, sums = family.vectors.shape[1], family.sums
    second, third, fourth = min(slot + 1, last), min(slot + 2, last), min(slot + 3, last)
    a = b = c = d = broadcast(np.float32(0))
    for start in range(0, width, LANES):
        own = load(family.vectors, item * width + start)
        a = multiply_add(own, load(sums, slot * width + start), a)
        b = multiply_add(own, load(sums, second * width + start), b)
        c = multiply_add(own, load(sums, third * width + start), c)
        d = multiply_add(own, load(sums, fourth * width + start), d)
    family.logs[slot], family.logs[second] = total(a), total(b)
    family.logs[third], family.logs[fourth] = total(c), total(d)


@inlined
def _shift(family: WordsAndVector, item: int, slot: int, sign: float) -> None:
    family.sizes[slot] += sign
    family.log_spreads[slot] = math.log1p(1 / (family.sizes[slot] + family.shrinkage))
    width, squares = family.vectors.shape[1], broadcast(np.float32(0))
    step, kept = broadcast(np.float32(sign)), broadcast(np.float32(family.sizes[slot] > 0))
    for start in range(0, width, LANES):
        own = load(family.vectors, item * width + start)
        # An empty slot keeps no rounding error.
        sums = multiply_add(own, step, load(family.sums, slot * width + start)) * kept
        store(family.sums, slot * width + start, sums)
        squares = multiply_add(sums, sums, squares)
    family.sum_squares[slot] = total(squares)
