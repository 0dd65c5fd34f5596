"""One smoothed N-gram model for each cluster: counting it, scoring with it and writing with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.inference.em.ngram_index import Grams, events_of
from stickbreak.kernels.ngrams import DocumentGrams, GramCounts, score_sequences, write_documents
from stickbreak.kernels.smoothing import presence
from stickbreak.parallel.threads import Threads, equal_ranges
from stickbreak.storage import checked

MAX_ORDER = 4

_CELLS_A_TASK = 50_000


class NGramSmoothing(NamedTuple):
    n_outcomes: int  # The words and the end symbol.
    witten_bell: bool
    pseudo_count: float  # Otherwise: added to every count.

    def tables(self, grams: Grams, counts: Floats) -> GramCounts:
        """Sum the counts of all grams, of shape (n_grams, n_clusters), by history."""
        n_grams = len(counts)
        columns = np.ones(n_grams), grams.histories, np.arange(n_grams + 1)
        by_history = sparse.csc_array(columns, (len(grams.history_keys), n_grams))
        totals, types = np.asarray(by_history @ counts), np.asarray(by_history @ presence(counts))
        mass = self.pseudo_count * self.n_outcomes
        return GramCounts(counts, totals, types, self.n_outcomes, self.witten_bell, mass)

    def penalty(self, grams: Grams, tables: GramCounts) -> float:
        """What additive smoothing adds to the objective of EM, up to a constant: the pseudo-count
        times the sum of ln P(outcome | history), over the full histories in `grams`."""
        if self.witten_bell:
            return 0.0
        first_history = grams.histories[grams.first_full]
        seen = np.log1p(tables.counts[grams.first_full :] / self.pseudo_count).sum()
        totals = np.log1p(tables.totals[first_history:] / tables.additive_mass).sum()
        return float(self.pseudo_count * seen - tables.additive_mass * totals)


@dataclass(frozen=True)
class NGramModels:
    grams: Grams
    row_counts: Floats  # (n_full, n_clusters) of the grams of full order
    smoothing: NGramSmoothing

    def to_arrays(self) -> dict[str, Array]:
        return {"grams": self.grams.rows, "counts": np.ascontiguousarray(self.row_counts)}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], n_clusters: int, smoothing: NGramSmoothing
    ) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        events = checked(arrays["grams"], np.int32, (None, None), below=smoothing.n_outcomes)
        counts = checked(arrays["counts"], np.float64, (len(events), n_clusters), below=2**40)
        if not 1 <= events.shape[1] <= MAX_ORDER:
            raise ValueError("the order is out of range")
        grams, rows = Grams.of(events)
        if not np.array_equal(rows, np.arange(len(events))):
            raise ValueError("the grams are out of order")
        if counts[events[:, 0] == 0].sum() < 0.99:
            raise ValueError("the clusters are empty")
        return cls(grams, counts, smoothing)

    @cached_property
    def tables(self) -> GramCounts:
        return self.smoothing.tables(self.grams, self.grams.with_shorter(self.row_counts))

    def symbol_counts(self) -> Floats:
        """How often each cluster holds each outcome, of shape (n_clusters, n_outcomes)."""
        outcomes, n_outcomes = self.grams.rows[:, 0], self.smoothing.n_outcomes
        return np.array([np.bincount(outcomes, c, n_outcomes) for c in self.row_counts.T])

    def counts_by_label(self, documents: Corpus, labels: Ints) -> CountMatrix:
        """Count the known grams of full order in some documents, in a row for each label."""
        own, rows = Grams.of(events_of(documents, self.grams.order))
        grams = self.grams.locate(own)[0][own.first_full + rows] - self.grams.first_full
        cells = labels.repeat(documents.passage_lengths + 1)[grams >= 0], grams[grams >= 0]
        shape = labels.max() + 1, len(self.row_counts)
        return sparse.csr_array((np.ones(len(cells[0])), cells), shape)

    def score(self, documents: Corpus, threads: Threads, left_out: Floats | None) -> Floats:
        """Return ln P(document | cluster), of shape (n_docs, n_clusters)."""
        own, rows = Grams.of(events_of(documents, self.grams.order))
        (grams, histories), known = self.grams.locate(own), self.tables
        tables = known._replace(
            counts=known.counts[grams] * (grams >= 0)[:, None],
            totals=known.totals[histories] * (histories >= 0)[:, None],
            types=known.types[histories] * (histories >= 0)[:, None],
        )
        cells = own.cells(documents.passage_lengths, rows, self.smoothing.witten_bell)
        return _score(cells, tables, threads, left_out)

    def write(self, clusters: Ints, lengths: Ints, seed: int, room: int) -> Corpus | None:
        """Write a document for each of `clusters`, unless that takes more than `room` symbols.

        A length of -1 lets the end symbol decide.
        """
        grams, lengths, words = self.grams, lengths.copy(), np.empty(room, np.int64)
        running = np.zeros((self.row_counts.shape[1], len(grams.gram_keys) + 1))
        np.cumsum(self.tables.counts.T, axis=1, out=running[:, 1:])
        model = grams.history_keys, grams.gram_keys, self.tables, running, grams.order
        if not write_documents(*model, clusters, lengths, seed, words):
            return None
        return Corpus.of_words(words[: lengths.sum()], lengths, self.smoothing.n_outcomes - 1)


@dataclass(frozen=True)
class NGramTraining:
    """Documents to learn from, on top of any counts that were learned before."""

    grams: Grams
    cells: DocumentGrams
    earlier: Floats | None  # (n_grams, n_clusters)
    smoothing: NGramSmoothing

    @classmethod
    def of(
        cls,
        documents: Corpus,
        order: int,
        smoothing: NGramSmoothing,
        earlier: NGramModels | None,
    ) -> Self:
        events = events_of(documents, order)
        grams, rows = Grams.of(events if earlier is None else np.r_[events, earlier.grams.rows])
        cells = grams.cells(documents.passage_lengths, rows[: len(events)], smoothing.witten_bell)
        if earlier is None:
            return cls(grams, cells, None, smoothing)
        row_counts = np.zeros((len(grams.rows), earlier.row_counts.shape[1]))
        row_counts[rows[len(events) :]] = earlier.row_counts
        return cls(grams, cells, grams.with_shorter(row_counts), smoothing)

    def models(self, responsibilities: Floats) -> NGramModels:
        row_counts = self._count(responsibilities)[self.grams.first_full :].copy()
        return NGramModels(self.grams, row_counts, self.smoothing)

    def refit(
        self, responsibilities: Floats, threads: Threads, leave_out: bool
    ) -> tuple[Floats, float]:
        """The M-step. Return ln P(document | cluster) after it, and the smoothing's penalty."""
        tables = self.smoothing.tables(self.grams, self._count(responsibilities))
        scores = _score(self.cells, tables, threads, responsibilities if leave_out else None)
        return scores, self.smoothing.penalty(self.grams, tables)

    @cached_property
    def _gram_docs(self) -> "sparse.csc_array[np.float64]":
        cells = self.cells
        shape = len(self.grams.gram_keys), len(cells.starts) - 1
        return sparse.csc_array((cells.times, cells.grams, cells.starts), shape)

    def _count(self, responsibilities: Floats) -> Floats:
        counts = np.asarray(self._gram_docs @ responsibilities)
        return counts if self.earlier is None else counts + self.earlier


def _score(
    cells: DocumentGrams, tables: GramCounts, threads: Threads, left_out: Floats | None
) -> Floats:
    scores = np.zeros((len(cells.starts) - 1, tables.counts.shape[1]))
    weights = np.zeros_like(scores) if left_out is None else np.ascontiguousarray(left_out)
    threads.map(
        lambda docs: score_sequences(cells, tables, weights, docs[0], docs[1], scores),
        equal_ranges(cells.starts, 1 + len(cells.grams) // _CELLS_A_TASK),
    )
    return scores
