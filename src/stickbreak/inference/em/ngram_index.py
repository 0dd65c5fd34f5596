"""Numbering the N-grams that occur, so that memory follows the corpus and not V to the power N."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.kernels.ngrams import BOUNDARY, SYMBOL_BITS, DocumentGrams


def events_of(corpus: Corpus, order: int) -> Counts:
    """A row for each word and each end: that symbol, then its history, latest first."""
    words, lengths = corpus.words, corpus.passage_lengths
    docs = np.arange(len(lengths))
    stream = np.full(len(words) + order * len(docs), BOUNDARY, np.int32)
    # The boundaries after one document are its end and the next one's start.
    stream[np.arange(len(words)) + order * docs.repeat(lengths)] = words + 1
    owners = docs.repeat(lengths + 1)
    places = np.arange(len(owners)) + (order - 1) * owners
    return np.stack([stream[places - age] for age in range(order)], axis=1)


@dataclass(frozen=True)
class Grams:
    """Some N-grams, the shorter grams that they end in, and the histories of all of those.

    Grams and histories are numbered by their place among sorted keys, which puts shorter ones
    first. A history's key is that of the next shorter one's number and its own oldest symbol.
    """

    rows: Counts  # (n_full, order) the distinct events, which are the last grams
    endings: Ints  # (order, n_full) the gram that each of them ends in, by length
    gram_keys: Ints
    history_keys: Ints

    @classmethod
    def of(cls, events: Counts) -> tuple[Self, Ints]:
        """Return the grams of some events, and the row of each event."""
        history_keys, gram_keys = [np.array([-1])], list[Ints]()
        histories, endings = np.zeros(len(events), np.int64), []
        for age in range(events.shape[1]):
            if age:
                histories = _enrol(history_keys, histories << SYMBOL_BITS | events[:, age])
            endings.append(_enrol(gram_keys, histories << SYMBOL_BITS | events[:, 0]))
        rows = endings[-1] - sum(map(len, gram_keys[:-1]))
        examples = np.empty(len(gram_keys[-1]), np.int64)
        examples[rows] = np.arange(len(events))
        keys = np.concatenate(gram_keys), np.concatenate(history_keys)
        return cls(events[examples], np.array([ids[examples] for ids in endings]), *keys), rows

    @property
    def order(self) -> int:
        return len(self.endings)

    @property
    def first_full(self) -> int:
        return len(self.gram_keys) - len(self.rows)

    @property
    def histories(self) -> Ints:
        """The history of each gram."""
        return self.gram_keys >> SYMBOL_BITS

    def with_shorter(self, row_counts: Floats) -> Floats:
        """Turn counts of shape (n_full, n_clusters) into counts of every gram."""
        rows = np.tile(np.arange(len(self.rows)), self.order)
        return np.asarray(count_pairs(self.endings.ravel(), rows).astype(float) @ row_counts)

    def locate(self, other: Self) -> tuple[Ints, Ints]:
        """Return the numbers here of another's grams and histories, with -1 for those missing."""
        grams, histories = np.empty_like(other.gram_keys), np.empty_like(other.history_keys)
        found = np.zeros(len(other.rows), np.int64)
        for age, endings in enumerate(other.endings):
            if age:
                found = _find(self.history_keys, found << SYMBOL_BITS | other.rows[:, age])
            histories[other.histories[endings]] = found
            grams[endings] = _find(self.gram_keys, found << SYMBOL_BITS | other.rows[:, 0])
        return grams, histories

    def cells(self, lengths: Ints, rows: Ints, backing_off: bool) -> DocumentGrams:
        """Tally documents, given the row of each of their events."""
        n_docs, n_grams = len(lengths), len(self.gram_keys)
        endings = self.endings if backing_off else self.endings[-1:]
        owners = np.arange(n_docs).repeat(lengths + 1)
        times = count_pairs(np.tile(owners, len(endings)), endings[:, rows].ravel())
        starts, grams = times.indptr.astype(np.int64), times.indices.astype(np.int32)
        shorter = np.full(n_grams, -1)
        shorter[endings[1:]] = endings[:-1]
        docs, targets = np.arange(n_docs).repeat(np.diff(starts)), shorter[grams]
        places = np.searchsorted(docs * n_grams + grams, docs * n_grams + targets) - starts[docs]
        return DocumentGrams(
            starts,
            grams,
            times.data.astype(float),
            self.histories[grams].astype(np.int32),
            np.where(targets < 0, -1, places).astype(np.int32),
            self.first_full,
        )


def count_pairs(rows: Ints, columns: Ints) -> CountMatrix:
    """Count how often each pair occurs."""
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)))


def _enrol(levels: list[Ints], keys: Ints) -> Ints:
    """Add the distinct keys as a further level, and return the number of each key."""
    distinct, places = np.unique(keys, return_inverse=True)
    levels.append(distinct)
    return places + sum(map(len, levels[:-1]))


def _find(known: Ints, keys: Ints) -> Ints:
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)
