"""Gibbs steps for the concentrations of Dirichlet processes, under a vague Gamma prior."""

import numpy as np

from stickbreak.arrays import Ints

SHAPE, RATE = 1.0, 0.1


def resample_concentration(
    concentration: float, n_groups: int, sizes: Ints, rng: np.random.Generator
) -> float:
    """Redraw the concentration of restaurants that seat `sizes` customers at `n_groups` tables.

    This is the auxiliary-variable step of Teh, Jordan, Beal and Blei (2006). With one restaurant
    it has the same target as that of Escobar and West (1995). Either form below integrates to the
    product over restaurants and their seats i of 1 / (concentration + i).
    """
    if len(sizes) > sizes.max():  # Then a draw for each seat is quicker.
        n_reaching = np.bincount(sizes)[:0:-1].cumsum()[::-1]
        waits = rng.gamma(n_reaching, 1 / (concentration + np.arange(len(n_reaching))))
        return float(rng.gamma(SHAPE + n_groups, 1 / (RATE + waits.sum())))
    sizes = sizes[sizes > 0]
    fractions = rng.beta(concentration + 1, sizes)
    switches = rng.random(len(sizes)) * (sizes + concentration) < sizes
    shape, rate = SHAPE + n_groups - switches.sum(), RATE - np.log(fractions).sum()
    return float(rng.gamma(shape, 1 / rate))
