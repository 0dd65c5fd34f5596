"""Checking users' labels, and numbering their classes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from stickbreak.arrays import Array, Ints
from stickbreak.errors import InputError
from stickbreak.fitted.documents.ngrams import as_classes
from stickbreak.fitted.history import plain
from stickbreak.models.support.inputs import sorted_values

MAX_CLASSES = 2000


def full_labels(y: Any, lengths: Ints) -> tuple[Ints, Array]:
    """Return each row's class, and the classes. Every row must have a label."""
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if len(y) != len(lengths) or pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError(f"y must hold a label for each of the {len(lengths):,} rows of X.")
    check_classification_targets(y[:1] if y.dtype.kind != "f" and len(set(y)) > 20 else y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"There is only one class, {plain(classes[0])!r}; give two or more.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes and the limit is {MAX_CLASSES:,}; "
            "check that the labels are not ids."
        )
    if empty := classes[np.bincount(labels, lengths) == 0].tolist():
        raise InputError(f"No document of class {empty[0]!r} has any word; add one that has.")
    return labels, classes


def partial_labels(y: Any, n_docs: int, classes: Array | None) -> tuple[Ints, Array | None]:
    """Return each document's class, or -1, and the classes: those given, or else those in `y`."""
    values = np.full(n_docs, None) if y is None else np.asarray(y, object)
    if values.shape != (n_docs,):
        raise InputError(
            f"y has shape {values.shape} and X has {n_docs:,} documents; give one label for each."
        )
    labelled = ~pd.isna(values)
    labelled[labelled] = values[labelled] != -1
    given = plain(values[labelled].tolist())
    if not all(isinstance(x, str | int | float) and x not in (np.inf, -np.inf) for x in given):
        raise InputError("y must hold strings or finite numbers, with -1 or None for no label.")
    if classes is None and given:
        classes = as_classes(sorted_values(set(given)))
    places = {} if classes is None else {label: k for k, label in enumerate(classes.tolist())}
    if unknown := sorted_values(set(given) - places.keys()):
        raise InputError(f"The model has no class {unknown[0]!r}; fit it afresh to add one.")
    labels = np.full(n_docs, -1)
    labels[labelled] = [places[label] for label in given]
    return labels, classes
