"""The options that commands share. Each is a keyword here and a flag of the same name there."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias, TypeVar

from stickbreak.errors import InputError
from stickbreak.gpu import checked_device
from stickbreak.sources import read_word_list
from stickbreak.sources.archives import as_path
from stickbreak.sources.cells.columns import by_name
from stickbreak.sources.loading import STANDARD_INPUT, as_paths
from stickbreak.validation import number, whole_number

PathLike: TypeAlias = str | os.PathLike[str]
Seed: TypeAlias = Annotated[int, partial(whole_number, least=0, most=2**64)]
Device: TypeAlias = Annotated[str, checked_device]

_SIZE = re.compile(r"(?i)\s*(\d+[.,]?\d*(?:e\+?\d+)?)\s*(?:([kmgt])i?)?(b?)\s*")
_LEAST_MEMORY = 1e6
FILE_OPTIONS = "vocabulary", "embeddings", "stop_words", "keep_words", "seed_words"
PATH_OPTIONS = *FILE_OPTIONS, "embed"
ROLES = "label", "time", "by", "unit", "outcome", "adjust"  # Columns that are never the data.
_COLUMN_OPTIONS = "text", "id", "columns", "ignore", "categories", *ROLES

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Options:
    """Each field is a group of options, or one option, annotated with its parser if it has one."""

    given: Mapping[str, Any]  # The keywords as they came. One that is None counts as left out.

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Self:
        if unknown := keywords.keys() - cls.keywords():
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        return cls.among(keywords)

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """Parse its own options, and ignore any others."""
        given = {name: keywords[name] for name in cls.keywords() if keywords.get(name) is not None}
        values = {}
        for name, kind in cls._fields():
            if _is_group(kind):
                values[name] = kind.among(given)
            elif name in given:
                (parser,) = getattr(kind, "__metadata__", [lambda _, value: value])
                values[name] = parser(flag(name), given[name])
        return cls(given, **values)

    @classmethod
    def keywords(cls) -> Iterator[str]:
        for name, kind in cls._fields():
            yield from kind.keywords() if _is_group(kind) else [name]

    @classmethod
    def shown_on(cls, function: _Function) -> _Function:
        """Put the keywords in the place of a function's `**options`, for help and completion."""
        *own, _ = inspect.signature(function).parameters.values()
        keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None)
        shown = [*own, *map(keyword, cls.keywords())]
        vars(function)["__signature__"] = inspect.signature(function).replace(parameters=shown)
        return function

    def parsed(self) -> dict[str, Any]:
        """The values of a group's given options."""
        return {name: getattr(self, name) for name in self.given}

    def naming(self, questions: Mapping[str, str]) -> Self:
        """With a column's name in the place of its question's wording."""
        asked = [name for name in _COLUMN_OPTIONS if questions and self.given.get(name)]
        named = {name: by_name(self.given[name], questions) for name in asked}
        return self.among({**self.given, **named}) if named else self

    def refuse(self, reason: str, *names: str) -> None:
        if given := [flag(name) for name in names if self.given.get(name, False) is not False]:
            raise InputError(f"{reason}; drop {' and '.join(given)}.")

    @classmethod
    def _fields(cls) -> list[tuple[str, Any]]:
        return [(field.name, field.type) for field in fields(cls)[1:]]


def _is_group(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Options)


def flag(name: str) -> str:
    return "-" * min(len(name), 2) + name.replace("_", "-")


def level(levels: dict[str, float], name: str, value: str | float) -> float:
    """Parse a number, or the name of one."""
    if isinstance(value, str):
        try:
            value = levels.get(value.strip().lower()) or float(value)
        except ValueError:
            names = ", ".join(levels)
            raise InputError(f"{name} must be {names} or a number, not {value!r}.") from None
    return number(name, value, 1e-4, 1e4)


def _jobs(name: str, value: Any) -> int:
    return -1 if value == -1 else whole_number(name, value, most=1024)


def _bytes(name: str, value: Any) -> float:
    """A bare number means gigabytes, unless it is too large for that."""
    size = 0.0
    if match := _SIZE.fullmatch(str(value)):
        size = float(match[1].replace(",", "."))
        bare = "" if match[3] or size >= _LEAST_MEMORY else "g"
        size *= 1000 ** ["", *"kmgt"].index((match[2] or bare).lower())
    if size < _LEAST_MEMORY:
        raise InputError(f"{name} must be 1MB or more, such as 500MB or 4GB, not {value!r}.")
    return size


def output_path(name: str, value: PathLike) -> Path:
    if not os.fspath(value).strip():  # As an unset variable of a script gives.
        raise InputError(f"{name} is empty; give a name, or . for the current folder.")
    return as_path(value)


def input_paths(source: Any, keywords: Mapping[str, Any]) -> list[Path]:
    """The files and folders that a command reads."""
    given = (source, *map(keywords.get, FILE_OPTIONS))
    paths = (path for value in given for path in as_paths(value) or [])
    return [path if path == Path(STANDARD_INPUT) else path.absolute() for path in paths]


def several(value: Any) -> list[str]:
    """The values of an option that may be given more than once."""
    return (
        []
        if value is None
        else list(map(str, value if isinstance(value, list | tuple) else [value]))
    )


def _one_or_several(name: str, value: Any) -> str | tuple[str, ...] | None:
    values = tuple(dict.fromkeys(several(value)))
    return values[0] if len(values) == 1 else values or None


def as_typed(value: Any) -> Any:
    """For an option that takes a whole number or a word, either of which may come as text."""
    if not isinstance(value, str):
        return value
    typed = value.strip().lower()
    return int(typed) if typed.isdecimal() and len(typed) < 15 else typed


def _n_areas(name: str, value: Any) -> int:
    typed = as_typed(value)
    return 0 if typed in ("", "auto") else whole_number(name, typed, most=100_000)


def _documents(name: str, value: Any) -> str:
    if (typed := as_typed(value)) not in ("", "sample", "all", "none"):
        raise InputError(f"{name} must be sample, all or none, not {value!r}.")
    return str(typed)


def _word_list(_: str, value: Any) -> Any:
    return read_word_list(value) if isinstance(value, str | os.PathLike) else value


@dataclass(frozen=True)
class MachineOptions(Options):
    jobs: Annotated[int, _jobs] = -1
    memory: Annotated[float, _bytes] = 2e9
    quiet: bool = False


@dataclass(frozen=True)
class Limits(Options):
    sweeps: Annotated[int | None, whole_number] = None
    max_time: Annotated[float | None, partial(number, least=0, most=1e9)] = None

    def parameters(self) -> dict[str, Any]:
        """As an estimator takes them."""
        exactly = {"max_iter": self.sweeps, "tol": 0} if self.sweeps else {}
        return {"max_time": self.max_time, **exactly}


@dataclass(frozen=True)
class ReadOptions(Options):
    text: str | Sequence[str] | None = None
    id: str | None = None
    encoding: str | None = None
    format: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    vocabulary: PathLike | Iterable[str] | None = None
    split: str | None = None
    tokenised: bool = False


@dataclass(frozen=True)
class NumberOptions(Options):
    columns: str | Sequence[str] | None = None
    embeddings: Any = None
    decimal: str | None = None


@dataclass(frozen=True)
class EncoderOptions(Options):
    embed: Any = False  # True is the default encoder, or a saved model's own.


@dataclass(frozen=True)
class RoleOptions(Options):
    ignore: str | Sequence[str] | None = None
    categories: str | Sequence[str] | None = None


@dataclass(frozen=True)
class TextOptions(Options):
    language: str | None = None
    min_count: int | None = None
    max_share: float | None = None
    stop_words: Annotated[Iterable[str] | None, _word_list] = None
    keep_words: Annotated[Iterable[str] | None, _word_list] = None
    stem: bool = False
    phrases: bool = False


@dataclass(frozen=True)
class CleaningOptions(Options):
    drop_duplicates: bool = False
    keep_boilerplate: bool = False

    def rules(self) -> dict[str, Any]:
        """As `Text.learn` takes them."""
        return {
            "drop_duplicates": bool(self.drop_duplicates),
            "remove_boilerplate": not self.keep_boilerplate,
        }


@dataclass(frozen=True)
class ReportOptions(Options):
    time: str | None = None
    by: Annotated[str | tuple[str, ...] | None, _one_or_several] = None
    unit: str | None = None
    day_first: bool | None = None
    title: str | None = None
    between: Annotated[str | tuple[str, ...] | None, _one_or_several] = None
    outcome: str | None = None
    adjust: Annotated[str | tuple[str, ...] | None, _one_or_several] = None
    documents: Annotated[str | None, _documents] = None

    @property
    def compares(self) -> bool:
        return any(name is not None for name in (self.time, self.by, self.outcome))

    def replacing(self, asked: Self) -> Self:
        """An option that is "" is dropped. Those that served an earlier one go with it."""
        changed = {name: None if value == "" else value for name, value in asked.given.items()}
        stale = {"between": "by" in changed, "adjust": changed.get("outcome", "") is None}
        kept = {name: value for name, value in self.given.items() if not stale.get(name)}
        return self.parse({**kept, **changed})


@dataclass(frozen=True)
class AreaOptions(Options):
    areas: Annotated[int, _n_areas] = 0  # 0 leaves it to the data.


@dataclass(frozen=True, kw_only=True)
class SourceOptions(Options):
    machine: MachineOptions
    read: ReadOptions


@dataclass(frozen=True, kw_only=True)
class ApplyOptions(SourceOptions):
    numbers: NumberOptions
    encoder: EncoderOptions


@dataclass(frozen=True, kw_only=True)
class AnswerOptions(ApplyOptions):
    device: Device = "cpu"


@dataclass(frozen=True, kw_only=True)
class LearnOptions(SourceOptions):
    preparing: TextOptions
    limits: Limits
    seed: Seed = 0
    output: Annotated[Path | None, output_path] = None
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class FitOptions(LearnOptions):
    report: ReportOptions
    no_text: bool = False

    def __post_init__(self) -> None:
        if self.report.documents in ("sample", "all"):
            self.refuse("--documents puts texts in the report", "no_text")
