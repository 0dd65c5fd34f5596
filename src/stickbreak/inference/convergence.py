"""How far several chains agree. Labels are arbitrary, so topics are matched before comparing."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment

from stickbreak.arrays import Array, CountMatrix, Floats

LEVEL = 0.9
_LEAST_DRAWS = 4
_QUANTITIES = "log_likelihood", "n_major", "doc_concentration", "corpus_concentration"
_MOST_R_HAT, _LEAST_STABILITY = 1.2, 0.7


def stability(word_counts: CountMatrix, others: Sequence[CountMatrix]) -> Floats:
    """Score each topic from 0 to 1 by how closely the other chains reproduce it.

    Topics are matched one to one, to maximise the sum of their Bhattacharyya coefficients. The
    score is a topic's mean coefficient, with 0 for a chain that leaves it unmatched.
    """
    roots, scores = root_shares(word_counts), np.zeros(word_counts.shape[0])
    for other in others:
        likeness = (roots @ root_shares(other).T).toarray()
        ours, theirs = linear_sum_assignment(likeness, maximize=True)
        scores[ours] += likeness[ours, theirs]
    return np.minimum(scores / len(others), 1)


def count_interval(finals: Sequence[int], draws: Array, n_borderline: float = 0) -> tuple[int, int]:
    """Return a 90% interval for a count, from each chain's answer and its draws (chain, draw).

    With several chains it predicts the answer of one more. The spread of a few answers can be
    small by luck, so the variance within chains is added to it, and it is never less than if each
    of `n_borderline` components were counted on the toss of a coin. With one chain it is only the
    range in which that chain wandered.
    """
    if len(finals) == 1:
        low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    else:
        between = max(float(np.var(finals, ddof=1)), n_borderline / 4)
        variance = between * (1 + 1 / len(finals)) + draws.var(axis=1).mean()
        reach = stats.t.ppf((1 + LEVEL) / 2, len(finals) - 1) * np.sqrt(variance)
        low, high = np.mean(finals) - reach, np.mean(finals) + reach
    return max(min(math.floor(low + 0.5), *finals), 1), max(math.floor(high + 0.5), *finals)


def diagnostics(samples: pd.DataFrame) -> pd.DataFrame:
    """Return rank-normalised split R-hat and bulk effective sample size from a trace.

    R-hat needs two chains, and both need four draws. For chains that are each stuck at another
    value R-hat is infinite, and is given as 99.
    """
    from arviz_stats.base import array_stats  # Slow to import, and `apply` does not need it.

    rows = []
    for name in (name for name in _QUANTITIES if name in samples):
        draws = by_chain(samples, name)
        r_hat = ess = np.nan
        if draws.shape[1] >= _LEAST_DRAWS:
            ess = array_stats.ess(draws)
        if draws.shape[1] >= _LEAST_DRAWS and len(draws) > 1:
            with np.errstate(invalid="ignore", divide="ignore"):
                r_hat = min(np.nan_to_num(array_stats.rhat(draws), nan=1), 99)
        rows.append({"quantity": name, "r_hat": float(r_hat), "ess": float(ess)})
    return pd.DataFrame(rows)


def doubts(diagnostics: pd.DataFrame, stabilities: Floats) -> Iterator[str]:
    """Say how chains disagree, if they do, given the stability of the major topics."""
    r_hats = diagnostics.set_index("quantity")["r_hat"].filter(["log_likelihood", "n_major"])
    if r_hats.isna().all():
        yield "The chains are too short to tell whether they disagree; run more sweeps."
    elif r_hats.max() > _MOST_R_HAT or stabilities.mean() < _LEAST_STABILITY:
        yield (
            f"The chains disagree (R-hat {r_hats.max():.2f} for {r_hats.idxmax()}; mean stability "
            f"{stabilities.mean():.2f}). Each stays near one of many good answers, as is usual for "
            "real text, so rely on the topics of high stability."
        )


def by_chain(trace: pd.DataFrame, name: str) -> Floats:
    return trace.pivot(index="chain", columns="iteration", values=name).to_numpy(float)


def root_shares(counts: CountMatrix) -> CountMatrix:
    totals = np.maximum(counts.sum(axis=1, dtype=np.float64), 1e-300)
    return sparse.csr_array(sparse.diags_array(1 / totals) @ counts).sqrt()
