"""Sweeps of a mixture of very many documents, which share them among threads.

They mirror those of `topics/independent.py`: the search goes by stale counts, which is an
APPROXIMATION, and later stages by drawn clusters, which is exact.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.corpus import offsets, runs
from stickbreak.inference.dp_mixture.word_components import WordComponents
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.independent import drawn_weights, heaviest_pieces
from stickbreak.kernels.mixtures.independent_documents import draw_labels, take_labels
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.mixtures.partition_moves import Partition
from stickbreak.kernels.mixtures.partition_search import split_greedily
from stickbreak.kernels.topics.drawn_topics import ROUNDING
from stickbreak.parallel.threads import Threads

_MANY = 50_000
_TOKENS_A_WORD = 50  # With fewer, drawn clusters hold on to their documents, and mix too slowly.
_ROUNDS, _DOCUMENTS_A_TASK = 8, 512
_LEAST_OPEN = 0.25  # A cluster's weight, in documents.


def are_many(tokens: Tokens) -> bool:
    return tokens.n_docs >= _MANY


@dataclass
class ManyDocuments(WordComponents):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.search_budget = max(self.tokens.n_docs // 4, 2 * _MANY)

    @property
    def is_worth_drawing(self) -> bool:
        return len(self.tokens.words) >= _TOKENS_A_WORD * len(self.least_prior)

    def stale_step(
        self,
        family: Multinomial,
        partition: Partition,
        concentration: float,
        rng: np.random.Generator,
        threads: Threads,
    ) -> None:
        """Reseat the documents in rounds, each against the counts at its start."""
        seed, labels = int(rng.integers(2**63)), partition.labels
        drawn, cuts = np.empty_like(labels), np.arange(_ROUNDS + 1) * len(labels) // _ROUNDS
        for first, end in pairwise(cuts.tolist()):
            sizes = partition.sizes[: np.flatnonzero(partition.sizes)[-1] + 2]
            _draw(family, labels, sizes, concentration, range(first, end), drawn, seed, threads)
            take_labels(family, partition, drawn, first, end)

    def weights(self, sizes: Floats, concentration: float, rng: np.random.Generator) -> Floats:
        """Draw those of the clusters, and then of some empty ones.

        As in `SweepPlan.opening`, any under a fixed bound are closed, and get a weight of 0.
        """
        *weights, unused = sizes.sum() * rng.dirichlet(np.append(sizes, concentration))
        both = np.r_[weights, heaviest_pieces(unused, concentration, _LEAST_OPEN, rng)]
        return np.where(both >= _LEAST_OPEN, both, 0)

    def drawn_step(
        self,
        family: Multinomial,
        partition: Partition,
        weights: Floats,
        rng: np.random.Generator,
        threads: Threads,
    ) -> None:
        """Reseat them all at once. There must be a slot for each of the `weights`."""
        (table_seed, seed), labels = rng.integers(2**63, size=2).tolist(), partition.labels
        table, totals = drawn_weights(
            family.word_counts, family.word_prior, len(weights), table_seed, threads
        )
        frozen = family._replace(
            word_prior=np.full(len(family.word_prior), ROUNDING),
            prior_mass=0.0,
            word_counts=table.layout,
            totals=totals,
            reinforcement=0.0,
        )
        drawn = np.empty_like(labels)
        _draw(frozen, labels, weights, 0.0, range(len(labels)), drawn, seed, threads)
        take_labels(family, partition, drawn, 0, len(labels))

    def split(
        self,
        family: Multinomial,
        partition: Partition,
        concentration: float,
        clusters: list[Ints],
        rng: np.random.Generator,
        threads: Threads,
    ) -> None:
        """Try the greedy split on each of some clusters, given by their members."""
        tries = zip(clusters, rng.integers(2**63, size=len(clusters)).tolist(), strict=True)
        leaving = threads.map(lambda t: self._leavers(family, partition, concentration, *t), tries)
        labels = partition.labels.copy()
        for members, slot in zip(leaving, np.flatnonzero(partition.sizes == 0), strict=False):
            labels[members] = slot
        take_labels(family, partition, labels, 0, len(labels))

    def _leavers(
        self, family: Multinomial, partition: Partition, concentration: float, own: Ints, seed: int
    ) -> Ints:
        """It works on a copy of the cluster, which also fits in the processor's cache."""
        slot, starts = partition.labels[own[0]], self.tokens.doc_starts
        counts, totals = np.zeros((len(family.word_prior), 2), np.int32), np.zeros(2, np.int32)
        counts[:, 0], totals[0] = family.word_counts[:, slot], family.totals[slot]
        words = offsets(self.tokens.lengths[own]), self.tokens.words[runs(starts, own)]
        halves = partition._replace(
            labels=np.zeros(len(own), np.int32), sizes=np.array([partition.sizes[slot], 0])
        )
        alone = Multinomial.over(*words, family.word_prior, counts, totals), halves, concentration
        split_greedily(*alone, np.arange(len(own)), np.array([0, len(own)]), np.array([0]), seed)
        return own.compress(halves.labels == 1)


def _draw(
    family: Multinomial,
    labels: Counts,
    weights: Floats,
    concentration: float,
    items: range,
    drawn: Counts,
    seed: int,
    threads: Threads,
) -> None:
    totals = family.totals.astype(np.float64)  # So that both steps compile as one.

    def run(first: int) -> None:
        own = family._replace(
            totals=totals, denominators=np.empty_like(totals), exponents=family.exponents.copy()
        )
        end = min(first + step, items.stop)
        draw_labels(own, labels, weights, concentration, first, end, drawn, seed)

    step = max(_DOCUMENTS_A_TASK, len(items) // 128)
    threads.map(run, items[::step])
