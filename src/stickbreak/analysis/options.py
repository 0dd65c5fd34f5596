"""The options that commands share. Each is a keyword here and a flag of the same name there."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypedDict, TypeVar, get_args

from stickbreak import validation
from stickbreak.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

DEFAULT_SEED = 0
DEFAULT_MEMORY = "2GB"

_SIZE = re.compile(r"(?i)\s*(\d+[.,]?\d*(?:e\+?\d+)?)\s*(?:([kmgt])i?)?(b?)\s*")
_LEAST_MEMORY = 1e6

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Machine(TypedDict, total=False):
    jobs: int | None
    memory: str | float | None
    quiet: bool


class Running(Machine, total=False):
    sweeps: int | None
    max_time: float | None


class Reading(Machine, total=False):
    text: str | Sequence[str] | None
    id: str | None
    encoding: str | None
    format: str | None
    sheet: str | int | None
    header: bool | None
    vocabulary: PathLike | Iterable[str] | None


class Measuring(Reading, total=False):
    columns: str | Sequence[str] | None
    embeddings: Any
    decimal: str | None


class Preparing(TypedDict, total=False):
    language: str | None
    min_count: int | None
    max_share: float | None
    stop_words: PathLike | Iterable[str] | None
    keep_words: PathLike | Iterable[str] | None
    stem: bool
    phrases: bool


class Focusing(TypedDict, total=False):
    time: str | None
    by: str | None
    unit: str | None
    day_first: bool | None
    title: str | None


class Learning(Reading, Preparing, Running, total=False):
    seed: int
    output: PathLike | None
    force: bool


class Fitting(Learning, Focusing, total=False):
    k: int | None


def spelled_out(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Show and enforce the keywords behind `**options`. One that is None counts as left out."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in get_args(rest.annotation)[0].__annotations__.items()
    ]
    whole = signature.replace(parameters=own + keywords)

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> _Result:
        whole.bind(*arguments, **given)
        call: Callable[..., _Result] = function
        return call(*arguments, **{name: v for name, v in given.items() if v is not None})

    vars(checked)["__signature__"] = whole
    return checked


def among(options: Any, *groups: Any) -> dict[str, Any]:
    """The given options that belong to the first group and to none of the others."""
    wanted, *unwanted = (group.__annotations__.keys() for group in groups)
    return {name: options[name] for name in options if name in set(wanted).difference(*unwanted)}


def refuse(options: Any, names: Iterable[str], reason: str) -> None:
    if given := [flag(name) for name in names if options.get(name, False) is not False]:
        raise InputError(f"{reason}; drop {' and '.join(given)}.")


def flag(name: str) -> str:
    return "-" * min(len(name), 2) + name.replace("_", "-")


def detail(value: str | float | None, levels: dict[str, float]) -> float:
    """Return the number that `--detail` gives or names."""
    if value is None:
        return levels["normal"]
    if isinstance(value, str):
        try:
            value = levels.get(value.strip().lower()) or float(value)
        except ValueError:
            raise InputError(
                f"--detail must be {', '.join(levels)} or a number, not {value!r}."
            ) from None
    return validation.number("--detail", value, 1e-4, 1e4)


def run_parameters(options: Running) -> dict[str, Any]:
    """The options as parameters of an estimator."""
    max_time = options.get("max_time")
    parameters: dict[str, Any] = {
        "max_time": None if max_time is None else validation.number("--max-time", max_time, 0, 1e9),
        "n_jobs": n_jobs(options),
    }
    if "sweeps" in options:
        parameters |= {"max_iter": validation.whole_number("--sweeps", options["sweeps"]), "tol": 0}
    return parameters


def n_jobs(options: Machine) -> int:
    jobs = options.get("jobs", -1)
    return -1 if jobs == -1 else validation.whole_number("--jobs", jobs, most=1024)


def random_state(options: Any) -> int:
    return validation.whole_number("--seed", options.get("seed", DEFAULT_SEED), 0, 2**64)


def memory_budget(options: Machine) -> float:
    """Return bytes. A bare number means gigabytes, unless it is too large for that."""
    given, size = options.get("memory", DEFAULT_MEMORY), 0.0
    if match := _SIZE.fullmatch(str(given)):
        size = float(match[1].replace(",", "."))
        bare = "" if match[3] or size >= _LEAST_MEMORY else "g"
        size *= 1000 ** ["", *"kmgt"].index((match[2] or bare).lower())
    if size < _LEAST_MEMORY:
        raise InputError(f"--memory must be 1MB or more, such as 500MB or 4GB, not {given!r}.")
    return size
