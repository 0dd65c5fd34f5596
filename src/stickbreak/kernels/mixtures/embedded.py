"""The family of texts with embeddings: a word distribution, times a spherical Gaussian.

An embedding's hundreds of numbers are far from independent. So the Gaussian's marginal likelihood
is tempered, to count as if a vector had only `n_effective` of them.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Floats, Ints, Singles
from stickbreak.kernels.compiler import inlined
from stickbreak.kernels.mixtures.families import transfer_one_by_one
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.vectors import LANES, broadcast, load, multiply_add, store, total


class WordsAndVector(NamedTuple):
    """Each cluster's mean is drawn around 0, and is integrated out."""

    words: Multinomial
    vectors: Singles  # (n_items, width), where the width is a multiple of LANES
    squares: Floats  # (n_items,) their squared lengths
    sums: Singles  # (n_slots, width)
    sum_squares: Floats  # (n_slots,) the squared length of each sum
    sizes: Floats  # (n_slots,)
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
        return self.words.log_predictive(item, slot) + _log_gaussian(self, item, slot)

    def predictives(self, item: int, out: Floats) -> float:
        log_scale, largest = self.words.predictives(item, out), -math.inf
        for slot in range(len(out)):
            if out[slot] > 0:
                by_words = log_scale + math.log(out[slot])
            else:  # The vector may yet make up for words that are too unlikely for a double.
                by_words = self.words.log_predictive(item, slot)
            out[slot] = by_words + _log_gaussian(self, item, slot)
            largest = max(largest, out[slot])
        for slot in range(len(out)):
            out[slot] = math.exp(out[slot] - largest) if out[slot] > largest - 600 else 0
        return largest


@inlined
def _log_gaussian(family: WordsAndVector, item: int, slot: int) -> float:
    width, products = family.vectors.shape[1], broadcast(np.float32(0))
    for start in range(0, width, LANES):
        own = load(family.vectors, item * width + start)
        products = multiply_add(own, load(family.sums, slot * width + start), products)
    n = family.sizes[slot] + family.shrinkage
    distance = family.squares[item] - (2 * total(products) - family.sum_squares[slot] / n) / n
    variance = family.variance * (1 + 1 / n)
    return float(-family.n_effective / 2 * (distance / variance + math.log(variance)))


@inlined
def _shift(family: WordsAndVector, item: int, slot: int, sign: float) -> None:
    family.sizes[slot] += sign
    width, squares = family.vectors.shape[1], broadcast(np.float32(0))
    step, kept = broadcast(np.float32(sign)), broadcast(np.float32(family.sizes[slot] > 0))
    for start in range(0, width, LANES):
        own = load(family.vectors, item * width + start)
        # An empty slot keeps no rounding error.
        sums = multiply_add(own, step, load(family.sums, slot * width + start)) * kept
        store(family.sums, slot * width + start, sums)
        squares = multiply_add(sums, sums, squares)
    family.sum_squares[slot] = total(squares)
