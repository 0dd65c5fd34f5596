"""The words and the vectors of some texts, and the priors of both."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import CountMatrix, Counts, Floats, Singles, squared_lengths
from stickbreak.inference.dp_mixture.word_components import WordComponents
from stickbreak.inference.moments import one_hot
from stickbreak.kernels.mixtures.embedded import WordsAndVector
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.vectors import aligned_floats

# What the variance's inverse-gamma prior is worth. Without it, a few rows would each make a
# cluster, and so show a variance that bears that out.
PRIOR_ROWS = 40

_SHARPENING, _MOST_SHARPENING = 1.3, 8  # In a round of the search, and in all.
_LEAST_ROWS = 2


class Spheres(NamedTuple):
    """Clusters of standardised vectors, and the settings of `WordsAndVector`."""

    sums: Singles  # (n_clusters, padded width)
    sizes: Floats
    n_effective: float
    variance: float
    shrinkage: float

    def adding(self, members: CountMatrix, vectors: Singles) -> Self:
        """`members` is of shape (n_items, n_clusters), and may have more clusters."""
        more = self.with_slots(members.shape[1])
        sums = more.sums + members.T.astype(np.float32) @ vectors
        return more._replace(sums=sums, sizes=more.sizes + members.sum(axis=0))

    def with_slots(self, n: int) -> Self:
        n_more = n - len(self.sizes)
        sums, sizes = np.pad(self.sums, ((0, n_more), (0, 0))), np.pad(self.sizes, (0, n_more))
        return self._replace(sums=sums, sizes=sizes)

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums / (self.sizes + self.shrinkage)[:, None])

    def family(self, words: Multinomial, vectors: Singles, squares: Floats) -> WordsAndVector:
        sums = aligned_floats(self.sums.size).reshape(self.sums.shape)
        sums[:] = self.sums
        _, sizes, *settings = self
        by_slot = sums, squared_lengths(sums), sizes, np.log1p(1 / (sizes + self.shrinkage))
        scratch = np.empty(len(sizes))
        return WordsAndVector(words, vectors, squares, *by_slot, scratch, *map(float, settings))


@dataclass
class EmbeddedComponents:
    """Its hyperparameters are the factor of the word prior, the variance and `n_effective`."""

    words: WordComponents
    vectors: Singles
    anchors: Spheres  # Their variance is also the centre of its prior.
    learns: bool
    least_clusters: int = 0  # Until there are so many, `tune` gives the vectors more weight.
    search_budget: int = 2**62

    def __post_init__(self) -> None:
        self.anchor_sizes, self.variance = self.words.anchor_sizes, self.anchors.variance
        self.n_effective = self.anchors.n_effective
        self._squares = squared_lengths(self.vectors)

    @property
    def hyperparameters(self) -> Floats:
        return np.append(self.words.hyperparameters, [self.variance, self.n_effective])

    @hyperparameters.setter
    def hyperparameters(self, values: Floats) -> None:
        if not (values[1] > 0 and values[2] >= 0):
            raise ValueError("a setting of the vectors is out of range")
        self.words.hyperparameters = values[:1]
        self.variance, self.n_effective = values[1:].tolist()

    def family(self, labels: Counts, n_slots: int) -> WordsAndVector:
        spheres = self.anchors.adding(one_hot(labels, n_slots), self.vectors)
        return spheres._replace(variance=self.variance, n_effective=self.n_effective).family(
            self.words.family(labels, n_slots), self.vectors, self._squares
        )

    def log_marginal(self, family: WordsAndVector) -> float:
        """Up to a constant, if there are anchors."""
        costs = self._scatter(family) / family.variance
        costs += len(self.vectors) * np.log(family.variance)
        costs += np.log1p(family.sizes / family.shrinkage).sum()
        return float(self.words.log_marginal(family.words) - family.n_effective / 2 * costs)

    def learn(self, family: WordsAndVector, rng: np.random.Generator) -> WordsAndVector:
        if self.learns and family.n_effective:
            scatter = self._scatter(family) + PRIOR_ROWS * self.anchors.variance
            n_free = family.n_effective * (len(self.vectors) + PRIOR_ROWS)
            self.variance = family.n_effective * scatter / rng.chisquare(n_free)
        return family._replace(words=self.words.learn(family.words, rng), variance=self.variance)

    def tune(self, family: WordsAndVector) -> float:
        if np.count_nonzero(family.sizes >= _LEAST_ROWS) < self.least_clusters:
            most = _MOST_SHARPENING * self.anchors.n_effective
            self.n_effective = min(_SHARPENING * self.n_effective, most)
        return 0.0

    def part(self, family: WordsAndVector) -> WordsAndVector:
        """The words. Beside the noise of a few vectors, they cannot start a split."""
        return family._replace(n_effective=0.0)

    def _scatter(self, family: WordsAndVector) -> float:
        explained = family.sum_squares / (family.sizes + family.shrinkage)
        return float(self._squares.sum() - explained.sum())
