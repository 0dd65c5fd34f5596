"""N-gram models that were not fitted: given by the user, or drawn from the prior."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.fitted import generating
from stickbreak.inference.em.ngram_index import Grams
from stickbreak.inference.em.ngram_models import NGramModels, NGramSmoothing
from stickbreak.memory import require_memory

_BYTES_A_CELL = 200  # A probability, and its share of the numbering of its gram.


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
