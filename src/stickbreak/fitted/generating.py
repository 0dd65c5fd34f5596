"""The steps of the generative stories, for fitted models and for given parameters alike."""

from typing import Any

import numpy as np

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.fitted.documents.word_counts import BYTES_A_CELL
from stickbreak.fitted.protocol import Generated
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.em.ngram_models import NGramModels
from stickbreak.inference.moments import Moments
from stickbreak.memory import require_memory

USUAL_LENGTH = 100  # Of a document, when there is no fit to take it from.

_BYTES_A_TOKEN = 80
_SPARE_SYMBOLS = 10**7  # N-gram texts may take this many more than four times their usual size.


def draw_lengths(n_samples: Any, mean_length: Any, usual: float, rng: np.random.Generator) -> Ints:
    n_samples = validation.whole_number("n_samples", n_samples)
    mean = validation.number("mean_length", usual if mean_length is None else mean_length, 0, 1e9)
    require_memory(_BYTES_A_TOKEN * n_samples * (mean + 1), "This sample", "draw fewer")
    return np.asarray(rng.poisson(mean, n_samples))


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


def draw_words(topic_word: Floats, topics: Ints, lengths: Ints, rng: np.random.Generator) -> Corpus:
    return Corpus.of_words(draw_choices(topic_word, topics, rng), lengths, topic_word.shape[1])


def draw_topic_mixture(
    topic_word: Any, mixture_topic: Any, weights: Any, lengths: Ints, rng: np.random.Generator
) -> Generated:
    topics = given_distributions("topic_word", topic_word)
    vectors = np.eye(len(topics)) if mixture_topic is None else mixture_topic
    vectors = given_distributions("mixture_topic", vectors)
    if vectors.shape[1] != len(topics):
        raise InputError(f"mixture_topic must have {len(topics)} columns, one for each topic.")
    weights = given_weights("weights", weights, len(vectors))
    clusters = rng.choice(len(vectors), len(lengths), p=weights)
    sources = draw_choices(vectors, clusters.repeat(lengths), rng)
    return Generated(draw_words(topics, sources, lengths, rng), clusters)


def draw_sequences(
    models: NGramModels,
    weights: Any,
    n_samples: Any,
    mean_length: Any,
    usual_length: float,
    rng: np.random.Generator,
) -> Generated:
    """Without `mean_length`, the end symbol ends each document."""
    weights = given_weights("weights", weights, models.row_counts.shape[1])
    lengths = draw_lengths(n_samples, mean_length, usual_length, rng)
    room = 4 * (int(lengths.sum()) + len(lengths)) + _SPARE_SYMBOLS
    if mean_length is None:
        lengths[:] = -1
    clusters = rng.choice(len(weights), len(lengths), p=weights)
    documents = models.write(clusters, lengths, int(rng.integers(2**63)), room)
    if documents is None:
        cure = "give mean_length" if mean_length is None else "make empty texts less likely"
        raise InputError(f"This sample was not complete after {room:,} symbols; {cure}.")
    return Generated(documents, clusters)


def checked_n_points(n_samples: Any, n_features: int) -> int:
    n = validation.whole_number("n_samples", n_samples)
    require_memory(32 * n * n_features, "This sample", "draw fewer")
    return n


def draw_gaussian_mixture(
    weights: Any, means: Any, covariances: Any, diagonal: bool, n: Any, rng: np.random.Generator
) -> Generated:
    shares = given_weights("weights", weights, np.size(weights))
    try:
        n_features = np.shape(means)[1]
        shape = (len(shares), n_features, 1) if diagonal else (len(shares), 1, n_features)
        centres = np.array(means, float).reshape(shape)
        roots = np.linalg.cholesky(np.array(covariances, float).reshape(*shape, shape[-1]))
    except (ValueError, IndexError):
        raise InputError("Each weight needs a mean and a positive definite covariance.") from None
    labels = rng.choice(len(shares), checked_n_points(n, n_features), p=shares)
    return Generated(_draw_points(centres, roots, labels, rng).reshape(len(labels), -1), labels)


def draw_from_posterior(
    base: GaussianPrior, moments: Moments, labels: Ints, rng: np.random.Generator
) -> Floats:
    """Draw Gaussians given their moments, and then a standardised point for each label."""
    means, whiteners = base.draw(moments, rng)
    return _draw_points(means, np.asarray(np.linalg.inv(whiteners), float), labels, rng)


def _draw_points(means: Floats, roots: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
    """Draw from each label's Gaussian, given the roots R of covariances RRᵀ, in blocks."""
    points = rng.standard_normal((len(labels), *means.shape[1:]))
    for k in np.unique(labels):
        points[labels == k] = means[k] + np.einsum("bij,nbj->nbi", roots[k], points[labels == k])
    return points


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


def break_sticks(n: int, concentration: Any, rng: np.random.Generator) -> Ints:
    """Draw n components from stick-breaking weights, numbered from 0 without gaps."""
    concentration = validation.prior("concentration", concentration)
    # On the scale of minus the log of what is left of the stick, pieces are exponential.
    places, ends = rng.exponential(size=n), np.zeros(1)
    while ends[-1] <= places.max():
        ends = np.append(ends, ends[-1] + rng.exponential(1 / concentration, len(ends)).cumsum())
    return np.unique(ends.searchsorted(places), return_inverse=True)[1]
