"""Conditions on the columns of the documents table, such as rating<3 or party=Whig."""

import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickbreak.analysis.options import several
from stickbreak.arrays import Flags
from stickbreak.errors import InputError
from stickbreak.sources import as_times, find_column, match_column, number_labels
from stickbreak.sources.cells.columns import listed
from stickbreak.sources.cells.labels import have_label, label_numbers

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(?s)(.+?)(<=|>=|!=|==?|<|>)(.*)")


class Condition(NamedTuple):
    column: str
    relation: str
    value: str


def parsed_conditions(name: str, given: Any) -> list[Condition]:
    """From texts like COLUMN=VALUE, or from a dictionary of each column's value or values."""
    if isinstance(given, Mapping):
        if not all(map(several, given.values())):
            raise InputError(f"{name} has a column with no value; give each one or more.")
        return [Condition(str(c), "=", v) for c, values in given.items() for v in several(values)]
    conditions = []
    for text in several(given):
        if not (found := _CONDITION.fullmatch(text)):
            raise InputError(f"{name} takes COLUMN=VALUE, or < or > for =, not {text[:60]!r}.")
        conditions.append(
            Condition(found[1].strip(), found[2].replace("==", "="), found[3].strip())
        )
    return conditions


def satisfying(
    documents: pd.DataFrame, conditions: list[Condition], day_first: bool | None
) -> Flags:
    """All must hold, except that any one will do of the values that a column is to equal."""
    holds, equals = np.ones(len(documents), bool), dict[str, Flags]()
    for column, relation, value in conditions:
        theirs = match_column(documents.columns, f"source_{column}")
        cells = documents[name := theirs or find_column(_searchable(documents, column), column)]
        if relation in _ORDERS:
            holds &= _in_order(cells, relation, value, day_first)
        elif not (found := have_label(cells, value)).any():
            known = listed(number_labels(cells)[1])
            raise InputError(f"No row has {value!r} in the column {name!r}; it holds {known}.")
        elif relation == "!=":
            holds &= ~found
        else:
            equals[name] = equals.get(name, False) | found
    return np.asarray(np.all([holds, *equals.values()], axis=0))


def _searchable(documents: pd.DataFrame, wanted: str) -> list[str]:
    """The many columns of shares would crowd the user's own out of a message."""
    return [n for n in documents.columns if n == wanted or not re.fullmatch(r"topic_\d+", n)]


def _in_order(cells: pd.Series, relation: str, value: str, day_first: bool | None) -> Flags:
    codes, labels = number_labels(cells)
    numbers = label_numbers([*labels, value])
    if np.isfinite(numbers[:-1]).sum() > len(labels) / 2 and np.isfinite(numbers[-1]):
        return np.append(_ORDERS[relation](numbers[:-1], numbers[-1]), False)[codes]
    try:
        times, period = as_times(cells, day_first), pd.Period(value)  # 2014 is all of that year.
        limit = period.end_time if relation in ("<=", ">") else period.start_time
        return np.asarray(_ORDERS[relation](times.dt.tz_localize(None), limit))
    except (ValueError, AttributeError, TypeError):
        raise InputError(
            f"{relation} compares numbers, or dates written like 2024-03-31, and the column "
            f"{cells.name!r} and {value!r} are not both such; use =."
        ) from None
