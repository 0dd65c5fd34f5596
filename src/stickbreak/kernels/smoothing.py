"""The formulas of smoothing, for arrays in Python and for single numbers inside kernels."""

from typing import Any

import numpy as np
from numba.extending import register_jitable


def shrink(counts: Any, totals: Any, background: Any, mass: Any) -> Any:
    """Estimate probabilities as if `mass` more events had been seen, spread like `background`."""
    return (counts + mass * background) / (totals + mass)


def presence(counts: Any) -> Any:
    """How far each outcome counts as seen. It is continuous, so a trace of a count is no type."""
    return np.minimum(counts, 1.0)


def witten_bell_mass(n_types: Any) -> Any:
    """The mass for `shrink`, given the summed `presence` of a context's outcomes."""
    return np.maximum(n_types, 1.0)


for _formula in (shrink, presence, witten_bell_mass):
    register_jitable(forceinline=True, error_model="numpy")(_formula)
