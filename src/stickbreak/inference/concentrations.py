"""Gibbs steps for the concentrations of Dirichlet processes, under a vague Gamma prior."""

import numpy as np

from stickbreak.arrays import Ints

SHAPE, RATE = 1.0, 0.1


def resample_concentration(
    concentration: float, n_groups: int, sizes: Ints, rng: np.random.Generator
) -> float:
    """Redraw the concentration of restaurants that seat `sizes` customers at `n_groups` tables.

    This is the auxiliary-variable step of Teh, Jordan, Beal and Blei (2006). With one restaurant
    it has the same target as that of Escobar and West (1995).
    """
    sizes = sizes[sizes > 0]
    fractions = rng.beta(concentration + 1, sizes)
    switches = rng.random(len(sizes)) * (sizes + concentration) < sizes
    shape, rate = SHAPE + n_groups - switches.sum(), RATE - np.log(fractions).sum()
    return float(rng.gamma(shape, 1 / rate))
