"""A sweeper whose tokens lie on a GPU. It takes the word table and the averages there too.

The sampler keeps only a few numbers for each topic. Every sweep is one in which documents are
independent.
"""

from typing import Any, cast

import numpy as np

from stickbreak.arrays import CountMatrix, Floats, Ints, TopicIds
from stickbreak.errors import InputError
from stickbreak.gpu.averages import DeviceAverages
from stickbreak.gpu.driver import checked_width, downloaded, require_device_memory, uploaded, zeros
from stickbreak.gpu.table import DeviceTable
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.averages import Averages
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import HALVES_PRIOR, SplitProposal
from stickbreak.inference.topics.independent import SweepPlan
from stickbreak.inference.topics.passes import Links
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.inference.topics.word_tables import DenseTable
from stickbreak.kernels.cuda import documents, tables, topic_pairs
from stickbreak.kernels.cuda.compiler import WARP, Kernel, blocks_for
from stickbreak.kernels.cuda.sweep import resampler
from stickbreak.kernels.topics.drawn_topics import PIN
from stickbreak.parallel.threads import Threads

_HALVING_SWEEPS = 20  # More than the processor's, since no token sees another's choice.
_LONGEST = 1 << 24  # A single counts no further.
_EVIDENCE_ROWS = 64  # Documents that add to one row wait for each other.


class CudaSweeper:
    """Its counts must start with the dense table."""

    collects_documents = True

    def __init__(self, tokens: Tokens, topics: TopicIds) -> None:
        if tokens.lengths.max() > _LONGEST or tokens.frequencies.max() >= PIN:
            raise InputError(
                f"On a GPU a document may have up to {_LONGEST:,} tokens, and a word fewer than "
                f"{PIN:,}; cut the documents up, or use the processor."
            )
        self._doc_starts = uploaded(tokens.doc_starts, np.int64)
        self._words = uploaded(tokens.words)
        # A sweep lasts until its last document ends, so the longest start first.
        self._order = uploaded(np.argsort(-tokens.lengths, kind="stable"), np.uint32)
        self._token_blocks = blocks_for(len(topics), WARP)
        self.assign(topics)

    def assignments(self) -> TopicIds:
        return downloaded(self._topics)

    def assign(self, topics: TopicIds) -> None:
        self._topics = uploaded(topics)

    def relabel(self, targets: Ints, threads: Threads) -> None:
        tables.relabel(self._token_blocks, self._topics, uploaded(targets, np.uint16))

    def sweep(
        self,
        counts: TopicCounts,
        new: NewTopics,
        rng: np.random.Generator,
        threads: Threads,
        may_be_stale: bool = False,
    ) -> None:
        table, is_stale = _resident(counts), may_be_stale and counts.tokens.is_large
        plan = SweepPlan.opening(counts, new, not is_stale, rng, threads)
        width = len(table.totals)
        prior = uploaded(np.pad(plan.doc_prior, (0, width - len(plan.doc_prior))), np.float32)
        if plan.is_exact or not table.is_frozen:
            table.freeze(plan.is_exact, plan.word_prior, plan.table_seed)
        resampler(width)(
            len(self._order),
            self._order,
            self._doc_starts,
            self._words,
            self._topics,
            table.layout,
            table.weights,
            table.totals,
            prior,
            np.float32(plan.word_prior * is_stale),  # Drawn weights include it.
            np.float32(is_stale),
            plan.token_seed,
        )
        counts.topic_totals = table.recount()

    def collect(self, averages: Averages, counts: TopicCounts, threads: Threads) -> Averages:
        averages = DeviceAverages.of(averages)
        averages.add(_resident(counts), counts.doc_prior, threads)
        self._by_document(documents.add_doc_counts, counts.width, self._topics, averages.doc_sums)
        return averages

    def largest_counts(self, width: int, threads: Threads) -> Ints:
        return self._tally(documents.largest_doc_counts, width, width)

    def doc_histogram(self, starts: Ints, size: int, threads: Threads) -> Ints:
        return self._tally(documents.doc_count_histogram, len(starts), size, uploaded(starts))

    def count_tables(self, prior: Floats, seed: int, threads: Threads) -> Ints:
        return self._tally(documents.count_tables, len(prior), len(prior), uploaded(prior), seed)

    def token_evidence(self, counts: TopicCounts, links: Links, threads: Threads) -> Floats:
        state = self._words, self._topics, _resident(counts).layout, uploaded(counts.masses)
        priors = uploaded(counts.doc_prior), float(counts.word_prior)
        units = zeros((_EVIDENCE_ROWS, len(links.partners)), np.int64)
        arguments = *state, *priors, *(uploaded(part, np.int64) for part in links), units
        self._by_document(topic_pairs.token_terms, 2 * counts.width, *arguments)
        return np.asarray(downloaded(units).sum(axis=0) / topic_pairs.UNITS_A_NAT)

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        """All the topics are halved at once, in the table itself."""
        if not proposals:
            return
        targets, partners = np.tile(np.arange(counts.width), (2, 1))
        table, chances = _resident(counts), np.zeros(counts.width)
        for slot, spare, moves_all, _ in proposals:
            targets[slot], chances[slot] = spare, 1 if moves_all else 0.5
            if not moves_all:
                partners[[slot, spare]] = spare, slot
        rng = np.random.default_rng(proposals[0].seed)
        first, *seeds = rng.integers(2**63, size=1 + _HALVING_SWEEPS).tolist()
        state = self._words, self._topics, table.layout
        topic_pairs.scatter(self._token_blocks, *state, uploaded(targets), uploaded(chances), first)
        frozen = table.weights, table.totals, uploaded(partners)
        priors = HALVES_PRIOR, float(counts.word_prior)
        with counts.pinned():
            for seed in seeds:
                table.freeze()
                self._by_document(topic_pairs.halve, counts.width, *state, *frozen, *priors, seed)
        counts.topic_totals = table.recount()

    def _by_document(self, kernel: Kernel, n_shared: int, *arguments: Any) -> None:
        kernel(len(self._order), self._doc_starts, *arguments, n_shared=n_shared)

    def _tally(self, kernel: Kernel, width: int, size: int, *arguments: Any) -> Ints:
        tally = zeros((int(size),), np.int32)
        self._by_document(kernel, width, self._topics, *arguments, tally)
        return downloaded(tally).astype(np.int64)


def _resident(counts: TopicCounts) -> DeviceTable:
    """A fit, or a resumed one, begins with its table on the host."""
    if isinstance(counts.table, DenseTable):
        counts.table = DeviceTable(counts.table)
    return cast(DeviceTable, counts.table)


def require_room(counts: CountMatrix, n_topics: int, n_chains: int) -> None:
    """Each chain has its tokens, three tables by word and one by document."""
    (n_docs, n_words), n_tokens = counts.shape, int(counts.data.sum(dtype=np.int64))
    n_bytes = 6 * n_tokens + 12 * n_docs + 4 * checked_width(n_topics) * (3 * n_words + n_docs)
    job = f"A model of {n_topics:,} topics, {n_tokens:,} tokens and {n_docs:,} documents"
    require_device_memory(n_chains * n_bytes, job)
