"""JSON and JSON Lines. A record is an object, or a string that is its text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stickbreak.errors import InputError
from stickbreak.sources.archives import File
from stickbreak.sources.cells.columns import mended
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.readers.header import is_familiar
from stickbreak.sources.table import Settings, Table

MAX_DEPTH = 100
MAX_KEYS = 2000

_FAULTS = json.JSONDecodeError, RecursionError


class _Number(str):
    """A number as it was typed, so that 1.50 and a 20-digit id come through unchanged."""


# Not strict, so that a raw tab inside a string is accepted. NaN is how pandas writes "missing".
_DECODER = json.JSONDecoder(
    parse_int=_Number,
    parse_float=_Number,
    parse_constant=lambda name: None if name == "NaN" else _Number(name),
    strict=False,
)


def read_json_lines(file: File, settings: Settings) -> Table:
    decoded = decode(file, settings.encoding)
    if re.match(r"\s*\[", decoded.opening):  # each of the two formats is often named as the other
        return _read_whole(decoded, file)
    return _tabulate(lambda: _lines(decoded, file), decoded)


def read_json(file: File, settings: Settings) -> Table:
    return _read_whole(decode(file, settings.encoding), file)


def _read_whole(decoded: Decoded, file: File) -> Table:
    text = decoded.text
    try:
        value, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip()))
        if text[end:].strip():
            return _tabulate(lambda: _lines(decoded, file), decoded)
        items = [(f"Item {n} of {file}", item) for n, item in enumerate(_find_records(value), 1)]
        return _tabulate(lambda: items, decoded)
    except _FAULTS as error:
        raise _invalid(error, file, 1) from None


def _lines(decoded: Decoded, file: File) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(decoded.lines(), 1):
        if line.strip():
            try:
                value = _DECODER.decode(line.removesuffix("\n"))
            except _FAULTS as error:
                raise _invalid(error, file, number) from None
            yield f"Line {number} of {file}", value


def _invalid(error: Exception, file: File, first_line: int) -> InputError:
    if not isinstance(error, json.JSONDecodeError):
        return _too_deep(f"Line {first_line} of {file}")
    return InputError(
        f"Line {first_line + error.lineno - 1} of {file} is not valid JSON at character "
        f"{error.colno}; correct it, or export the file again."
    )


def _too_deep(where: str) -> InputError:
    return InputError(
        f"{where} is nested more than {MAX_DEPTH} deep, which is the limit; flatten it."
    )


def _find_records(value: Any) -> list[Any]:
    """Find the rows in a list, in a web service's wrapper, or in any layout that pandas writes."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    match value:
        case {"columns": list(names), "data": list(rows)} if all(type(r) is list for r in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    lists = [part for part in parts if isinstance(part, list)]
    if wrapped := [part for part in lists if part and isinstance(part[0], dict)]:
        return max(wrapped, key=len)
    if len(lists) == len(parts) and len({len(part) for part in lists}) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if len(lists) == 1 and not is_familiar(list(value)):
        return lists[0]

    if parts and all(isinstance(part, dict) for part in parts):
        inner = list(dict.fromkeys(key for part in parts for key in part))
        if not _is_keyed_by_column(value, inner):
            return [{"id": key} | part for key, part in value.items()]
        rows = [{name: part.get(key) for name, part in value.items()} for key in inner]
        are_numbered = all(map(str.isdigit, inner))
        return (
            rows if are_numbered else [{"id": k} | row for k, row in zip(inner, rows, strict=True)]
        )
    for part in parts:
        if isinstance(part, dict) and any(isinstance(item, list) for item in part.values()):
            return [value] if is_familiar(list(value)) else _find_records(part)
    if all(type(part) is str for part in parts) and not is_familiar(list(value)):
        return [{"id": key, "text": part} for key, part in value.items()]
    return [value]


def _is_keyed_by_column(value: dict[str, dict[str, Any]], inner: list[str]) -> bool:
    """Whether the outer keys name columns. The cells of a column are alike, unlike a row's."""
    if is_familiar(list(value)) or all(map(str.isdigit, inner)):
        return True
    if is_familiar(inner):
        return False
    kinds = [
        (outer, key, (type(cell), " " in str(cell)))
        for outer, part in value.items()
        for key, cell in part.items()
        if cell is not None
    ]
    by_outer = len({(outer, kind) for outer, _, kind in kinds}) / len(value)
    by_inner = len({(key, kind) for _, key, kind in kinds}) / len(inner)
    return len(inner) > 2 * len(value) if by_outer == by_inner else by_outer < by_inner


def _tabulate(values: Callable[[], Iterable[tuple[str, object]]], decoded: Decoded) -> Table:
    """Give inner keys columns such as user.name, unless they are too many to be column names."""
    for flatten in (True, False):
        records, long_cells = [], LongCellStore()
        keys: dict[str, str] = {}
        for where, value in values():
            records.append(
                {k: long_cells.keep(v) for k, v in _record(value, where, flatten).items()}
            )
            keys.update(records[-1])
            if len(keys) > MAX_KEYS:
                break
        else:
            rows = [[record.get(key, "") for key in keys] for record in records]
            return Table.of_strings([mended(key) for key in keys], rows, decoded.encoding)
    raise InputError(
        f"{where} passes the limit of {MAX_KEYS:,} different keys; use the same keys throughout."
    )


def _record(value: object, where: str, flatten: bool) -> dict[str, str]:
    if value is None or type(value) is str:
        value = {"text": value}
    if not isinstance(value, dict):
        raise InputError(f'{where} is not a JSON object; write each document as {{"text": ...}}.')
    try:
        return dict(_cells(value, "", 1, flatten))
    except RecursionError:
        raise _too_deep(where) from None


def _cells(
    record: dict[str, Any], prefix: str, depth: int, flatten: bool
) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if value is None or isinstance(value, str):
            yield prefix + key, mended(str(value or ""))
        elif flatten and isinstance(value, dict) and depth <= MAX_DEPTH:
            yield from _cells(value, f"{prefix}{key}.", depth + 1, flatten)
        else:
            yield prefix + key, mended(_spell(value, depth))


def _spell(value: object, depth: int) -> str:
    """Write a value as JSON again."""
    if depth > MAX_DEPTH:
        raise RecursionError
    match value:
        case _Number():
            return str(value)
        case list():
            return "[" + ", ".join(_spell(item, depth + 1) for item in value) + "]"
        case dict():
            pairs = (f"{_spell(key, depth)}: {_spell(value[key], depth + 1)}" for key in value)
            return "{" + ", ".join(pairs) + "}"
        case _:
            return json.dumps(value, ensure_ascii=False)
