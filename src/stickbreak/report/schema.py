"""The columns of each table of a report, and what they may hold."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.arrays import Array

_Check = Callable[[Array], Array]  # Returns the column in its plain type, or raises.


def _measure(column: Array) -> Array:
    """A number that may be missing."""
    values = np.where(pd.isna(column), np.nan, column).astype(float)
    if np.isinf(values).any():
        raise ValueError("infinite")
    return values


def _within(low: float, high: float) -> _Check:
    def check(column: Array) -> Array:
        values = _measure(column)
        if not ((low <= values) & (values <= high)).all():
            raise ValueError("out of range")
        return values

    return check


def _each(convert: Callable[[Any], Any]) -> _Check:
    return lambda column: np.fromiter(map(convert, column.tolist()), object, len(column))


def _list_of(convert: Callable[[Any], Any]) -> _Check:
    return _each(lambda values: list(map(convert, values)))


_number, _size, _share = _within(-np.inf, np.inf), _within(0, np.inf), _within(0, 1.001)
_text = _each(str)
_spans = _each(lambda spans: [[int(start), int(end)] for start, end in spans])


def _count(column: Array) -> Array:
    values = _within(0, 2**53)(column)
    if (values % 1).any():
        raise ValueError("fractional")
    return values.astype(np.int64)


def _flag(column: Array) -> Array:
    if not set(column.tolist()) <= {True, False}:
        raise ValueError("neither true nor false")
    return column.astype(bool)


def _instant(column: Array) -> Array:
    """Only the spacing of times is drawn, so a date becomes its seconds since 1970."""
    if column.dtype.kind == "M":
        column = column.astype("datetime64[s]").astype(np.int64)
    return _number(column)


_ESTIMATE = {"rows": _count, "units": _count, "share": _share, "low": _measure, "high": _measure}
_VERDICT = {"p_value": _measure, "differs": _flag}
_PLACE = {"id": _count, "x": _number, "y": _number}

TABLES: dict[str, dict[str, _Check]] = {
    "components": {"id": _count, "name": _text, "share": _share, "major": _flag},
    "words": {"id": _count, "word": _text, "probability": _share, "lift": _size},
    "search": {"word": _text, "id": _count, "share": _share},
    "unsearched": {"word": _text},
    "related": {"id": _count, "other": _count, "likeness": _share},
    "map": _PLACE,
    "quotations": {"id": _count, "source": _text, "share": _share, "text": _text, "marks": _spans},
    "trends": {"id": _count, "period": _text, "start": _instant, "end": _instant, **_ESTIMATE},
    "shifts": {
        "id": _count,
        "early": _text,
        "late": _text,
        "share_early": _share,
        "share_late": _share,
        "change": _number,
        **_VERDICT,
    },
    "groups": {"id": _count, "group": _text, **_ESTIMATE, "difference": _measure, **_VERDICT},
    "effects": {"id": _count, "rows": _count, "units": _count, **_VERDICT}
    | dict.fromkeys(["mean", "mean_low", "mean_high", "effect", "low", "high"], _measure),
    "areas": {"id": _count, "name": _text, "share": _share},
    "profiles": {"id": _count, "column": _text, "centre": _number, "spread": _size},
    "portraits": {
        "id": _count,
        "column": _text,
        "typical": _text,
        "overall": _text,
        "strength": _share,
    },
    "column_roles": {
        "column": _text,
        "role": _text,
        "modelled": _flag,
        "separation": _measure,
        "note": _text,
    },
    "points": _PLACE,
    "ellipses": {**_PLACE, "xx": _size, "xy": _number, "yy": _size},
    "confusion": {"actual": _text, "predicted": _text, "rows": _count},
    "class_topics": {"id": _count, "share": _share, "words": _text},
    "changes": {"change": _text, "id": _count, "share_before": _share, "share": _share},
}
_OPTIONAL: dict[str, dict[str, _Check]] = {
    "components": {
        "words": _text,
        "stability": _measure,
        "coherence": _measure,
        "members": _list_of(int),
    }
    | {"general": _flag, "narrow": _flag, "documents": _count, "rows": _count, "area": _count},
    "groups": {"by": _text},
    "portraits": dict.fromkeys(["middle", "low", "high"], _measure)
    | {"levels": _list_of(str), "parts": _list_of(float)},
    "changes": {"batch_share": _share},
}
_SUMMARY: dict[str, type] = {
    **dict.fromkeys(["settings", "versions", "input", "priors", "trace"], dict),
    **dict.fromkeys(["n_components", "n_major", "n_features", "sweeps", "chains"], int),
    **dict.fromkeys(["n_major_interval", "diagnostics", "edits"], list),
}


def conform(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's known columns in their plain types, or raise ValueError."""
    present = {key: check for key, check in _OPTIONAL.get(name, {}).items() if key in table}
    columns = {}
    for column, check in (TABLES[name] | present).items():
        try:
            values = check(table[column].to_numpy())
        except (KeyError, TypeError, ValueError, OverflowError) as fault:
            raise ValueError(f"the report's {name} lack a sound column {column!r}") from fault
        columns[column] = pd.Series(values, dtype=object) if values.dtype == object else values
    return pd.DataFrame(columns)


def read(name: str, columns: object) -> pd.DataFrame:
    """Return the table of some columns from JSON, or raise ValueError."""
    if not (
        isinstance(columns, dict)
        and all(isinstance(column, list) for column in columns.values())
        and len(set(map(len, columns.values()))) == 1
    ):
        raise ValueError(f"the report's {name} are not a table")
    return pd.DataFrame(columns, dtype=object)


def is_summary(summary: object) -> bool:
    return (
        isinstance(summary, dict)
        and isinstance(summary.get("model"), str)
        and all(isinstance(summary[key], kind) for key, kind in _SUMMARY.items() if key in summary)
    )
