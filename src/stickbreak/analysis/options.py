"""The options that every fit shares, as parameters of an estimator."""

from typing import Any

from stickbreak import validation
from stickbreak.errors import InputError

DEFAULT_SEED = 0


def detail(value: str | float, levels: dict[str, float]) -> float:
    """Return the number that `--detail` gives or names."""
    if isinstance(value, str):
        try:
            value = levels.get(value.strip().lower()) or float(value)
        except ValueError:
            raise InputError(
                f"--detail must be {', '.join(levels)} or a number, not {value!r}."
            ) from None
    return validation.number("--detail", value, 1e-4, 1e4)


def run_parameters(sweeps: int | None, max_time: float | None, jobs: int | None) -> dict[str, Any]:
    parameters: dict[str, Any] = {
        "max_time": None if max_time is None else validation.number("--max-time", max_time, 0, 1e9),
        "n_jobs": n_jobs(jobs),
    }
    if sweeps is not None:
        parameters |= {"max_iter": validation.whole_number("--sweeps", sweeps), "tol": 0}
    return parameters


def n_jobs(jobs: int | None) -> int:
    return -1 if jobs in (None, -1) else validation.whole_number("--jobs", jobs, most=1024)


def random_state(seed: int) -> int:
    return validation.whole_number("--seed", seed, least=0, most=2**64)
