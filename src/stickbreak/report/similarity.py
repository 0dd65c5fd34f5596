"""Which components use like words, and a map of that. `words` describes the arguments."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from stickbreak.arrays import Array, Floats
from stickbreak.report.words import distributions

MAPPED = 60  # More would leave no room for names.
_RELATED, _NEIGHBOURS = 5, 3
_LEAST_DISTANCE = 0.05  # Identical components lie side by side.
_LAYOUT_STEPS = 200


def related_table(components: pd.DataFrame, topic_word: Array) -> pd.DataFrame:
    """Return `id, other, likeness`: each component's nearest, by Bhattacharyya coefficient."""
    likeness, ids = _likeness(components, topic_word), components["id"].to_numpy()
    np.fill_diagonal(likeness, 0)
    nearest = np.argsort(-likeness, kind="stable")[:, :_RELATED]
    table = pd.DataFrame(
        {
            "id": ids.repeat(nearest.shape[1]),
            "other": ids[nearest].ravel(),
            "likeness": np.take_along_axis(likeness, nearest, axis=1).ravel(),
        }
    )
    return table[table["likeness"] > 0].reset_index(drop=True)


def map_table(components: pd.DataFrame, topic_word: Array) -> pd.DataFrame:
    """Return `id, x, y` for the largest major components, with like ones near each other.

    Most pairs share few words, so their Hellinger distances are all alike, and would draw a ring.
    The map keeps the distances along chains of near neighbours instead.
    """
    mapped = components[components["major"]].nlargest(MAPPED, "share")
    places = np.zeros((len(mapped), 2))
    if len(mapped) > 1:
        apart = np.maximum(np.sqrt(1 - _likeness(mapped, topic_word)), _LEAST_DISTANCE)
        np.fill_diagonal(apart, 0)
        linked = minimum_spanning_tree(apart).toarray() > 0
        np.put_along_axis(linked, np.argsort(apart, kind="stable")[:, : _NEIGHBOURS + 1], True, 1)
        places = _lay_out(shortest_path(apart * linked, directed=False))
    return pd.DataFrame({"id": mapped["id"].to_numpy(), "x": places[:, 0], "y": places[:, 1]})


def _likeness(components: pd.DataFrame, topic_word: Array) -> Floats:
    roots = np.sqrt(distributions(components, topic_word))
    return np.asarray(np.minimum(roots @ roots.T, 1).round(6))  # Rounded: threads change last bits.


def _lay_out(distances: Floats) -> Floats:
    """Classical scaling, refined by stress majorisation that cares most for short distances."""
    n = len(distances)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    places = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    places *= np.where(places[0] < 0, -1, 1)  # An eigenvector's sign is arbitrary.
    places += 1e-3 * np.column_stack([np.cos(np.arange(n)), np.sin(np.arange(n))])  # Parts ties.
    weights = np.divide(1, distances**2, where=distances > 0, out=np.zeros((n, n)))
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / n)
    for _ in range(_LAYOUT_STEPS):
        pulls = weights * distances / np.maximum(cdist(places, places), 1e-9)
        places = inverse @ (np.diag(pulls.sum(axis=1)) - pulls) @ places
    return np.asarray(places.round(3))
