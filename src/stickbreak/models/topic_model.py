"""What LDA and the HDP share. Once fitted they are alike: topics, and a prior over them."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import count
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.driver import Hooks
from stickbreak.inference.fold_in import expected_topic_counts
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.topic_sampler import TopicSampler
from stickbreak.memory import require_memory
from stickbreak.models import validation
from stickbreak.models.base import Model
from stickbreak.storage import Archive, checked, checked_starts

_BYTES_A_CELL = 28  # A count, its running sum, and the fitted tables made from them.
_BYTES_A_TOKEN = 12


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model):  # type: ignore[misc]
    learn_priors: bool
    average: bool
    n_blocks: int | None

    @abstractmethod
    def _n_initial_topics(self) -> int: ...

    @abstractmethod
    def _initialise(self, tokens: Tokens, seed: int) -> TopicSampler: ...

    def transform(self, X: Any) -> Floats:
        """Return each document's topic shares, of shape (n_docs, n_components_).

        X holds word counts, of shape (n_docs, n_words). The topics stay frozen, no random number
        is drawn, and a document's answer does not depend on the others. It is a variational
        approximation to the posterior mean; an empty document gets the prior mean.
        """
        check_is_fitted(self)
        counts = validation.word_counts(validate_data(self, X, accept_sparse="csr", reset=False))
        return self._shares(self._topic_counts(counts))

    def chain(self, X: Any) -> Iterator[Counts]:
        """Yield, without end, every token's topic after each sweep of the exact moves.

        Tokens come by row, and within a row by ascending column. The estimator is not changed.
        """
        sampler = self._start(validation.word_counts(check_array(X, accept_sparse="csr")))

        def sweeps() -> Iterator[Counts]:
            with self._threads() as threads:
                for number in count(1):
                    sampler.sweep(Step(number, Stage.SAMPLE), threads)
                    yield sampler.state.topics.astype(np.int32)

        return sweeps()

    def _start(self, counts: CountMatrix) -> TopicSampler:
        (n_docs, n_words), n_tokens = counts.shape, counts.data.sum(dtype=np.int64)
        if n_tokens == 0:
            raise InputError("X holds no words, so there is nothing to fit.")
        n_topics = self._n_initial_topics()
        require_memory(
            _BYTES_A_CELL * n_topics * (n_docs + n_words) + _BYTES_A_TOKEN * int(n_tokens),
            f"A model of {n_topics:,} topics, {n_words:,} words and {n_docs:,} documents",
            "ask for fewer topics or keep fewer words",
        )
        n_blocks = self.n_blocks
        if n_blocks is not None:
            n_blocks = validation.whole_number("n_blocks", n_blocks, most=1024)
        seed = int(validation.generator(self.random_state).integers(2**63))
        return self._initialise(Tokens.from_counts(counts, n_blocks), seed)

    def _fit(self, X: Any, hooks: Hooks) -> None:
        sampler = self._start(validation.word_counts(check_array(X, accept_sparse="csr")))
        place = self._run([sampler], hooks)
        validate_data(self, X, skip_check_array=True)  # Only now: a failed refit changes nothing.
        estimate = sampler.estimate(self.average)
        order = self._order(estimate.word_counts.sum(axis=1, dtype=np.float64))
        word_counts = sparse.csr_array(estimate.word_counts)[order]
        self._set_topics(word_counts, estimate.doc_prior[order], sampler.state.word_prior)
        self.doc_topic_ = self._shares(estimate.doc_counts[:, order])
        self._record(place)
        if place.reason == "interrupt":
            raise KeyboardInterrupt

    def _order(self, sizes: Floats) -> Ints:
        return np.argsort(-sizes, kind="stable")

    def _set_topics(self, word_counts: CountMatrix, doc_prior: Floats, word_prior: float) -> None:
        self._word_counts = word_counts
        self.n_components_, self.n_features_in_ = word_counts.shape
        self.doc_topic_prior_, self.topic_word_prior_ = doc_prior, word_prior
        self.components_ = word_counts.astype(np.float64).toarray()
        sizes = self.components_.sum(axis=1)
        self.weights_ = sizes / sizes.sum()
        self.components_ += word_prior
        self.topic_word_ = self.components_ / self.components_.sum(axis=1, keepdims=True)

    def _topic_counts(self, counts: CountMatrix) -> Floats:
        with self._threads() as threads:
            return expected_topic_counts(counts, self.topic_word_, self.doc_topic_prior_, threads)

    def _shares(self, topic_counts: Array) -> Floats:
        shares: Floats = topic_counts + self.doc_topic_prior_
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # Makes scikit-learn's checks feed whole numbers.
        return tags

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest |= {"n_words": self.n_features_in_, "topic_word_prior": self.topic_word_prior_}
        arrays |= {
            "doc_topic_prior": self.doc_topic_prior_,
            "topic_starts": self._word_counts.indptr.astype(np.int64),
            "words": self._word_counts.indices.astype(np.int32),
            "counts": self._word_counts.data,
        }
        return Archive(manifest, arrays)

    @classmethod
    def _from_archive(cls, archive: Archive) -> Self:
        model, (manifest, arrays) = super()._from_archive(archive), archive
        n_words = int(manifest["n_words"])
        counts = checked(arrays["counts"], np.float32, (None,), below=2**31)
        words = checked(arrays["words"], np.int32, counts.shape, below=n_words)
        starts = checked_starts(arrays["topic_starts"], len(counts))
        doc_prior = checked(arrays["doc_topic_prior"], np.float64, (len(starts) - 1,), below=1e12)
        word_prior = float(manifest["topic_word_prior"])
        least, most = validation.PRIOR_RANGE
        if not (counts.any() and doc_prior.min() > 1e-20 and least <= word_prior <= most):
            raise ValueError("the topics are empty, or a prior is out of range")
        require_memory(_BYTES_A_CELL * len(doc_prior) * n_words, "This model")
        word_counts = sparse.csr_array((counts, words, starts), shape=(len(doc_prior), n_words))
        model._set_topics(word_counts, doc_prior, word_prior)
        return model
