"""What both samplers of the HDP (Teh, Jordan, Beal and Blei 2006) share.

Given the corpus-wide topic weights τ, the HDP is LDA whose document prior is α·τ, so the state
keeps that product. A sweep moves tokens, counts tables, and redraws α, γ and τ from those counts.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.inference.concentrations import resample_concentration
from stickbreak.inference.schedule import MEASURE_EVERY, Measures, Stage, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics import search
from stickbreak.inference.topics.polya import log_joint
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.kernels.topics.dense_sweep import LEAST_PRIOR
from stickbreak.kernels.vectors import LANES, padded
from stickbreak.major import is_major
from stickbreak.storage import checked

_MERGE_PASSES = {Stage.SEARCH: 2, Stage.SETTLE: 4}


@dataclass
class HDPSampler(TopicSampler):
    doc_concentration: float  # α
    corpus_concentration: float  # γ
    max_topics: int
    unused: float = 0.0  # α times the weight of all unused topics
    n_tables: float = 0.0

    def __post_init__(self) -> None:
        state = self.state
        state.doc_prior[state.topic_totals == 0] = 0
        self.unused = self.doc_concentration / (state.n_topics + 1)
        state.doc_prior *= (self.doc_concentration - self.unused) / state.doc_prior.sum()
        self.rearranged(self.random(Step(0, Stage.SEARCH)))

    @abstractmethod
    def move_tokens(self, rng: np.random.Generator, threads: Threads) -> None: ...

    @abstractmethod
    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        """Return the number of tables that serve each slot."""

    def rearranged(self, rng: np.random.Generator) -> None:
        """Catch up with topics that were changed from outside."""

    def sweep(self, step: Step, threads: Threads) -> None:
        # Merges come just before a measurement and splits just after, so the trace never counts
        # a topic that has not been tested.
        rng, state = self.random(step), self.state
        if step.stage is Stage.SEARCH and step.number % MEASURE_EVERY == 1 and step.number > 1:
            search.split_topics(state, self.max_topics - state.n_topics, rng, threads)
            self.rearranged(rng)
        self.move_tokens(rng, threads)
        self._release_slots()
        self._redraw_weights(self.count_tables(rng, threads), rng)
        if step.stage is not Stage.SAMPLE and step.number % MEASURE_EVERY == 0:
            search.merge_topics(state, _MERGE_PASSES[step.stage], threads)
            self.rearranged(rng)

    def with_anchors(self, tables: Ints) -> Floats:
        anchored = self.state.anchors.sizes
        return np.pad(anchored, (0, len(tables) - len(anchored))) + tables

    def _redraw_weights(self, own_tables: Ints, rng: np.random.Generator) -> None:
        """Redraw the concentrations, and only then τ, which the step for γ integrates out."""
        state, tables = self.state, self.with_anchors(own_tables)
        live, self.n_tables = np.flatnonzero(tables), float(tables.sum())
        if self.learn_priors:
            self.corpus_concentration = resample_concentration(
                self.corpus_concentration, len(live), np.array([self.n_tables]), rng
            )
            self.doc_concentration = resample_concentration(
                self.doc_concentration, int(own_tables.sum()), state.tokens.lengths, rng
            )
        weights = rng.standard_gamma(np.append(tables[live], self.corpus_concentration))
        prior = self.doc_concentration * weights / weights.sum()
        state.doc_prior[live], self.unused = np.maximum(prior[:-1], LEAST_PRIOR), float(prior[-1])

    def _release_slots(self) -> None:
        """Free the slots of topics that died, and close ranks if that leaves wide gaps."""
        state = self.state
        at_peak, dead = state.n_topics, state.topic_totals == 0
        last = np.flatnonzero(state.doc_prior)[-1]
        state.doc_prior[dead] = 0
        if state.averages:
            state.averages.restart(dead)
        if last >= at_peak + 2 * LANES + state.tokens.n_blocks:
            state.keep(np.flatnonzero(~dead), padded(at_peak + state.wanted_spares))

    def measure(self, threads: Threads) -> Measures:
        totals = self.state.topic_totals
        return {
            "log_likelihood": log_joint(self.state, threads, self.unused),
            "n_components": int(np.count_nonzero(totals)),
            "n_major": int(is_major(totals).sum()),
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
