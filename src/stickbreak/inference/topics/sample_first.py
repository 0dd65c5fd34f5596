"""A search that starts on a sample of a very large corpus, whose main topics show there too."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stickbreak.arrays import Array, CountMatrix
from stickbreak.corpus import sampled
from stickbreak.inference.schedule import Measures, Stage, Step
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.chain import TopicEstimate
from stickbreak.inference.topics.independent import SweepPlan
from stickbreak.inference.topics.sampler import TopicSampler
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.parallel.threads import ONE_THREAD, Threads
from stickbreak.storage import nested, within

# A sample needs both. The topics of a few long documents are their own, and hold the rest back.
_TOKENS, _DOCUMENTS = 1_000_000, 10_000
_LEAST_RATIO = 10  # Of the corpus to the sample.
_SAMPLE_SWEEPS, _FOLDING_SWEEPS = 100, 3


def sample_of(counts: CountMatrix, tokens: Tokens) -> Tokens | None:
    """None unless the corpus is very large."""
    n_tokens = len(tokens.words)
    wanted = max(_TOKENS, _DOCUMENTS * n_tokens // int(np.count_nonzero(tokens.lengths)))
    if not tokens.is_large or n_tokens < _LEAST_RATIO * wanted:
        return None
    return Tokens.from_counts(counts[sampled(tokens.lengths, wanted)])


@dataclass
class SampleFirst:
    """Its first steps each sweep the sample as often as costs one sweep of the whole."""

    whole: TopicSampler
    scout: TopicSampler | None  # Of the sample, until it has handed over.
    only_resumes: bool = False  # A GPU sweeps the whole sooner, but a checkpoint may hold a sample.

    def __post_init__(self) -> None:
        self._first_scout = self.scout
        if self.only_resumes:
            self.scout = None

    def sweep(self, step: Step, threads: Threads) -> None:
        if scout := self.scout:
            repeats = len(self.whole.counts.tokens.words) // len(scout.counts.tokens.words)
            done = repeats * (step.number - 1)
            if step.stage is Stage.SEARCH and done < _SAMPLE_SWEEPS:
                for number in range(done + 1, min(done + repeats, _SAMPLE_SWEEPS) + 1):
                    scout.sweep(Step(number, Stage.SEARCH), threads)
                return
        self._handed_over(threads).sweep(step, threads)

    def measure(self, threads: Threads) -> Measures:
        return (self.scout or self.whole).measure(threads)

    def collect(self, threads: Threads) -> None:
        self._handed_over(threads).collect(threads)

    def estimate(self, average: bool) -> TopicEstimate:
        return self._handed_over(ONE_THREAD).estimate(average)

    def snapshot(self) -> dict[str, Array]:
        return nested("sample", self.scout.snapshot()) if self.scout else self.whole.snapshot()

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        if self._first_scout and (of_sample := within("sample", snapshot)):
            self.scout = self._first_scout
            self.scout.restore(of_sample)
        else:
            self.scout = self._first_scout = None
            self.whole.restore(snapshot)

    def _handed_over(self, threads: Threads) -> TopicSampler:
        """Give every token a topic under the sample's counts, and the whole its priors."""
        if scout := self.scout:
            counts, rng = scout.counts, scout.random(Step(0, Stage.SAMPLE))
            sweeper = ThreadSweeper(self.whole.counts.tokens, self.whole.assignments())
            live = np.flatnonzero(counts.doc_prior)
            sweeper.relabel(np.resize(live, self.whole.counts.width), threads)
            with counts.pinned():
                for _ in range(_FOLDING_SWEEPS):
                    plan = SweepPlan.opening(counts, NewTopics(), False, rng, threads)
                    sweeper.resample(plan.freeze(counts.table, threads).for_others(), threads)
            self.whole.restore(scout.snapshot() | {"topics": sweeper.topics})
            self.scout = self._first_scout = None
        return self.whole
