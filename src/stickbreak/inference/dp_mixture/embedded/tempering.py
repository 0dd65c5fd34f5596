"""How many independent numbers an embedding counts as, and so what it weighs beside the words."""

import numpy as np

from stickbreak.arrays import Singles, squared_lengths
from stickbreak.inference.dp_mixture.embedded.components import Spheres

_DIMENSIONS, _SHRINKAGE = 20, 0.3
_WITHOUT_WORDS = 1.75  # Times those dimensions, where the vectors must do the words' work too.
_BETWEEN_CLUSTERS = 0.25  # The share of the variance, before any is seen.
_AMPLE_ROWS = 2000  # With fewer, a cluster needs less evidence, and a mean a firmer prior.
_COMPARED_ROWS, _NEIGHBOURS = 1500, 10
_NARROW = 5  # Vectors of more local dimensions than this vary in many further, slighter ones.


def usual_spheres(vectors: Singles, width: int, signal: float, use_words: bool) -> Spheres:
    """No clusters yet, with settings that suit some standardised vectors.

    Noise needs no tempering, and leaves the clusters' means less of the variance. Texts from a few
    templates vary in few directions, and would be cut along each if they counted as more.
    """
    scarcity, dilution = max(_AMPLE_ROWS / len(vectors), 1), 1 / (signal or 1)
    usual = _DIMENSIONS * scarcity**0.25 * dilution * (1 if use_words else _WITHOUT_WORDS)
    local = _local_dimensions(vectors)
    return Spheres(
        np.zeros((0, vectors.shape[1]), np.float32),
        np.zeros(0),
        n_effective=float(min(usual, width, local * max(local / _NARROW, 1)) if signal else 0),
        variance=1 - _BETWEEN_CLUSTERS / dilution,
        shrinkage=_SHRINKAGE * scarcity**0.5 * dilution,
    )


def _local_dimensions(vectors: Singles) -> float:
    """By how fast the distance to a row's neighbours grows (Levina and Bickel 2004)."""
    some = vectors[np.random.default_rng(0).permutation(len(vectors))[:_COMPARED_ROWS]]
    some = np.array(list({row.tobytes(): row for row in some}.values()), float)
    if len(some) <= 2 * _NEIGHBOURS:
        return np.inf
    squares = squared_lengths(some)
    distances = np.sort(squares[:, None] + squares - 2 * some @ some.T)[:, 1 : _NEIGHBOURS + 1]
    logs = np.log(distances.clip(1e-12)) / 2
    growth = np.median(logs[:, -1] - logs[:, :-1].mean(axis=1))
    return round(float(1 / max(growth, 1e-6)), 1)  # The last bits depend on the number of threads.
