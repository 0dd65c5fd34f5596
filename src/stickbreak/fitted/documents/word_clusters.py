"""Fitted mixtures of word counts: of unigram models, and of mixing vectors over shared topics."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from stickbreak.arrays import CountMatrix, Flags, Floats
from stickbreak.fitted import generating
from stickbreak.fitted.documents.word_counts import WordCounts, stored_counts
from stickbreak.fitted.items import Items, as_counts
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.fitted.partition import PartitionSummary
from stickbreak.fitted.protocol import Explanation, Generated
from stickbreak.inference.dp_mixture.word_components import score_documents
from stickbreak.inference.em.topic_mixture_em import TopicMixtureCounts
from stickbreak.major import is_major
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, checked, checked_prior


@dataclass(frozen=True, kw_only=True, eq=False)
class WordClusters(WordCounts):
    """The clusters of a Dirichlet-process mixture of unigram models."""

    likelihood_name: ClassVar[str] = "posterior predictive, with counts averaged over samples"

    word_prior: Floats  # (n_words,)
    partition: PartitionSummary

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        prior = checked(arrays["word_prior"], np.float64, (int(manifest["n_words"]),), below=1e9)
        checked_prior(prior.min())
        return cls(
            **stored_counts(archive),
            word_prior=prior,
            partition=PartitionSummary.from_json(manifest),
            novelty=NoveltyScale.from_array(arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        archive = super().to_archive()
        return archive.adding(self.partition.to_json(), {"word_prior": self.word_prior})

    @property
    def word_priors(self) -> Floats:
        return self.word_prior

    @property
    def major(self) -> Flags:
        return is_major(self.weights)

    @property
    def mean_length(self) -> float:
        return float(self.word_counts.data.sum(dtype=np.float64) / self.n_docs)

    @property
    def priors(self) -> dict[str, Any]:
        mean = self.word_prior.mean()
        return {"concentration": self.partition.concentration, "mean_word_prior": mean}

    def summary(self) -> dict[str, Any]:
        return self.partition.summary() | super().summary()

    def explain(self, items: Items, threads: Threads) -> Explanation:
        counts, concentration = as_counts(items), self.partition.concentration
        scores = score_documents(
            counts, self.word_counts, self.word_prior, self.sizes, concentration, threads
        )
        return Explanation(*scores)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        lengths = generating.draw_lengths(n, mean_length, self.mean_length, rng)
        clusters = rng.choice(self.n_components, len(lengths), p=self.weights)
        words = generating.draw_words(self.topic_word, clusters.repeat(lengths), lengths, rng)
        return Generated(words, clusters)

    def with_vocabulary_size(self, n_words: int) -> Self:
        widened = super().with_vocabulary_size(n_words)
        prior = np.pad(self.word_prior, (0, n_words - self.n_features), mode="minimum")
        return replace(widened, word_prior=prior)


@dataclass(frozen=True, kw_only=True, eq=False)
class SharedTopics(WordCounts):
    """Its components are the topics, and `explain` gives the clusters that mix them."""

    mixture_sizes: Floats  # (n_mixtures,) documents
    mixture_topics: Floats  # (n_mixtures, n_topics) tokens
    word_prior: float
    tied: bool  # Whether each cluster has one topic of its own.

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        sizes = checked(arrays["mixture_sizes"], np.float64, (None,), below=2**40)
        shape, tied = (len(sizes), len(arrays["sizes"])), bool(manifest["tied"])
        if not sizes.any() or (tied and shape[0] != shape[1]):
            raise ValueError("the mixtures are empty, or do not match the topics")
        return cls(
            **stored_counts(archive),
            mixture_sizes=sizes,
            mixture_topics=checked(arrays["mixture_topics"], np.float64, shape, below=2**40),
            word_prior=checked_prior(manifest["topic_word_prior"]),
            tied=tied,
            novelty=NoveltyScale.from_array(arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        arrays = {"mixture_sizes": self.mixture_sizes, "mixture_topics": self.mixture_topics}
        return super().to_archive().adding(self.priors | {"tied": self.tied}, arrays)

    @property
    def word_priors(self) -> Floats:
        return np.full(self.n_features, self.word_prior)

    @property
    def priors(self) -> dict[str, Any]:
        return {"topic_word_prior": self.word_prior}

    @property
    def weights(self) -> Floats:
        return self.mixture_weights if self.tied else super().weights

    @property
    def mixture_weights(self) -> Floats:
        return np.asarray(self.mixture_sizes / self.mixture_sizes.sum())

    def mixing_vectors(self) -> Floats:
        return np.eye(self.n_components) if self.tied else self.expected_counts().mixing_vectors()

    def expected_counts(self) -> TopicMixtureCounts:
        topics = self.word_counts.astype(np.float64).toarray()
        return TopicMixtureCounts(self.mixture_sizes, self.mixture_topics, topics)

    def explain(self, items: Items, threads: Threads) -> Explanation:
        return Explanation(*self.expected_counts().explain(as_counts(items), self.word_prior))

    def left_out_fits(self, counts: CountMatrix) -> Floats:
        """An approximation: each document's expected counts come out, with no refit after."""
        whole, prior, fits = self.expected_counts(), self.word_prior, []
        for document in (counts[[row]] for row in range(counts.shape[0])):
            shares = whole.explain(document, prior)[0][0]
            own = whole.shared_out(shares, shares[:, None] * document.toarray(), prior)
            rest = whole._replace(topic_words=(whole.topic_words - own.topic_words).clip(min=0))
            fits.append(rest.explain(document, prior)[1][0])
        return np.array(fits)

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        lengths = generating.draw_lengths(n, mean_length, self.mean_length, rng)
        vectors, weights = self.mixing_vectors(), self.mixture_weights
        return generating.draw_topic_mixture(self.topic_word, vectors, weights, lengths, rng)
