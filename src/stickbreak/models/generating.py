"""Steps that the generative stories of text share."""

from typing import Any

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.memory import require_memory
from stickbreak.models.count_model import BYTES_A_CELL

_BYTES_A_TOKEN = 80


def draw_lengths(n_samples: Any, mean_length: Any, rng: np.random.Generator) -> Ints:
    n_samples = validation.whole_number("n_samples", n_samples)
    mean_length = validation.number("mean_length", mean_length, 0, 1e9)
    require_memory(_BYTES_A_TOKEN * n_samples * (mean_length + 1), "This sample", "draw fewer")
    return np.asarray(rng.poisson(mean_length, n_samples))


def draw_choices(probabilities: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """Draw one column for each entry of `rows`, from that row of `probabilities`."""
    choices, order = np.empty(len(rows), np.int64), np.argsort(rows, kind="stable")
    distinct, starts = np.unique(rows[order], return_index=True)
    for row, places in zip(distinct, np.split(order, starts[1:]), strict=False):
        choices[places] = rng.choice(probabilities.shape[1], len(places), p=probabilities[row])
    return choices


def dirichlet_topics(prior: Floats, lengths: Ints, rng: np.random.Generator) -> Ints:
    """Draw each document's shares, and then its tokens' topics, which come in random order."""
    require_memory(BYTES_A_CELL * len(lengths) * len(prior), "This sample", "draw fewer")
    shares = rng.dirichlet(prior, len(lengths))
    return draw_choices(shares, np.arange(len(lengths)).repeat(lengths), rng)


def prior_topics(
    n_topics: int, topic_word: Any, n_features: Any, prior: Any, rng: np.random.Generator
) -> Floats:
    """Return the topics that were given, or else draw them from a symmetric Dirichlet."""
    if topic_word is None:
        n_words = validation.whole_number("n_features", n_features)
        require_memory(BYTES_A_CELL * n_topics * n_words, "This sample", "use fewer words")
        priors = np.full(n_words, validation.prior("topic_word_prior", prior))
        return rng.dirichlet(priors, n_topics)
    rows = given_distributions("topic_word", topic_word)
    if len(rows) < n_topics:
        raise InputError(f"topic_word has {len(rows)} rows, and this sample needs {n_topics}.")
    return rows


def tally(lengths: Ints, columns: Ints, n_columns: int) -> CountMatrix:
    """Count, for each document, the columns of its tokens."""
    ones, starts = np.ones(len(columns), np.int64), np.r_[0, lengths.cumsum()]
    counts = sparse.csr_array((ones, columns, starts), (len(lengths), n_columns), copy=True)
    counts.sum_duplicates()
    return counts


def given_distributions(name: str, value: Any) -> Floats:
    rows = np.asarray(value, np.float64)
    if rows.ndim != 2 or not rows.size or not (rows >= 0).all() or not np.allclose(rows.sum(1), 1):
        raise InputError(f"{name} must be a matrix whose rows are probabilities that sum to 1.")
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def given_weights(name: str, weights: Any, n: int) -> Floats:
    """Equal ones by default."""
    shares = np.full(n, 1 / n) if weights is None else np.asarray(weights, float)
    if shares.shape != (n,) or not (shares >= 0).all() or not np.isclose(shares.sum(), 1):
        raise InputError(f"{name} must be {n:,} probabilities that sum to 1.")
    return np.asarray(shares / shares.sum())


def break_sticks(n: int, concentration: float, rng: np.random.Generator) -> Ints:
    """Draw n components from stick-breaking weights, numbered from 0 without gaps."""
    # On the scale of minus the log of what is left of the stick, pieces are exponential.
    places, ends = rng.exponential(size=n), np.zeros(1)
    while ends[-1] <= places.max():
        ends = np.append(ends, ends[-1] + rng.exponential(1 / concentration, len(ends)).cumsum())
    return np.unique(ends.searchsorted(places), return_inverse=True)[1]
