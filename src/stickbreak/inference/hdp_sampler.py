"""The HDP by direct assignment (Teh, Jordan, Beal and Blei 2006).

Given the corpus-wide topic weights τ, the HDP is LDA whose document prior is α·τ. So the state
keeps that product, and a sweep is LDA's, followed by new weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Ints
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.concentrations import resample_concentration
from stickbreak.inference.polya import log_joint
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.threads import Threads
from stickbreak.inference.token_state import TokenState
from stickbreak.inference.topic_sampler import TopicSampler
from stickbreak.kernels.tallies import count_tables
from stickbreak.kernels.token_sweep import LEAST_PRIOR
from stickbreak.kernels.vectors import LANES, padded
from stickbreak.storage import checked
from stickbreak.weights import is_major


@dataclass
class HDPDirect(TopicSampler):
    doc_concentration: float  # α
    corpus_concentration: float  # γ
    max_topics: int
    unused: float = 0.0  # α times the weight of all unused topics

    @classmethod
    def initialise(
        cls,
        tokens: Tokens,
        n_topics: int,
        doc_concentration: float,
        corpus_concentration: float,
        word_prior: float,
        max_topics: int,
        learn_priors: bool,
        seed: int,
    ) -> Self:
        rng = np.random.default_rng(seed)
        topics = rng.integers(n_topics, size=len(tokens.words), dtype=np.uint16)
        share = doc_concentration / (n_topics + 1)
        state = TokenState.initialise(tokens, topics, np.full(n_topics, share), word_prior)
        state.doc_prior[state.topic_totals == 0] = 0
        unused = doc_concentration - state.doc_prior.sum()
        return cls(
            state, seed, learn_priors, doc_concentration, corpus_concentration, max_topics, unused
        )

    def sweep(self, step: Step, threads: Threads) -> None:
        rng = self.random(step)
        self.state.resample(rng, threads, self.unused, self.corpus_concentration, self.max_topics)
        self._release_slots()
        self.redraw_weights(self.draw_tables(rng, threads), rng)

    def draw_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        """Draw the number of tables that serve each topic, given the tokens' topics."""
        state, seed = self.state, int(rng.integers(2**63))

        def count(docs: tuple[int, int]) -> Ints:
            starts = state.tokens.doc_starts[docs[0] : docs[1] + 1]
            return count_tables(starts, state.topics, state.doc_prior, seed)

        return np.asarray(np.sum(threads.map(count, state.tokens.doc_ranges), axis=0))

    def redraw_weights(self, tables: Ints, rng: np.random.Generator) -> None:
        """Redraw the concentrations, and only then τ, which the step for γ integrates out."""
        state, live, n_tables = self.state, np.flatnonzero(tables), int(tables.sum())
        if self.learn_priors:
            self.corpus_concentration = resample_concentration(
                self.corpus_concentration, len(live), np.array([n_tables]), rng
            )
            self.doc_concentration = resample_concentration(
                self.doc_concentration, n_tables, state.tokens.lengths, rng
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

    def measure(self) -> Measures:
        totals = self.state.topic_totals
        return {
            "log_likelihood": log_joint(self.state, self.unused),
            "n_components": int(np.count_nonzero(totals)),
            "n_major": int(is_major(totals).sum()),
            "doc_concentration": self.doc_concentration,
            "corpus_concentration": self.corpus_concentration,
        }

    def snapshot(self) -> dict[str, Array]:
        scalars = self.doc_concentration, self.corpus_concentration, self.unused
        return super().snapshot() | {"concentrations": np.array(scalars, np.float64)}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        super().restore(snapshot)
        scalars = checked(snapshot["concentrations"], np.float64, (3,)).tolist()
        self.doc_concentration, self.corpus_concentration, self.unused = scalars
