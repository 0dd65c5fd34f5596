"""JSON Lines: one object, or one string, a line."""

import json
import re
from pathlib import Path

from stickbreak.errors import InputError
from stickbreak.sources.decoding import read_text
from stickbreak.sources.table import Table

MAX_DEPTH = 100
MAX_KEYS = 2000

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class _Number(str):
    """A number as it was typed, so that 1.50 and a 20-digit id come through unchanged."""


# Not strict, so that a raw tab inside a string is accepted. NaN is how pandas writes "missing".
_DECODER = json.JSONDecoder(
    parse_int=_Number,
    parse_float=_Number,
    parse_constant=lambda name: None if name == "NaN" else _Number(name),
    strict=False,
)


def read_json_lines(path: Path, encoding: str | None) -> Table:
    decoded = read_text(path, encoding)
    records = []
    keys: dict[str, object] = {}
    # Not splitlines, which also splits at characters that a JSON string may hold.
    for number, line in enumerate(decoded.text.split("\n"), 1):
        if not line.strip():
            continue
        records.append(_parse(line, f"Line {number} of {path}"))
        keys.update(records[-1])
        if len(keys) > MAX_KEYS:
            raise InputError(
                f"Line {number} of {path} passes the limit of {MAX_KEYS:,} different keys; "
                "use the same keys on every line."
            )
    rows = [[record.get(key, "") for key in keys] for record in records]
    return Table.of_strings([_mend(key) for key in keys], rows, decoded.encoding)


def _parse(line: str, where: str) -> dict[str, str]:
    try:
        value = _DECODER.decode(line)
        if value is None or type(value) is str:
            value = {"text": value}
        if not isinstance(value, dict):
            raise InputError(f'{where} is not a JSON object; write one {{"text": ...}} a line.')
        return {key: _cell(item) for key, item in value.items()}
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where} is not valid JSON at character {error.colno}; "
            "write one complete object a line."
        ) from None
    except RecursionError:
        raise InputError(
            f"{where} is nested more than {MAX_DEPTH} deep, which is the limit; flatten it."
        ) from None


def _cell(value: object) -> str:
    if value is None:
        return ""
    return _mend(str(value) if isinstance(value, str) else _spell(value, depth=1))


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


def _mend(text: str) -> str:
    """Replace half an emoji, as left by cutting a text short, which no file could hold."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
