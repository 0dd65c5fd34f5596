"""The HDP by direct assignment: LDA's token step, with tables drawn only to be counted."""

import numpy as np

from stickbreak.arrays import Ints
from stickbreak.inference.hdp_sampler import HDPSampler
from stickbreak.inference.threads import Threads
from stickbreak.kernels.tallies import count_tables


class HDPDirect(HDPSampler):
    def move_tokens(self, rng: np.random.Generator, threads: Threads) -> None:
        self.state.resample(rng, threads, self.unused, self.corpus_concentration, self.max_topics)

    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        state, seed = self.state, int(rng.integers(2**63))

        def count(docs: tuple[int, int]) -> Ints:
            starts = state.tokens.doc_starts[docs[0] : docs[1] + 1]
            return count_tables(starts, state.topics, state.doc_prior, seed)

        return np.asarray(np.sum(threads.map(count, state.tokens.doc_ranges), axis=0))
