"""Checks on what users hand over. Kernels trust whatever has passed them."""

from numbers import Integral, Real
from typing import Any, TypeAlias

import joblib
import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix
from stickbreak.errors import InputError

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None

MAX_TOKENS = 2**31 - 1
PRIOR_RANGE = 1e-10, 1e8  # Within it, products of priors and counts stay normal in float32.


def whole_number(name: str, value: Any, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} can be at most {most:,}, not {value}.")
    return int(value)


def number(name: str, value: Any, least: float, most: float = np.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"from {least:g} to {most:g}" if most < np.inf else f"of {least:g} or more"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)


def prior(name: str, value: Any) -> float:
    return number(name, value, *PRIOR_RANGE)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def n_threads(n_jobs: Any) -> int:
    """Read `n_jobs` as scikit-learn does: None is one thread, and -1 is all cores."""
    if n_jobs is not None and whole_number("n_jobs", n_jobs, -1024, 1024) == 0:
        raise InputError("n_jobs cannot be 0; give a number of threads, or -1 for all cores.")
    return int(joblib.effective_n_jobs(n_jobs))


def generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        whole_number("random_state", random_state, 0, 2**128)
    return np.random.default_rng(random_state)


def within_token_limit(n_tokens: float) -> None:
    if n_tokens > MAX_TOKENS:
        raise InputError(
            f"That makes {n_tokens:,.0f} tokens and the limit is {MAX_TOKENS:,}; use a sample."
        )


def word_counts(matrix: Any) -> CountMatrix:
    """Return a finite numeric matrix as int32 counts in sorted rows, leaving the original as is."""
    counts = sparse.csr_array(matrix)
    values, columns = counts.data, counts.indices
    if (np.diff(counts.indptr) < 0).any() or (
        columns.size and not 0 <= columns.min() <= columns.max() < counts.shape[1]
    ):
        raise InputError("X is a malformed sparse matrix, with indices out of range; rebuild it.")
    if values.size and values.min() < 0:
        raise InputError("Negative values in data: X must hold word counts, which are 0 or more.")
    if values.dtype.kind == "f" and (values != np.trunc(values)).any():
        raise InputError(
            "X holds fractions where whole word counts are needed; pass counts, as "
            "CountVectorizer makes them, and not TF-IDF weights."
        )
    within_token_limit(values.sum(dtype=np.float64))
    counts.data = np.require(values, np.int32, ["C", "W"])
    counts.indices = np.require(columns, np.int32, ["C", "W"])
    counts.indptr = counts.indptr.astype(np.int32)
    if not counts.has_canonical_format or not counts.data.all():
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts
