"""The forms in which users give X: counts, with or without vectors; points; a table; or tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.fitted.documents.ngrams import Token, Vocabulary, numbered
from stickbreak.fitted.items import (
    EmbeddedCounts,
    Items,
    as_corpus,
    as_counts,
    as_embedded,
    as_table,
)
from stickbreak.sources.table import Table
from stickbreak.table.roles import Choices
from stickbreak.table.schema import Schema, TableRows

_NOT_LISTS = str, bytes, Mapping, Set, pd.DataFrame, sparse.sparray, sparse.spmatrix


class InputForm(ABC):
    @abstractmethod
    def check(self, X: Any, fitted: BaseEstimator | None = None) -> Items:
        """Validate X, and against the columns of a fitted estimator if there is one."""

    def learn(self, X: Any, fitted: BaseEstimator | None = None) -> tuple[Self, Items]:
        """Likewise for a fit, from which the form may gain something."""
        return self, self.check(X, fitted)

    def as_given(self, generated: Items) -> Any:
        return generated


class Points(InputForm):
    def check(self, X: Any, fitted: BaseEstimator | None = None) -> Floats:
        return np.asarray(_checked(X, fitted, dtype=np.float64))


@dataclass(frozen=True)
class Tables(InputForm):
    choices: Choices = Choices()  # noqa: RUF009 - it is frozen
    schema: Schema | None = None

    def check(self, X: Any, fitted: BaseEstimator | None = None) -> TableRows:
        assert self.schema is not None
        return X if isinstance(X, TableRows) else self.schema.read(self._frame(X, fitted))

    def learn(self, X: Any, fitted: BaseEstimator | None = None) -> tuple[Self, Items]:
        if not isinstance(X, TableRows):
            frame, known = self._frame(X, fitted), self.schema
            X = known.widened(frame).read(frame) if known else Schema.learn(frame, self.choices)
        return type(self)(self.choices, X.schema), X

    def as_given(self, generated: Items) -> pd.DataFrame:
        return as_table(generated).to_frame()

    def _frame(self, X: Any, fitted: BaseEstimator | None) -> pd.DataFrame:
        """An array's columns are those that were fitted, or only those of them that are used."""
        if not isinstance(X, pd.DataFrame):
            cells, names = check_array(X, dtype=None, ensure_all_finite=False), None
            if self.schema:
                used, every = self.schema.used, self.schema.columns
                names = [column.name for column in (used if len(used) == cells.shape[1] else every)]
                if len(names) != cells.shape[1]:
                    raise InputError(
                        f"X has {cells.shape[1]} features, but {type(fitted).__name__} is "
                        f"expecting {len(names)} features as input."
                    )
            X = pd.DataFrame(cells, columns=names).infer_objects()
        if X.empty:
            raise InputError("X has no rows or no columns, so there is nothing to model.")
        return Table.of_frame(X).frame


class CountMatrices(InputForm):
    def check(self, X: Any, fitted: BaseEstimator | None = None) -> CountMatrix:
        matrix = X.counts() if isinstance(X, Corpus) else X
        return validation.word_counts(_checked(matrix, fitted, accept_sparse="csr"))

    def as_given(self, generated: Items) -> CountMatrix:
        return as_corpus(generated).counts().astype(np.int64)


class CountsWithVectors(InputForm):
    def check(self, X: Any, fitted: BaseEstimator | None = None) -> EmbeddedCounts:
        if isinstance(X, EmbeddedCounts):
            return X
        if fitted is not None and not isinstance(
            X, tuple
        ):  # Vectors alone are texts without words.
            X = sparse.csr_array((len(X), fitted.n_features_in_), dtype=np.int32), X
        if not (isinstance(X, tuple) and len(X) == 2):
            raise InputError("X must be a pair: a matrix of word counts, and one of embeddings.")
        counts, vectors = CountMatrices().check(X[0], fitted), Points().check(X[1])
        check_consistent_length(counts, vectors)
        return EmbeddedCounts.of(counts, vectors)

    def as_given(self, generated: Items) -> tuple[CountMatrix, Array]:
        return as_counts(generated), as_embedded(generated).vectors


@dataclass(frozen=True)
class TokenLists(InputForm):
    vocabulary: Vocabulary
    n_words: int  # Columns past the vocabulary have no token yet.

    def check(self, X: Any, fitted: BaseEstimator | None = None) -> Corpus:
        """Unknown tokens are dropped."""
        if isinstance(X, Corpus):
            return Corpus.of_words(X.words, X.passage_lengths, self.n_words)
        return self._encoded(_token_lists(X))

    def learn(self, X: Any, fitted: BaseEstimator | None = None) -> tuple[Self, Items]:
        """New tokens take the next columns, in sorted order."""
        if isinstance(X, Corpus):
            form = type(self)(numbered(X.n_words), X.n_words)
            return form, form.check(X)
        documents = _token_lists(X)
        new = sorted_values(set(chain.from_iterable(documents)) - self.vocabulary.keys())
        vocabulary = self.vocabulary | {t: n for n, t in enumerate(new, len(self.vocabulary))}
        form = type(self)(vocabulary, max(self.n_words, len(vocabulary)))
        return form, form._encoded(documents)

    def as_given(self, generated: Items) -> list[list[Token | None]]:
        corpus, nameless = as_corpus(generated), [None] * (self.n_words - len(self.vocabulary))
        tokens = np.array([*self.vocabulary, *nameless], object)[corpus.words]
        return [part.tolist() for part in np.split(tokens, corpus.passage_starts[1:-1])]

    def _encoded(self, documents: list[list[Token]]) -> Corpus:
        tokens = chain.from_iterable(documents)
        words = np.fromiter(map(self.vocabulary.get, tokens, repeat(-1)), np.int64)
        owners = np.arange(len(documents)).repeat(list(map(len, documents)))
        lengths = np.bincount(owners[words >= 0], minlength=len(documents))
        return Corpus.of_words(words[words >= 0], lengths, self.n_words)


def require_words(n: int) -> None:
    if n == 0:
        raise InputError("X holds no words, so there is nothing to fit.")


def sorted_values(values: Iterable[Any]) -> list[Any]:
    """Sort tokens or labels as Python values, with numbers before strings."""
    unboxed = (value.item() if isinstance(value, np.generic) else value for value in values)
    return sorted(unboxed, key=lambda value: (isinstance(value, str), value))


def _checked(X: Any, fitted: BaseEstimator | None, **rules: Any) -> Any:
    if fitted is None:
        return check_array(X, **rules)
    return validate_data(fitted, X, reset=False, **rules)


def _token_lists(X: Any) -> list[list[Token]]:
    documents = [_listed(document) for document in _listed(X)]
    if not documents:
        raise InputError("X holds no documents; give at least one list of tokens.")
    for kind in set(map(type, chain.from_iterable(documents))):
        if kind is bool or not issubclass(kind, str | int | np.integer):
            raise InputError(
                f"X holds a token of type {kind.__name__}; give strings or whole numbers."
            )
    validation.within_token_limit(sum(map(len, documents)))
    return documents


def _listed(items: Any) -> list[Any]:
    if isinstance(items, _NOT_LISTS) or not np.iterable(items):
        raise InputError(
            f"X must hold a list of tokens for each document, but has a {type(items).__name__} "
            "in place of a list; pass, say, [text.split() for text in texts]."
        )
    return list(items.tolist() if isinstance(items, np.ndarray) else items)
