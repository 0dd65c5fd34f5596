"""Turning users' token lists and labels into numbers, and refusing what is neither."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain, repeat
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, Ints
from stickbreak.errors import InputError
from stickbreak.inference.em.ngram_index import Sequences

Token: TypeAlias = str | int
Vocabulary: TypeAlias = dict[Token, int]

_NOT_LISTS = str, bytes, Mapping, Set, pd.DataFrame, sparse.sparray, sparse.spmatrix
_ENDLESS = np.inf, -np.inf


def token_lists(X: Any) -> list[list[Token]]:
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


def learn(X: Any, vocabulary: Vocabulary) -> tuple[Sequences, Vocabulary]:
    """Encode token lists, giving the next columns to their new tokens in sorted order."""
    documents = token_lists(X)
    new = _sorted(set(chain.from_iterable(documents)) - vocabulary.keys())
    vocabulary = vocabulary | {token: column for column, token in enumerate(new, len(vocabulary))}
    return encode(documents, vocabulary), vocabulary


def encode(documents: list[list[Token]], vocabulary: Vocabulary) -> Sequences:
    """Unknown tokens are dropped."""
    tokens = chain.from_iterable(documents)
    words = np.fromiter(map(vocabulary.get, tokens, repeat(-1)), np.int64)
    owners = np.arange(len(documents)).repeat(list(map(len, documents)))
    return Sequences(words[words >= 0], np.bincount(owners[words >= 0], minlength=len(documents)))


def read_labels(y: Any, n_docs: int, classes: Array | None = None) -> tuple[Ints, Array | None]:
    """Return each document's class, or -1, and the classes: those given, or else those in `y`."""
    values = np.full(n_docs, None) if y is None else np.asarray(y, object)
    if values.shape != (n_docs,):
        raise InputError(
            f"y has shape {values.shape} and X has {n_docs:,} documents; give one label for each."
        )
    labelled = ~pd.isna(values)
    labelled[labelled] = values[labelled] != -1
    given = [_plain(label) for label in values[labelled]]
    if not all(isinstance(label, str | int | float) and label not in _ENDLESS for label in given):
        raise InputError("y must hold strings or finite numbers, with -1 or None for no label.")
    if classes is None and given:
        classes = as_classes(_sorted(set(given)))
    places = {} if classes is None else {label: k for k, label in enumerate(classes.tolist())}
    if unknown := _sorted(set(given) - places.keys()):
        raise InputError(f"The model has no class {unknown[0]!r}; fit it afresh to add one.")
    labels = np.full(n_docs, -1)
    labels[labelled] = [places[label] for label in given]
    return labels, classes


def as_classes(labels: list[Any]) -> Array:
    """Labels of several types stay as they are, where NumPy would make them all strings."""
    return np.array(labels, object if len(set(map(type, labels))) > 1 else None)


def _sorted(values: Iterable[Any]) -> list[Any]:
    return sorted(map(_plain, values), key=lambda value: (isinstance(value, str), value))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def numbered(n_words: int) -> Vocabulary:
    return {word: word for word in range(n_words)}


def check_enough(n_docs: int, labels: Ints, labels_with_words: Ints, n_clusters: int) -> None:
    if np.setdiff1d(labels[labels >= 0], labels_with_words).size:
        raise InputError("All the documents of one class are empty; add some, or drop its label.")
    if n_clusters > n_docs:
        raise InputError(
            f"{n_clusters:,} clusters need as many documents with words, and there "
            f"{'is' if n_docs == 1 else 'are'} {n_docs:,}; ask for fewer clusters."
        )
