"""The text preparation of `topics`, as a scikit-learn transformer."""

import os
from collections.abc import Iterable
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.options import PathLike
from stickbreak.analysis.tasks.screening import TopicTextOptions, read_for_topics
from stickbreak.analysis.workspace import working
from stickbreak.arrays import Array
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.sources import read_documents
from stickbreak.text.weights import rounded_counts


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn texts into the word counts that `stickbreak topics` would model, one row a text.

    It chooses the same vocabulary as the command, and where words that say little count for less
    there, it keeps only that share of their tokens. A text's counts depend on no other in its
    batch. The command also cuts long texts into passages, which one row a text cannot show.

    X is some strings, some lists of tokens, or a table with a column of text. Each parameter is the
    option of the same name of `stickbreak topics`; `common_words="keep"` gives plain counts.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each word.
    language_ : str
        Whose function words are removed, or "none".
    word_weights_ : ndarray of shape (n_words,)
        The share of each word's tokens that is kept.
    """

    def __init__(
        self,
        *,
        text: str | list[str] | None = None,
        language: str | None = None,
        min_count: int | None = None,
        max_share: float | None = None,
        stop_words: PathLike | Iterable[str] | None = None,
        keep_words: PathLike | Iterable[str] | None = None,
        stem: bool = False,
        phrases: bool = False,
        tokenised: bool = False,
        keep_boilerplate: bool = False,
        passages: str | int = "auto",
        common_words: str = "auto",
    ) -> None:
        self.text, self.language, self.tokenised = text, language, tokenised
        self.min_count, self.max_share = min_count, max_share
        self.stop_words, self.keep_words = stop_words, keep_words
        self.stem, self.phrases, self.keep_boilerplate = stem, phrases, keep_boilerplate
        self.passages, self.common_words = passages, common_words

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the vocabulary and the weights."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> "sparse.csr_matrix[Any]":
        options = TopicTextOptions.parse(self.get_params() | {"quiet": True})
        with working(options.machine) as work:
            intake = read_for_topics("topics", *open_source(_rows(X), options, work))
        self._data, self._text_column = cast(Text, intake.data), intake.provenance.text_column
        vocabulary, weights = self._data.vocabulary, self._data.word_weights
        self.vocabulary_ = {word: column for column, word in enumerate(vocabulary)}
        self.language_ = self._data.preparation.language
        self.word_weights_ = np.ones(len(vocabulary)) if weights is None else weights
        return self._counts(intake.batch.corpus)

    def transform(self, X: Any) -> "sparse.csr_matrix[Any]":
        """Return whole counts, of shape (n_texts, n_words)."""
        check_is_fitted(self)
        tokenised = self._data.preparation.word_rules.tokenised
        documents = read_documents(_rows(X), usual_text=self._text_column, tokenised=tokenised)
        return self._counts(self._data.prepare(documents).corpus)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the word of each column."""
        check_is_fitted(self)
        return np.array(self._data.vocabulary, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _counts(self, corpus: Corpus) -> "sparse.csr_matrix[Any]":
        by_row = Corpus.of_words(corpus.words, corpus.row_lengths, corpus.n_words).counts()
        return sparse.csr_matrix(rounded_counts(by_row, self.word_weights_))


def _rows(X: Any) -> Any:
    if isinstance(X, str | os.PathLike):
        raise InputError("X must hold a text for each row; pass a single text in a list.")
    return pd.DataFrame(X) if isinstance(X, np.ndarray) and X.ndim == 2 else X
