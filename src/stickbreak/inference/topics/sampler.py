"""What the samplers of LDA and the HDP have in common: averaging, snapshots and the result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, Floats, Ints, Singles
from stickbreak.inference.schedule import Measures, Step
from stickbreak.inference.topics.averages import Averages, add_documents, moved
from stickbreak.inference.topics.chain import TopicEstimate
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.inference.topics.word_tables import SparseTable
from stickbreak.memory import copied, scratch, stretches
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked

_MOSTLY = 0.9  # If the topics that last hold less of the tokens, the others are more than specks.


@dataclass
class TopicSampler(ABC):
    counts: TopicCounts
    sweeper: Sweeper
    seed: int
    learn_priors: bool
    averages: Averages | None = field(default=None, init=False)  # From the first sample on.

    @abstractmethod
    def sweep(self, step: Step, threads: Threads) -> None: ...

    @abstractmethod
    def measure(self, threads: Threads) -> Measures: ...

    def random(self, step: Step) -> np.random.Generator:
        return np.random.default_rng([self.seed, step.number])

    def assignments(self) -> Array:
        return self.sweeper.assignments()

    def collect(self, threads: Threads) -> None:
        counts = self.counts
        if self.averages is None:
            dense = not isinstance(counts.table, SparseTable)
            self.averages = Averages.initialise(*self._shape_of_averages(), dense)
        self.averages = self.sweeper.collect(self.averages, counts, threads)

    def estimate(self, average: bool) -> TopicEstimate:
        if not average:
            self.averages = None
            self.collect(Threads())
        assert self.averages is not None, "the driver collects the last sample"
        counts, sums = self.counts, self.averages.on_host()
        slots = np.flatnonzero(counts.doc_prior)

        # Topics that died are missing, so the means are scaled up to the known totals.
        means = sparse.csr_array(sums.word_sums)[:, slots]
        means.data /= np.float32(sums.n_samples.max())
        anchored = counts.anchors.counts.T.tocsr().astype(np.float32)
        anchored.resize(means.shape)
        means = sparse.csr_array((means - anchored).maximum(0))
        scales = _scales(means.astype(float).sum(axis=1), counts.tokens.frequencies)
        means.data *= scales.repeat(np.diff(means.indptr))

        doc_counts, lengths = moved(self._doc_sums(sums), slots, len(slots)), counts.tokens.lengths
        for rows in stretches(len(doc_counts), len(slots)):
            doc_counts[rows] *= _scales(doc_counts[rows].sum(1, float), lengths[rows])[:, None]

        mean, last = sums.prior_sums[slots] / sums.n_samples.max(), counts.doc_prior[slots]
        doc_prior = np.where(np.isclose(mean, last, rtol=1e-12, atol=0), last, mean)
        found = TopicEstimate(
            sparse.csr_array(means.T), doc_counts, doc_prior, counts.word_prior, counts.anchors
        )
        # Specks come and go, and which of them the last sample holds is an accident.
        lasts = sums.n_samples[slots] == sums.n_samples.max()
        return found.lasting(lasts) if found.sizes[lasts].sum() > _MOSTLY * lengths.sum() else found

    def snapshot(self) -> dict[str, Array]:
        return {
            "seed": np.array(self.seed),
            "topics": copied(self.sweeper.assignments()),
            "doc_prior": self.counts.doc_prior.copy(),
            "word_prior": np.array(self.counts.word_prior),
            **(self.averages.on_host().to_arrays() if self.averages else {}),
        }

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        tokens, anchors, kernel = self.counts.tokens, self.counts.anchors, self.counts.kernel
        doc_prior = checked(snapshot["doc_prior"], np.float64, (None,))
        topics = checked(snapshot["topics"], np.uint16, tokens.words.shape, len(doc_prior))
        word_prior = float(checked(snapshot["word_prior"], np.float64, ()))
        self.seed = int(checked(snapshot["seed"], np.int64, ()))
        self.counts = TopicCounts.of(tokens, topics, doc_prior, word_prior, anchors, kernel)
        self.sweeper.assign(topics)
        if word_prior == 0 or self.counts.topic_totals[self.counts.doc_prior == 0].any():
            raise ValueError("a topic in use has no prior")
        # A remote sweeper's sums hold no documents, so on another kind the averaging starts again.
        n_words, n_docs, width = self._shape_of_averages()
        self.averages = None
        if "n_samples" in snapshot and len(snapshot["doc_sums"]) == n_docs:
            self.averages = Averages.from_arrays(snapshot, n_words, n_docs, width)

    def _shape_of_averages(self) -> tuple[int, int, int]:
        n_docs = self.counts.tokens.n_docs if self.sweeper.collects_documents else 0
        return self.counts.n_words, n_docs, self.counts.width

    def _doc_sums(self, averages: Averages) -> Singles:
        """With a remote sweeper the last sample stands for all, so that topics need not travel."""
        if self.sweeper.collects_documents:
            return averages.doc_sums
        sums = scratch((self.counts.tokens.n_docs, self.counts.width), np.float32)
        add_documents(self.counts.tokens, self.sweeper.assignments(), sums, Threads())
        sums *= averages.n_samples.astype(np.float32)
        return sums


def _scales(found: Floats, totals: Ints) -> Singles:
    return np.asarray(totals / np.where(found > 0, found, 1), np.float32)
