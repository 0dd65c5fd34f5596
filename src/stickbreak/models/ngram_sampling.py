"""Generating documents from N-gram models: fitted, given, or drawn from the prior."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.em.ngram_index import Grams, Sequences
from stickbreak.inference.em.ngram_models import NGramModels, NGramSmoothing
from stickbreak.memory import require_memory
from stickbreak.models import generating

USUAL_LENGTH = 100

_BYTES_A_CELL = 200  # A probability, and its share of the numbering of its gram.
_SPARE_SYMBOLS = 10**7  # A sample may take this many more than four times its usual size.


def given_models(transitions: ArrayLike, order: int) -> NGramModels:
    """Read P(outcome | history) by cluster, oldest symbol first, with the boundary last."""
    table = np.asarray(transitions, np.float64)
    if table.ndim != order + 1 or len(set(table.shape[1:])) != 1 or table.shape[1] < 2:
        raise InputError(
            f"transitions has shape {table.shape}; at order {order} it needs an axis of clusters "
            f"and then {order} of length n_words + 1."
        )
    n_outcomes = table.shape[1]
    require_memory(_BYTES_A_CELL * table.size, "This sample", "use fewer words")
    rows = generating.given_distributions("transitions", table.reshape(-1, n_outcomes))
    symbols = (np.indices(table.shape[1:], np.int32).reshape(order, -1) + 1) % n_outcomes
    grams, places = Grams.of(symbols[::-1].T)
    counts = np.empty((len(places), len(table)))
    counts[places] = rows.reshape(len(table), -1).T
    return NGramModels(grams, counts, NGramSmoothing(n_outcomes, False, 0.0))


def draw_transitions(
    n_components: Any, n_features: Any, pseudo_count: Any, order: int, rng: np.random.Generator
) -> Floats:
    n_clusters = validation.whole_number("n_components", n_components)
    prior = validation.prior("pseudo_count", pseudo_count)
    n_outcomes = validation.whole_number("n_features", n_features) + 1
    require_memory(_BYTES_A_CELL * n_clusters * n_outcomes**order, "This sample", "use fewer words")
    return rng.dirichlet(np.full(n_outcomes, prior), (n_clusters, *[n_outcomes] * (order - 1)))


def draw_documents(
    models: NGramModels,
    weights: Any,
    n_samples: Any,
    mean_length: Any,
    rng: np.random.Generator,
    usual_length: float = USUAL_LENGTH,
) -> tuple[Sequences, Ints]:
    """Return documents and their clusters. Without `mean_length`, the end symbol ends each."""
    weights = generating.given_weights("weights", weights, models.row_counts.shape[1])
    lengths = generating.draw_lengths(
        n_samples, usual_length if mean_length is None else mean_length, rng
    )
    room = 4 * (int(lengths.sum()) + len(lengths)) + _SPARE_SYMBOLS
    if mean_length is None:
        lengths[:] = -1
    clusters = rng.choice(len(weights), len(lengths), p=weights)
    documents = models.write(clusters, lengths, int(rng.integers(2**63)), room)
    if documents is None:
        cure = "give mean_length" if mean_length is None else "make empty texts less likely"
        raise InputError(f"This sample was not complete after {room:,} symbols; {cure}.")
    return documents, clusters
