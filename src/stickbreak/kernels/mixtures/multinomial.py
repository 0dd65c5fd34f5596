"""The family of word distributions under a Dirichlet prior. Items are documents, or HDP tables."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy import uint64

from stickbreak.arrays import Array, Counts, Floats, Ints, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.mixtures.families import transfer_one_by_one
from stickbreak.kernels.vectors import LANES, prefetch

_RUN = 12  # Tokens whose factors, each from 1e-10 to 1e10, can be multiplied without overflow.
_AHEAD = 6  # Tokens between fetching a word's counts and using them.
_FRACTION_BITS, _BIAS = 52, 1023  # The layout of a double.


class Multinomial(NamedTuple):
    """Each token of an item raises the counts that its next token sees."""

    item_starts: Ints  # (n_items + 1,)
    words: WordIds  # Within an item, equal words are adjacent.
    word_prior: Floats  # (n_words,)
    prior_mass: float  # Its sum.
    word_counts: Array  # (n_words, n_slots); fractional in a fitted model
    totals: Array  # (n_slots,)
    denominators: Floats  # (n_slots,) scratch
    exponents: Ints  # (n_slots,) scratch
    reinforcement: float = 1.0  # By how much. It is 0 if the counts are drawn distributions.

    @classmethod
    def over(
        cls,
        item_starts: Ints,
        words: WordIds,
        word_prior: Floats,
        word_counts: Array,
        totals: Array,
    ) -> Self:
        scratch = np.empty(len(totals)), np.empty(len(totals), np.int64)
        return cls(item_starts, words, word_prior, word_prior.sum(), word_counts, totals, *scratch)

    def add(self, item: int, slot: int) -> None:
        start, end = self.item_starts[item], self.item_starts[item + 1]
        for i in range(uint64(start), uint64(end)):
            self.word_counts[self.words[i], uint64(slot)] += 1
        self.totals[slot] += end - start

    def remove(self, item: int, slot: int) -> None:
        start, end = self.item_starts[item], self.item_starts[item + 1]
        for i in range(uint64(start), uint64(end)):
            self.word_counts[self.words[i], uint64(slot)] -= 1
        self.totals[slot] -= end - start

    def transfer(self, items: Ints, source: int, target: int) -> float:
        return transfer_one_by_one(self, items, source, target)

    def log_predictive(self, item: int, slot: int) -> float:
        start, mass = self.item_starts[item], self.totals[slot] + self.prior_mass
        log, above, below, repeats = 0.0, 1.0, 1.0, 0
        for n in range(self.item_starts[item + 1] - start):
            word = self.words[uint64(start + n)]
            repeats = (repeats + 1) * (n > 0 and word == self.words[uint64(start + n - 1)])
            own = repeats * self.reinforcement
            above *= self.word_counts[word, uint64(slot)] + self.word_prior[word] + own
            below *= mass + n * self.reinforcement
            if n % _RUN == _RUN - 1:
                log, above, below = log + np.log(above / below), 1.0, 1.0
        return float(log + np.log(above / below))

    def predictives(self, item: int, out: Floats) -> float:
        # Products vectorise and logarithms do not. To keep them in range, their binary exponents
        # are moved into integers every so often.
        start, length = self.item_starts[item], self.item_starts[item + 1] - self.item_starts[item]
        below = self.denominators
        exponents = self.exponents
        totals = self.totals
        bits = out.view(np.int64)
        for k in range(len(out)):
            out[k], below[k], exponents[k] = 1, 1, 0
        repeats, step = 0, self.reinforcement
        for n in range(0, length, 2):  # Two tokens to a loop, since short loops start slowly.
            for ahead in range(start + n + _AHEAD, min(start + n + _AHEAD + 2, len(self.words))):
                for k in range(0, len(out), LANES):
                    prefetch(self.word_counts, self.words[ahead] * self.word_counts.shape[1] + k)
            word, mass = self.words[uint64(start + n)], self.prior_mass + n * step
            repeats = (repeats + 1) * (n > 0 and word == self.words[uint64(start + n - 1)])
            prior = self.word_prior[word] + repeats * step
            if n + 1 < length:
                other = self.words[uint64(start + n + 1)]
                repeats = (repeats + 1) * (other == word)
                other_prior = self.word_prior[other] + repeats * step
                for k in range(len(out)):
                    first = self.word_counts[word, k] + prior
                    out[k] *= first * (self.word_counts[other, k] + other_prior)
                    below[k] *= (totals[k] + mass) * (totals[k] + (mass + step))
            else:
                for k in range(len(out)):
                    out[k] *= self.word_counts[word, k] + prior
                    below[k] *= totals[k] + mass
            if n % _RUN == _RUN - 2 or n + 2 >= length:
                for k in range(len(out)):
                    out[k], below[k] = out[k] / below[k], 1
                for k in range(len(out)):
                    exponent = (bits[k] >> _FRACTION_BITS) - _BIAS
                    exponents[k] += exponent
                    bits[k] -= exponent << _FRACTION_BITS
        largest = exponents[0]
        for k in range(len(out)):
            largest = max(largest, exponents[k])
        for k in range(len(out)):
            shift = exponents[k] - largest
            bits[k] = bits[k] + (shift << _FRACTION_BITS) if shift > -900 else 0
        return float(largest * np.log(2))


@kernel
def log_rising_factorials(word_counts: Counts, word_prior: Floats) -> float:
    """Sum ln Γ(prior + count) / Γ(prior) over the cells. Nearly all hold 0, 1 or 2."""
    total = 0.0
    for word in range(len(word_counts)):
        prior, n_first, n_second = word_prior[word], 0, 0
        n_more, counts = 0, word_counts[word]
        for k in range(len(counts)):
            n_first += counts[k] > 0
            n_second += counts[k] > 1
            n_more += counts[k] > 2
        if n_first:
            total += n_first * math.log(prior) + n_second * math.log(prior + 1)
        if n_more:
            total -= n_more * math.lgamma(prior + 2)
            for k in range(len(counts)):
                if counts[k] > 2:
                    total += math.lgamma(prior + counts[k])
    return total
