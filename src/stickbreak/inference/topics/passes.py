"""A sweeper's passes other than the sweep, for processors, as sums over runs of documents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stickbreak.arrays import Array, Floats, Ints, TopicIds
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal, split_tokens
from stickbreak.inference.topics.independent import DocumentRange
from stickbreak.inference.topics.word_tables import WordTable
from stickbreak.kernels.topics import tallies
from stickbreak.kernels.topics.topic_pairs import token_terms
from stickbreak.parallel.threads import Threads

_POWERS = 2 ** np.arange(32)
_UNITS_A_NAT = 2**20  # Evidence is summed in whole units, so that the order cannot matter.


class Links(NamedTuple):
    """Pairs of topics, in both directions: topic k has `partners[starts[k] : starts[k + 1]]`."""

    starts: Ints
    partners: Ints


class RunPasses(ABC):
    """What `Sweeper` asks for, given a way to sum over `Tokens.runs`."""

    @abstractmethod
    def assignments(self) -> TopicIds: ...

    @abstractmethod
    def assign(self, topics: TopicIds) -> None: ...

    @abstractmethod
    def total(self, function: Callable[..., Ints], threads: Threads, *arguments: Any) -> Ints:
        """Sum the whole numbers `function(documents, *arguments)` over the runs."""

    @abstractmethod
    def total_with_table(
        self, function: Callable[..., Ints], table: WordTable, threads: Threads, *arguments: Any
    ) -> Ints:
        """Likewise for `function(documents, first_word, slab, *arguments)`, and over the slabs."""

    def largest_counts(self, width: int, threads: Threads) -> Ints:
        return np.asarray(_POWERS[np.count_nonzero(self.total(_powers_reached, threads, width), 1)])

    def doc_histogram(self, starts: Ints, size: int, threads: Threads) -> Ints:
        return self.total(_doc_histogram, threads, starts, size)

    def count_tables(self, prior: Floats, seed: int, threads: Threads) -> Ints:
        return self.total(_tables, threads, prior, seed)

    def token_evidence(self, counts: TopicCounts, links: Links, threads: Threads) -> Floats:
        arguments = counts.masses, counts.doc_prior, counts.word_prior, *links
        return self.total_with_table(_token_terms, counts.table, threads, *arguments) / _UNITS_A_NAT

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        split_tokens(counts, topics := self.assignments(), proposals, threads)
        self.assign(topics)


def _powers_reached(docs: DocumentRange, width: int) -> Ints:
    """Runs are only summed, so each topic's largest count goes as the powers of two up to it."""
    largest = tallies.largest_doc_counts(docs.doc_starts, docs.topics, width)
    return np.asarray(largest[:, None] >= _POWERS, np.int64)


def _doc_histogram(docs: DocumentRange, starts: Ints, size: int) -> Array:
    histogram = np.zeros(size, np.int32)
    tallies.doc_count_histogram(docs.doc_starts, docs.topics, starts, histogram)
    return histogram


def _tables(docs: DocumentRange, prior: Floats, seed: int) -> Ints:
    return tallies.count_tables(docs.doc_starts, docs.topics, docs.first_position, prior, seed)


def _token_terms(docs: DocumentRange, *arguments: Any) -> Ints:
    nats = token_terms(docs.doc_starts, docs.words, docs.topics, *arguments)
    return np.rint(nats * _UNITS_A_NAT).astype(np.int64)
