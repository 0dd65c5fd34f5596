"""Gibbs sampling for the HDP (Teh, Jordan, Beal and Blei 2006), and its direct-assignment form.

Given the corpus-wide topic weights τ, the HDP is LDA whose document prior is α·τ, so the counts
keep that product. A sweep moves tokens, counts tables, and redraws α, γ and τ from those counts.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.inference.concentrations import resample_concentration
from stickbreak.inference.schedule import MEASURE_EVERY, STALE_SEARCH, Measures, Stage, Step
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp import search
from stickbreak.inference.topics.polya import log_joint
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.inference.topics.token_sweep import NewTopics, wanted_spares
from stickbreak.kernels.topics.dense_sweep import LEAST_PRIOR
from stickbreak.kernels.vectors import LANES, padded
from stickbreak.major import is_major
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_MERGE_PASSES = {Stage.SEARCH: 2, Stage.SETTLE: 4}
# A random start asks for a large α. Near a document's length α unties its tokens, and topics never
# form. So the first sweeps of the search hold it under a share of the mean length.
_EARLY_SWEEPS, _EARLY_CONCENTRATION = 50, 0.4


@dataclass
class HDPSampler(TopicSampler):
    doc_concentration: float  # α
    corpus_concentration: float  # γ
    max_topics: int
    unused: float = 0.0  # α times the weight of all unused topics
    n_tables: float = 0.0

    def __post_init__(self) -> None:
        counts = self.counts
        counts.doc_prior[counts.topic_totals == 0] = 0
        self.unused = self.doc_concentration / (counts.n_topics + 1)
        counts.doc_prior *= (self.doc_concentration - self.unused) / counts.doc_prior.sum()
        self.after_reassignment(self.random(Step(0, Stage.SEARCH)))

    @abstractmethod
    def move_tokens(self, stage: Stage, rng: np.random.Generator, threads: Threads) -> None: ...

    @abstractmethod
    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        """Return the number of tables that serve each slot."""

    def after_reassignment(self, rng: np.random.Generator) -> None:
        """Called when the start or the search, and not a sweep, has set the tokens' topics."""

    def sweep(self, step: Step, threads: Threads) -> None:
        # Merges come just before a measurement and splits just after, so the trace never counts
        # a topic that has not been tested.
        rng, counts = self.random(step), self.counts
        if step.stage is Stage.SEARCH and step.number % MEASURE_EVERY == 1 and step.number > 1:
            room = self.max_topics - counts.n_topics
            search.split_topics(counts, self.sweeper, room, rng, threads)
            self.after_reassignment(rng)
        with counts.pinned():
            self.move_tokens(step.stage, rng, threads)
        self._release_slots(threads)
        self._redraw_weights(self.count_tables(rng, threads), step, rng)
        if step.stage is not Stage.SAMPLE and step.number % MEASURE_EVERY == 0:
            search.merge_topics(counts, self.sweeper, _MERGE_PASSES[step.stage], threads)
            self.after_reassignment(rng)

    def with_anchors(self, tables: Ints) -> Floats:
        anchored = self.counts.anchors.weighted_sizes
        return np.pad(anchored, (0, len(tables) - len(anchored))) + tables

    def _redraw_weights(self, own_tables: Ints, step: Step, rng: np.random.Generator) -> None:
        """Redraw the concentrations, and only then τ, which the step for γ integrates out."""
        counts, tables = self.counts, self.with_anchors(own_tables)
        live = np.flatnonzero(tables)
        self.n_tables = float(own_tables.sum() + counts.anchors.sizes.sum())
        if self.learn_priors:
            self.corpus_concentration = resample_concentration(
                self.corpus_concentration, len(live), np.array([self.n_tables]), rng
            )
            self.doc_concentration = resample_concentration(
                self.doc_concentration, int(own_tables.sum()), counts.tokens.lengths, rng
            )
            if step.stage is Stage.SEARCH and step.number <= _EARLY_SWEEPS:
                mean_length = len(counts.tokens.words) / np.count_nonzero(counts.tokens.lengths)
                most = _EARLY_CONCENTRATION * float(mean_length)
                self.doc_concentration = min(self.doc_concentration, most)
        weights = rng.standard_gamma(np.append(tables[live], self.corpus_concentration))
        prior = self.doc_concentration * weights / weights.sum()
        counts.doc_prior[live], self.unused = np.maximum(prior[:-1], LEAST_PRIOR), float(prior[-1])

    def _release_slots(self, threads: Threads) -> None:
        """Free the slots of topics that died, and compact the rest if that leaves wide gaps."""
        counts = self.counts
        at_peak, dead = counts.n_topics, counts.topic_totals == 0
        last = np.flatnonzero(counts.doc_prior)[-1]
        counts.doc_prior[dead] = 0
        if self.averages:
            self.averages.restart(dead)
        if last >= padded(at_peak + LANES // 2 + counts.tokens.n_blocks):
            live = np.flatnonzero(~dead)
            width = min(padded(at_peak + wanted_spares(counts.tokens)), counts.width)
            self.sweeper.relabel(counts.keep(live, width, threads), threads)
            if self.averages:
                self.averages.keep(live, width)

    def measure(self, threads: Threads) -> Measures:
        major = is_major(totals := self.counts.topic_totals)
        return {
            "log_likelihood": log_joint(self.counts, self.sweeper, threads, self.unused),
            "n_components": int(np.count_nonzero(totals)),
            "n_major": int(major.sum()),
            "major_fit": _fit_of(self.counts, major, threads),
            "n_tables": self.n_tables,
            "doc_concentration": self.doc_concentration,
            "corpus_concentration": self.corpus_concentration,
        }

    def snapshot(self) -> dict[str, Array]:
        scalars = self.doc_concentration, self.corpus_concentration, self.unused, self.n_tables
        return super().snapshot() | {"scalars": np.array(scalars, np.float64)}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        super().restore(snapshot)
        scalars = checked(snapshot["scalars"], np.float64, (4,)).tolist()
        self.doc_concentration, self.corpus_concentration, self.unused, self.n_tables = scalars


class HDPDirect(HDPSampler):
    """Direct assignment: LDA's token step, with tables drawn only to be counted."""

    def move_tokens(self, stage: Stage, rng: np.random.Generator, threads: Threads) -> None:
        new = NewTopics(self.unused, self.corpus_concentration, self.max_topics)
        self.sweeper.sweep(self.counts, new, rng, threads, may_be_stale=stage is Stage.SEARCH)

    def measure(self, threads: Threads) -> Measures:
        return {**super().measure(threads), **(STALE_SEARCH if self.counts.tokens.is_large else {})}

    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        return self.sweeper.count_tables(self.counts.doc_prior, int(rng.integers(2**62)), threads)


def _fit_of(counts: TopicCounts, slots: Flags, threads: Threads) -> float:
    """The mean log probability of some topics' tokens, each given the rest of its topic."""
    table, totals = counts.table.to_sparse(threads), counts.topic_totals[slots]
    cells = table.data.compress(slots.take(table.indices))
    words = cells @ np.log(cells - 1 + counts.word_prior)
    sizes = totals @ np.log(totals - 1 + counts.n_words * counts.word_prior)
    return float((words - sizes) / totals.sum())
