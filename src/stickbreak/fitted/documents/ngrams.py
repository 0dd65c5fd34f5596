"""A fitted mixture of N-gram models."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.fitted import generating
from stickbreak.fitted.division import divided_counts
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL
from stickbreak.fitted.history import History
from stickbreak.fitted.items import Items, as_corpus, item_lengths
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.fitted.protocol import Explanation, FittedModel, Generated, Scoring, WordProfile
from stickbreak.inference.em import annealing
from stickbreak.inference.em.ngram_models import NGramModels, NGramSmoothing
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.kernels.smoothing import presence, witten_bell_mass
from stickbreak.memory import require_memory
from stickbreak.parallel.threads import Threads
from stickbreak.storage import Archive, checked_prior

Token: TypeAlias = str | int
Vocabulary: TypeAlias = dict[Token, int]


@dataclass(frozen=True, kw_only=True, eq=False)
class NGrams(FittedModel):
    models: NGramModels
    vocabulary: Vocabulary  # The last columns may have no token yet.
    classes: Array  # Each cluster's label, or else its number.

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        n_words, tokens, classes = int(manifest["n_words"]), manifest["tokens"], manifest["classes"]
        require_memory(BYTES_A_CELL * (len(classes) + 4) * n_words, "This model")
        vocabulary = numbered(n_words) if tokens is None else {t: n for n, t in enumerate(tokens)}
        if n_words < 1 or (tokens is not None and not len(vocabulary) == len(tokens) <= n_words):
            raise ValueError("the vocabulary is malformed")
        pseudo_count = checked_prior(manifest["pseudo_count"])
        smoothing = NGramSmoothing(n_words + 1, bool(manifest["witten_bell"]), pseudo_count)
        return cls(
            history=History.from_json(manifest),
            models=NGramModels.from_arrays(arrays, len(classes), smoothing),
            vocabulary=vocabulary,
            classes=as_classes(classes),
            novelty=NoveltyScale.from_array(arrays["own_novelty"]),
        )

    def to_archive(self) -> Archive:
        manifest = {
            "n_words": self.n_features,
            "tokens": None if self._is_numbered() else list(self.vocabulary),
            "classes": self.classes.tolist(),
            "witten_bell": self.models.smoothing.witten_bell,
        }
        return super().to_archive().adding(manifest | self.priors, self.models.to_arrays())

    @property
    def n_features(self) -> int:
        return self.models.smoothing.n_outcomes - 1

    @property
    def weights(self) -> Floats:
        n_docs = self._symbol_counts[:, 0]  # Each document ends once.
        return np.asarray(n_docs / n_docs.sum())

    @property
    def priors(self) -> dict[str, Any]:
        return {"pseudo_count": self.models.smoothing.pseudo_count}

    @cached_property
    def profile(self) -> WordProfile:
        return WordProfile(sparse.csr_array(self._symbol_counts[:, 1:]))

    def pseudo_counts(self) -> Floats:
        """Each cluster's counts of single words, plus their smoothing."""
        counts, smoothing = self._symbol_counts, self.models.smoothing
        masses = witten_bell_mass(presence(counts).sum(axis=1, keepdims=True))
        added = masses / smoothing.n_outcomes if smoothing.witten_bell else smoothing.pseudo_count
        return np.asarray(counts[:, 1:] + added)

    def explain(self, items: Items, threads: Threads) -> Explanation:
        return self.explain_without(as_corpus(items), None, threads)

    def explain_without(self, corpus: Corpus, held: Floats | None, threads: Threads) -> Explanation:
        """First take each document out of the clusters, which hold it with the weights `held`."""
        if not corpus.n_rows:
            return Explanation(np.zeros((0, self.n_components)), np.zeros(0))
        scores = self.models.score(corpus, threads, held)
        shares, log_fits = annealing.posterior(scores + annealing.log_weights(self.weights))
        # No fitted document is empty, so an immediate end tells of the smoothing alone.
        shares[corpus.passage_lengths == 0] = self.weights
        return Explanation(shares, log_fits)

    def likelihoods(self, items: Items, threads: Threads, scoring: Scoring) -> Likelihoods:
        found, lengths = super().likelihoods(items, threads, scoring), item_lengths(items)
        name = "exact, with each end counted as a token"
        return found._replace(n_tokens=lengths + (lengths > 0), estimator=name)

    def generate(
        self, n: int, mean_length: float | None, rng: np.random.Generator, weights: Any = None
    ) -> Generated:
        usual = float(self._symbol_counts[:, 1:].sum() / self._symbol_counts[:, 0].sum())
        weights = self.weights if weights is None else weights
        return generating.draw_sequences(self.models, weights, n, mean_length, usual, rng)

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        evidence = self.models.counts_by_label(as_corpus(items), parts)
        counts = divided_counts(sparse.csr_array(self.models.row_counts.T), id, evidence)
        return replace(
            self,
            history=self.history.with_room_for(n := counts.shape[0]),
            models=replace(self.models, row_counts=np.ascontiguousarray(counts.toarray().T)),
            classes=np.arange(n),
        )

    def without_words(self, words: Ints) -> Self:
        if self.models.grams.order > 1:
            raise InputError(
                "This model is of runs of words, which removing one would change; fit it again "
                "with --stop-words."
            )
        kept = ~np.isin(self.models.grams.rows, words + 1)  # Symbol 0 is the end.
        return replace(self, models=replace(self.models, row_counts=self.models.row_counts * kept))

    def with_vocabulary_size(self, n_words: int) -> Self:
        require_memory(BYTES_A_CELL * self.n_components * n_words, "This vocabulary", "add fewer")
        smoothing = self.models.smoothing._replace(n_outcomes=n_words + 1)
        vocabulary = numbered(n_words) if self._is_numbered() else self.vocabulary
        models = replace(self.models, smoothing=smoothing)
        return replace(self, models=models, vocabulary=vocabulary)

    @cached_property
    def _symbol_counts(self) -> Floats:
        return self.models.symbol_counts()

    def _is_numbered(self) -> bool:
        return list(self.vocabulary) == list(range(self.n_features))


def numbered(n_words: int) -> Vocabulary:
    """The vocabulary in which each token is its own column."""
    return {word: word for word in range(n_words)}


def as_classes(labels: list[Any]) -> Array:
    """Labels of several types stay as they are, where NumPy would make them all strings."""
    return np.array(labels, object if len(set(map(type, labels))) > 1 else None)
