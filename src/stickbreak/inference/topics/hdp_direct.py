"""The HDP by direct assignment: LDA's token step, with tables drawn only to be counted."""

import numpy as np

from stickbreak.arrays import Floats, Ints
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.hdp_sampler import HDPSampler
from stickbreak.inference.topics.token_state import DocumentRange
from stickbreak.kernels.topics.tallies import count_tables


class HDPDirect(HDPSampler):
    def move_tokens(self, rng: np.random.Generator, threads: Threads) -> None:
        self.state.resample(rng, threads, self.unused, self.corpus_concentration, self.max_topics)

    def count_tables(self, rng: np.random.Generator, threads: Threads) -> Ints:
        return self.state.total(_tables, threads, self.state.doc_prior, int(rng.integers(2**62)))


def _tables(part: DocumentRange, prior: Floats, seed: int) -> Ints:
    return count_tables(part.doc_starts, part.topics, prior, seed + part.stream)
