"""The HDP as a Chinese restaurant franchise: tokens sit at tables, and tables choose topics.

With the seating held fixed, the tables are the items of a Dirichlet-process mixture, and take
that model's moves. Every move runs on one thread, and is exact for a corpus of any size.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from stickbreak.arrays import Array, Counts, Flags, Ints
from stickbreak.inference.schedule import Stage
from stickbreak.inference.topics.hdp.sampler import HDPSampler
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.kernels.mixtures import partition_moves
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.mixtures.partition_moves import Partition
from stickbreak.kernels.topics import seating
from stickbreak.kernels.topics.dense_sweep import LEAST_PRIOR
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_PROPOSALS = 5


@dataclass
class HDPFranchise(HDPSampler):
    sweeper: ThreadSweeper  # The franchise's own kernels change its topics in place.
    seats: Counts = field(init=False)  # (n_tokens,) each one's table within its document

    def after_reassignment(self, rng: np.random.Generator) -> None:
        counts, seed = self.counts, int(rng.integers(2**63))
        self.seats = np.empty(len(self.sweeper.topics), np.int32)
        seating.seat_by_topic(
            counts.tokens.doc_starts, self.sweeper.topics, counts.doc_prior, self.seats, seed
        )

    def move_tokens(self, stage: Stage, rng: np.random.Generator, threads: Threads) -> None:
        self.token_step(rng, threads)
        self.table_step(rng)
        self.split_merge(rng)

    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        return np.bincount(self._tables()[2], minlength=self.counts.width)

    def token_step(self, rng: np.random.Generator, threads: Threads) -> None:
        counts, seed, token = self.counts, int(rng.integers(2**63)), 0
        while token < len(self.sweeper.topics):
            with self._opening_topics() as renewed:
                token = seating.reseat_tokens(
                    counts.tokens.doc_starts,
                    counts.tokens.words,
                    self.sweeper.topics,
                    self.seats,
                    counts.table.layout,
                    counts.topic_totals,
                    self.with_anchors(self.count_tables(rng, threads)),
                    renewed,
                    (self.doc_concentration, self.corpus_concentration, counts.word_prior),
                    self.max_topics,
                    token,
                    seed,
                )

    def table_step(self, rng: np.random.Generator) -> None:
        seed, table, concentration = int(rng.integers(2**63)), 0, self.corpus_concentration
        while True:
            with self._tables_as_items() as (family, partition):
                table = partition_moves.gibbs_sweep(
                    family, partition, concentration, table, False, seed
                )
            if table == len(partition.labels):
                return

    def split_merge(self, rng: np.random.Generator) -> None:
        seed, concentration = int(rng.integers(2**63)), self.corpus_concentration
        with self._tables_as_items() as (family, partition):
            partition_moves.split_merge(family, partition, concentration, _PROPOSALS, seed)

    def _tables(self) -> tuple[Ints, Array, Counts, Counts]:
        tokens = self.counts.tokens
        return seating.group_by_table(
            tokens.doc_starts, tokens.words, self.sweeper.topics, self.seats
        )

    @contextmanager
    def _tables_as_items(self) -> Iterator[tuple[Multinomial, Partition]]:
        counts = self.counts
        starts, words, dishes, table_of_token = self._tables()
        with self._opening_topics() as renewed:
            prior = np.full(counts.n_words, counts.word_prior)
            family = Multinomial.over(
                starts, words, prior, counts.table.layout, counts.topic_totals
            )
            sizes = self.with_anchors(np.bincount(dishes, minlength=counts.width))
            yield family, Partition(dishes, sizes, renewed, len(counts.anchors), self.max_topics)
        self.sweeper.topics[:] = dishes[table_of_token]

    @contextmanager
    def _opening_topics(self) -> Iterator[Flags]:
        """Make room for new topics, and afterwards register those that a kernel flags."""
        counts = self.counts
        counts.spare_slots(at_least=_PROPOSALS)
        renewed = np.zeros(counts.width, bool)
        yield renewed
        renewed[: len(counts.anchors)] = False  # An anchored topic lasts through any move.
        counts.doc_prior[renewed] = LEAST_PRIOR  # Not spare; the sweep ends by drawing its weight.
        if self.averages:
            self.averages.restart(renewed)

    def snapshot(self) -> dict[str, Array]:
        return super().snapshot() | {"seats": self.seats.copy()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        super().restore(snapshot)
        self.seats = checked(snapshot["seats"], np.int32, self.seats.shape)
        lengths = self.counts.tokens.lengths
        if (self.seats >= lengths.repeat(lengths)).any():
            raise ValueError("a token sits at a table that cannot exist")
        _, _, dishes, table_of_token = self._tables()
        if (dishes[table_of_token] != self.sweeper.topics).any():
            raise ValueError("a table has two dishes")
