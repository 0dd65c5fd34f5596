"""Fitted topics. LDA and the HDP end alike: topics, and a Dirichlet prior over their shares."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.fitted import generating
from stickbreak.fitted.division import divided_values
from stickbreak.fitted.documents.word_counts import WordCounts, stored_counts
from stickbreak.fitted.items import Items, as_counts
from stickbreak.fitted.protocol import Explanation, Generated, Scoring
from stickbreak.inference import convergence
from stickbreak.inference.held_out import fold_in, likelihood
from stickbreak.inference.smoothing import Method, smooth_rows
from stickbreak.major import is_major
from stickbreak.memory import require_memory
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, checked, checked_prior

_MOST_EFFORT = 100_000
_UNTHINNED_SMOOTHING = 0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class Topics(WordCounts):
    doc_prior: Floats  # (n_topics,)
    word_prior: float
    smoothing: tuple[Method, float] = ("dirichlet", 1.0)  # With its weight.
    background: Floats | None = None  # Word counts to back off to; by default the model's own.

    @classmethod
    def from_archive(cls, archive: Archive, **settings: Any) -> Self:
        manifest, arrays = archive
        shape, stability = arrays["sizes"].shape, arrays.get("stability")
        doc_prior = checked(arrays["doc_topic_prior"], np.float64, shape, below=1e12)
        if doc_prior.min() <= 1e-20:
            raise ValueError("a prior is out of range")
        return cls(
            **stored_counts(archive),
            doc_prior=doc_prior,
            word_prior=checked_prior(manifest["topic_word_prior"]),
            stability=None if stability is None else stability.reshape(shape).astype(float),
            **settings,
        )

    def to_archive(self) -> Archive:
        arrays = {"doc_topic_prior": self.doc_prior}
        if self.stability is not None:
            arrays["stability"] = self.stability
        return super().to_archive().adding({"topic_word_prior": self.word_prior}, arrays)

    @property
    def word_priors(self) -> Floats:
        return np.full(self.n_features, self.word_prior)

    @property
    def priors(self) -> dict[str, Any]:
        return {"doc_topic_prior": self.doc_prior, "topic_word_prior": self.word_prior}

    @property
    def bound(self) -> float | None:
        """The variational bound of the restart that was kept; None after sampling."""
        if "bound" not in self.history.trace:
            return None
        return float(self.history.trace.groupby("chain")["bound"].last().max())

    def diagnostics(self) -> pd.DataFrame:
        samples = self.history.samples
        if self.bound is not None:  # A restart has no samples to diagnose, only its end.
            samples = samples.groupby("chain").tail(1)
        return convergence.diagnostics(samples)

    def summary(self) -> dict[str, Any]:
        n_chains = int(self.history.trace["chain"].max()) + 1
        diagnostics = json.loads(self.diagnostics().to_json(orient="records"))
        return {"chains": n_chains, "diagnostics": diagnostics} | super().summary()

    def word_probabilities(self, words: Ints) -> Floats:
        if self.smoothing[0] == "dirichlet":
            return super().word_probabilities(words)
        return self._backed_off[:, words]

    def unthinned(self, word_weights: Floats) -> Self:
        """The topics over all words, if they were fitted to these shares of each word's tokens.

        A discounted word's few tokens are a noisy guide, hence the smoothing.
        """
        counts = sparse.csr_array(self.word_counts.multiply(1 / word_weights))
        return replace(self, word_counts=counts, smoothing=("interpolated", _UNTHINNED_SMOOTHING))

    def _divided(self, id: int, evidence: CountMatrix, sizes: Floats) -> Self:
        """A topic is divided token by token, so the parts' tokens count, and not their items."""
        tokens = np.asarray(evidence.sum(axis=1), float)
        unmeasured = np.full(len(tokens), np.nan)
        return replace(
            super()._divided(id, evidence, tokens),
            doc_prior=divided_values(self.doc_prior, id, tokens),
            stability=None
            if self.stability is None
            else divided_values(self.stability, id, unmeasured),
        )

    def without_words(self, words: Ints) -> Self:
        fewer, before = super().without_words(words), self.word_counts.sum(axis=1)
        kept = fewer.word_counts.sum(axis=1) / np.maximum(before, 1e-30)
        return replace(fewer, sizes=self.sizes * kept.clip(1e-6, 1))

    def explain(self, items: Items, threads: Threads) -> Explanation:
        counts = as_counts(items)
        shares, log_fits = self._fold_in(counts, self.word_probabilities, threads)
        if self.smoothing[0] != "dirichlet":  # Novelty compares these with `left_out_fits`.
            log_fits = self._fold_in(counts, super().word_probabilities, threads).log_fits
        return Explanation(shares, log_fits)

    def left_out_fits(self, counts: CountMatrix, threads: Threads) -> Floats:
        """The `log_fits` of fitted documents, each with its own counts out of the topics."""
        totals = self.pseudo_totals()
        parts = [
            fold_in.held_out_fits(
                part, self.pseudo_counts(words), totals, self.doc_prior, self.word_prior, threads
            )
            for part, words in fold_in.pieces(counts, self.n_components)
        ]
        return np.concatenate(parts)

    def likelihoods(
        self, items: Items, threads: Threads, scoring: Scoring
    ) -> likelihood.Likelihoods:
        estimator = validation.one_of("estimator", scoring.estimator, likelihood.ESTIMATORS)
        seed = validation.whole_number("seed", scoring.seed, least=0)
        if (effort := scoring.effort) is not None:
            effort = validation.whole_number("effort", effort, most=_MOST_EFFORT)
            require_memory(4 * effort * self.n_components, "That effort", "ask for less")
        return likelihood.estimate(
            as_counts(items), self.topic_word, self.doc_prior, estimator, effort, seed, threads
        )

    def generate(self, n: int, mean_length: float | None, rng: np.random.Generator) -> Generated:
        words, topics = self.generate_tokens(n, mean_length, rng)
        return Generated(words, np.asarray(topics.counts().argmax(axis=1)))

    def generate_tokens(
        self, n: int, mean_length: float | None, rng: np.random.Generator
    ) -> tuple[Corpus, Corpus]:
        """Return documents twice: as their tokens' words, and as their tokens' topics."""
        lengths = generating.draw_lengths(n, mean_length, self.mean_length, rng)
        topics = generating.dirichlet_topics(self.doc_prior, lengths, rng)
        words = generating.draw_words(self.topic_word, topics, lengths, rng)
        return words, Corpus.of_words(topics, lengths, self.n_components)

    @cached_property
    def _backed_off(self) -> Floats:
        (method, weight), background = self.smoothing, self.background
        if background is None:
            background = self.word_counts.sum(axis=0, dtype=np.float64)
        unigram = (background + 1) / (background + 1).sum()
        return smooth_rows(self.word_counts.toarray(), method, unigram, weight)

    def _fold_in(
        self, counts: CountMatrix, probabilities: Callable[[Ints], Floats], threads: Threads
    ) -> Explanation:
        fold: Callable[..., fold_in.FoldedIn] = partial(fold_in.fold_in, threads=threads)
        if threads.device == "cuda":
            from stickbreak.gpu.fold_in import fold_in as fold
        parts = [
            fold(part, probabilities(words), self.doc_prior)
            for part, words in fold_in.pieces(counts, self.n_components)
        ]
        return Explanation(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, kw_only=True, eq=False)
class HDPTopics(Topics):
    n_seeded: int  # The first topics were asked for, so they are major whatever their size.
    n_major_interval: tuple[int, int] = (0, 0)

    @property
    def major(self) -> Flags:
        return np.asarray(is_major(self.weights) | (np.arange(self.n_components) < self.n_seeded))

    @property
    def priors(self) -> dict[str, Any]:
        names = "doc_concentration", "corpus_concentration"
        concentrations = {name: self.history.posterior_mean(name) for name in names}
        return concentrations | {"topic_word_prior": self.word_prior}

    def summary(self) -> dict[str, Any]:
        return {"n_major_interval": list(self.n_major_interval)} | super().summary()

    def to_archive(self) -> Archive:
        return super().to_archive().adding({"n_major_interval": self.n_major_interval}, {})
