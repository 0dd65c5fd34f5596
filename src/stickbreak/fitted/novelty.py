"""Novelty: the share of the fitted items that a model explains better than a given one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.corpus import Corpus, runs, sampled
from stickbreak.fitted.items import EmbeddedCounts, Items, item_lengths, take_rows
from stickbreak.parallel.threads import Threads

if TYPE_CHECKING:
    from stickbreak.fitted.protocol import FittedModel

_LEVELS = np.linspace(0, 1, 201)
MOST_ROWS, _MOST_TOKENS = 2000, 300_000


@dataclass(frozen=True)
class NoveltyScale:
    """Quantiles of the fitted items' surprise, each scored as if it had been left out of the fit.

    So a new item from the same source is about equally likely to get any novelty from 0 to 1.
    """

    quantiles: Floats
    n_items: int

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(len(_LEVELS)), 0)

    @classmethod
    def from_array(cls, array: Array) -> Self:
        """Rebuild what `to_array` returned, or raise ValueError."""
        array = array.astype(float).reshape(len(_LEVELS) + 1)
        if not np.isfinite(array).all() or array[-1] < 1:
            raise ValueError("the scale of novelty is malformed")
        return cls(np.sort(array[:-1]), int(array[-1]))

    def to_array(self) -> Floats:
        return np.append(self.quantiles, self.n_items)

    def __call__(self, surprises: Floats) -> Floats:
        # Among equal quantiles interpolation takes the last; from both ends, ties get the middle.
        rising = np.interp(surprises, self.quantiles, _LEVELS)
        falling = np.interp(-surprises, -self.quantiles[::-1], _LEVELS[::-1])
        return np.asarray((rising + falling) / 2)

    def pooled(self, other: Self) -> Self:
        """The scale of both sets of items together."""
        values, n_items = np.r_[self.quantiles, other.quantiles], self.n_items + other.n_items
        weights = np.repeat([self.n_items, other.n_items], len(_LEVELS))
        return type(self)(
            np.quantile(values, _LEVELS, weights=weights, method="inverted_cdf"), n_items
        )


def surprises(
    model: "FittedModel", items: Items, log_fits: Floats, weighted: CountMatrix | None = None
) -> Floats:
    """Return, for each row, minus its log density, or minus its log probability for each word.

    A corpus also knows its words outside the vocabulary. Each counts as a word that was seen once.
    `weighted` are its counts as they were explained, if the words have weights.
    """
    if isinstance(items, EmbeddedCounts):
        return _of_embedded(model, items, log_fits)
    lengths, nats = item_lengths(items) if weighted is None else weighted.sum(axis=1), -log_fits
    if isinstance(items, Corpus):
        lengths = items.sum_by_row(lengths + items.unknown)
        nats = items.sum_by_row(items.unknown * _unknown_cost(model) + nats)
    return np.asarray(nats / np.where(lengths > 0, lengths, np.nan))


def _of_embedded(model: "FittedModel", items: EmbeddedCounts, log_fits: Floats) -> Floats:
    """The vector's surprise plus that of an average word, so that length does not count.

    Fits that leave their rows out have a second column, of the vectors alone. A text with no words
    counts as having an unknown one.
    """
    if log_fits.ndim == 1:
        log_fits = np.c_[log_fits, model.explain(items.without_words(), Threads()).log_fits]
    (of_both, of_vectors), n_known = log_fits.T, items.counts.sum(axis=1)
    n_unknown = np.maximum(items.unknown, n_known == 0)
    of_words = of_both - of_vectors - n_unknown * _unknown_cost(model)
    return np.asarray(-of_vectors - of_words / (n_known + n_unknown))


def _unknown_cost(model: "FittedModel") -> float:
    return float(np.log(model.word_profile.counts.data.sum(dtype=float) + model.n_features))


def learn_scale(
    model: "FittedModel",
    items: Items,
    sizes: Ints,
    left_out_fits: Callable[[Ints, Threads], Floats],
    earlier: NoveltyScale | None,
    threads: Threads,
    most_rows: int = MOST_ROWS,
) -> NoveltyScale:
    """Return the scale of the rows that a model has just fitted, pooled with any earlier one.

    `sizes` are the rows' tokens or numbers, by which a sample of them is kept cheap to score.
    """
    if isinstance(items, Corpus):
        sizes = items.row_lengths  # Thinning may have cut them.
    elif isinstance(items, EmbeddedCounts):
        sizes = item_lengths(items)  # A text with no words still has its vector.
    rows = sampled(sizes, _MOST_TOKENS, most_rows)
    passages = runs(items.row_starts, rows) if isinstance(items, Corpus) else rows
    found = surprises(model, take_rows(items, rows), left_out_fits(passages, threads))
    scale = NoveltyScale(np.quantile(found, _LEVELS), int(np.count_nonzero(sizes)))
    return earlier.pooled(scale) if earlier and earlier.n_items else scale
