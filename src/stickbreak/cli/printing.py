"""Standard output: lines, aligned tables, JSON and CSV."""

import json
import math
import shutil
import sys
import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stickbreak.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def checked_target(output: str | None, force: bool) -> Path | None:
    if output is None:
        return None
    target = Path(output)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written; give a file in a folder that exists.")
    if target.suffix == ".sbk":
        raise InputError(f"{target} is named like a model; give the table a name of its own.")
    if target.exists() and not force:
        raise InputError(f"{target} already exists; choose another name, or add --force.")
    return target


def deliver(table: "pd.DataFrame", target: Path | None, as_json: bool) -> None:
    """Write a table to a file as CSV, or print it."""
    from stickbreak.analysis.output.folder import write_files
    from stickbreak.analysis.output.spreadsheet import write_csv

    if target:
        write_files(target.parent, {target.name: partial(write_csv, table)})
    if as_json:
        say(table.to_json(orient="records"))
    elif target:
        say(f"Saved in {target}")
    else:
        write_csv(table, sys.stdout)


def say(text: str) -> None:
    """Print, whatever the terminal's encoding, and let no name control the terminal."""
    text = "".join(c if c.isprintable() or c >= "\xa0" or c == "\n" else " " for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


def say_json(result: Any) -> None:
    say(json.dumps(_plain(result)))


def say_paragraph(text: str) -> None:
    say(textwrap.fill(text, min(shutil.get_terminal_size().columns, 100)))


def say_table(columns: dict[str, list[str]]) -> None:
    """Align the columns to the right, but for the last, which is cut to a terminal's width."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    *figures, texts = ([title, *cells] for title, cells in columns.items())
    widths = [max(map(len, column)) + 2 for column in figures]
    for *cells, text in zip(*figures, texts, strict=True):
        text = textwrap.shorten(text, max(room - sum(widths) - 2, 20), placeholder=" …")
        say(f"{''.join(map(str.rjust, cells, widths))}  {text}".rstrip())


def formatted(values: Any, form: str) -> list[str]:
    return ["" if value != value else format(value, form) for value in values]


def _plain(value: Any) -> Any:
    if hasattr(value, "to_json"):
        return json.loads(value.to_json(orient="records"))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
