"""Python's own objects as tables: frames of any library, records, texts, points and matrices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import holds_tokens, is_token_list, listed
from stickbreak.sources.cells.vectors import as_vectors
from stickbreak.sources.counts import bags_of_matrix, bags_of_pairs
from stickbreak.sources.table import Table


def table_of_object(source: Any, vocabulary: Sequence[str] | None) -> Table:
    if sparse.issparse(source) or (vocabulary is not None and _holds_numbers(source)):
        return Table.of_bags(bags_of_matrix(source, vocabulary), encoding=None)
    if _holds_numbers(source):
        return table_of_array(source)
    source = _in_pandas(source)
    if isinstance(source, pd.DataFrame):
        return Table.of_frame(source)
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(
            f"Cannot read rows from a value of type {type(source).__name__}; "
            "give a path, a table, or a list of texts, records or points."
        )
    table = _table_of_items(list(source), vocabulary)
    return replace(table, index=source.index) if isinstance(source, pd.Series) else table


def table_of_array(array: Any) -> Table:
    if not _holds_numbers(array) or array.ndim not in (1, 2):
        raise InputError(
            "Cannot read numbers from this; give a table, or an array of real numbers "
            "with one row for each item."
        )
    return Table(Table.of_frame(pd.DataFrame(array.astype(np.float64))).frame, is_array=True)


def _holds_numbers(source: Any) -> bool:
    return isinstance(source, np.ndarray) and source.dtype.kind in "biuf"


def _in_pandas(source: Any) -> Any:
    """Convert another library's table or column, or a dictionary. Anything else stays as it is."""
    if isinstance(source, pd.DataFrame | pd.Series | list):
        return source
    if isinstance(source, Mapping):
        return _of_dictionary(source)
    if isinstance(source, np.ndarray):
        return pd.DataFrame(source) if source.dtype.names else source
    import narwhals

    found = narwhals.from_native(source, pass_through=True, allow_series=True)
    if isinstance(found, narwhals.LazyFrame):
        found = found.collect()
    if isinstance(found, narwhals.DataFrame):
        return pd.DataFrame({column.name: _cells(column) for column in found.iter_columns()})
    if isinstance(found, narwhals.Series):
        return _cells(found)
    return source.to_pylist() if hasattr(source, "to_pylist") else source  # Arrow's other types.


def _cells(column: Any) -> Any:
    """Not by `to_pandas`, for which Polars would need pyarrow."""
    return column.to_numpy() if column.dtype.is_float() else column.to_list()


def _of_dictionary(source: Mapping[Any, Any]) -> pd.DataFrame:
    """Of texts by id, or of columns by name."""
    parts = list(source.values())
    if all(isinstance(part, str) for part in parts):
        return pd.DataFrame({"id": list(source), "text": parts})
    are_columns = all(isinstance(part, list | tuple | np.ndarray | pd.Series) for part in parts)
    if not are_columns or len(set(map(len, parts))) > 1:
        raise InputError(
            f"This dictionary holds {listed(list(map(str, source)))}, which are not columns of "
            "one length; give one of them."
        )
    return pd.DataFrame({name: list(part) for name, part in source.items()})


def _table_of_items(items: list[Any], vocabulary: Sequence[str] | None) -> Table:
    if not items:
        raise InputError("There are no documents; give at least one text.")
    kinds = [_kind(item, number) for number, item in enumerate(items, 1)]
    kind = next(filter(None, kinds), "a text")
    for number, other in enumerate(kinds, 1):
        if other not in (None, kind):
            raise InputError(
                f"Item {number} is {other}, and an earlier one is {kind}; give them all alike."
            )
    if kind == "a record":
        return Table.of_frame(pd.DataFrame([_fields(item) or {} for item in items]))
    if kind == "a number":
        return table_of_array(as_vectors(items, "the list"))
    if kind == "a list":
        lists = [item if has_kind else () for item, has_kind in zip(items, kinds, strict=True)]
        if (table := _table_of_lists(lists, vocabulary)) is not None:
            return table
    texts = [item if has_kind else "" for item, has_kind in zip(items, kinds, strict=True)]
    return Table(Table.of_frame(pd.DataFrame({"text": texts}, dtype=object)).frame, fixed=True)


def _table_of_lists(lists: list[Any], vocabulary: Sequence[str] | None) -> Table | None:
    """They are points, gensim's pairs of word and count, or rows. None if each is a text."""
    filled = [item for item in lists if len(item)]
    if all(
        _holds_numbers(item) or all(x is None or isinstance(x, Real) for x in item)
        for item in filled
    ):
        return table_of_object(as_vectors(lists, "the list"), vocabulary)
    if all(isinstance(cell, tuple | list) for cell in filled[0]):
        return Table.of_bags(bags_of_pairs(lists, vocabulary), encoding=None)
    is_even = len(set(map(len, lists))) == 1
    if all(map(is_token_list, filled)) and not (is_even and _are_rows(lists)):
        return None
    if not is_even:
        raise InputError(
            "These lists are not all of words, and differ in length; give rows of one length."
        )
    return Table.of_frame(pd.DataFrame(map(list, lists)))


def _are_rows(lists: list[Any]) -> bool:
    """Of lists of strings of one length, such as pairs of a short text and its label."""
    columns = zip(*lists, strict=True)
    return not holds_tokens(lists) or any(
        2 * sum(" " in cell for cell in cells) > len(cells) for cells in columns
    )


def _kind(item: Any, number: int) -> str | None:
    """None for an item that is missing or empty."""
    if isinstance(item, str | bytes):
        return "a text"
    if pd.isna(item) is True:
        return None
    if _fields(item) is not None:
        return "a record"
    if isinstance(item, Real):
        return "a number"
    if isinstance(item, list | tuple | np.ndarray):
        return "a list" if len(item) else None
    raise InputError(
        f"Item {number} is of type {type(item).__name__}; give each one as a string, a list of "
        "strings, a list of numbers or a dictionary."
    )


def _fields(item: Any) -> Mapping[str, Any] | None:
    if is_dataclass(item) and not isinstance(item, type):
        return asdict(item)
    if hasattr(item, "_asdict"):
        return dict(item._asdict())
    return dict(item) if isinstance(item, Mapping) else None
