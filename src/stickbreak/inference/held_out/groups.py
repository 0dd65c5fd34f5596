"""Whether rows fall into groups at all, decided by held-out prediction.

Each fold's rows are predicted by the mixture, sampled again without them, and by one component.
"""

import numpy as np

from stickbreak.arrays import Counts, Floats
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.rows.start import PILOT_ROWS, run_briefly
from stickbreak.inference.held_out.structure import Structure
from stickbreak.parallel.threads import Threads

LEAST_TESTED_ROWS = 15

_FOLDS = 5
_LARGEST_GAIN = 5.0  # For one row, either way. An outlier would otherwise be all the variance.
_ENOUGH, _BEYOND_DOUBT = 1.65, 6.0  # Standard errors. The second spares the remaining folds.


def find_groups(
    components: RowComponents, labels: Counts, seed: int, threads: Threads
) -> Structure:
    """`labels` are a fit's, from which each fold's chain starts."""
    if len(labels) < LEAST_TESTED_ROWS:
        return Structure.UNDECIDED
    rng = np.random.default_rng([seed, 2**32])  # No sweep has that number.
    order, gains = rng.permutation(len(labels)), np.zeros(0)
    for fold in range(_FOLDS):
        held = order[fold::_FOLDS][:PILOT_ROWS]
        rest = np.delete(order, np.s_[fold::_FOLDS])[:PILOT_ROWS]
        training, unseen = components.take(rest), components.cells.take(held)
        trial = run_briefly(training, labels[rest], int(rng.integers(2**63)))
        mixture = FrozenRows.labelled(trial.components, trial.labels).log_densities(unseen, threads)
        single = as_one(training, rng, threads).log_densities(unseen, threads)
        gains = np.r_[gains, (mixture - single).clip(-_LARGEST_GAIN, _LARGEST_GAIN)]
        if _standard_score(gains) > _BEYOND_DOUBT:
            break
    return Structure.FOUND if _standard_score(gains) > _ENOUGH else Structure.NONE


def as_one(components: RowComponents, rng: np.random.Generator, threads: Threads) -> FrozenRows:
    """Fit one component to the rows, changing their prior and latent values to match."""
    labels = np.zeros(len(components.latents), np.int32)
    for _ in range(20 if components.is_augmented else 0):
        components.tune(components.family(labels, 1))
        components.redraw_latents(components.family(labels, 1), labels, rng, threads)
    components.tune(components.family(labels, 1))
    return FrozenRows.labelled(components, labels)


def _standard_score(gains: Floats) -> float:
    return float(gains.mean() * np.sqrt(len(gains) - 1) / max(gains.std(), 1e-9))
