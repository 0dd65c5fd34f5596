"""Standard output: lines, aligned tables, JSON and CSV."""

import io
import json
import math
import shutil
import sys
import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stickbreak.errors import InputError
from stickbreak.wording import harmless

if TYPE_CHECKING:
    import pandas as pd


def checked_target(
    output: str | None, force: bool, source: Any = None, **keywords: Any
) -> Path | None:
    from stickbreak.analysis.options import input_paths, output_path
    from stickbreak.analysis.output.folder import check_table

    if output is None:
        return None
    if (target := output_path("--output", output)).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{output} would hold CSV, which Excel opens; end its name in .csv.")
    check_table(target, force, input_paths(source, keywords))
    return target


def deliver(table: "pd.DataFrame", target: Path | None, as_json: bool) -> None:
    """Write a table to a file as CSV, or print it."""
    from stickbreak.analysis.output.commits import write_whole
    from stickbreak.analysis.output.spreadsheet import write_csv

    if target:
        write_whole(target.resolve(), partial(write_csv, table))
    if as_json:
        say(table.to_json(orient="records"))
    elif target:
        say(f"Saved in {target}")
    elif sys.stdout.isatty():
        write_csv(table, text := io.StringIO())
        say(text.getvalue().replace("\r\n", "\n").removesuffix("\n"))
    else:  # A pipe gets the cells as they are, whatever the code page and the system's line end.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        write_csv(table, sys.stdout)


def say(text: str) -> None:
    """Print, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    print(harmless(text).encode(encoding, "replace").decode(encoding))


def say_json(result: Any) -> None:
    say(json.dumps(_plain(result)))


def say_paragraph(text: str, indent: int = 0) -> None:
    width = max(min(shutil.get_terminal_size().columns, 100) - indent, 20)
    say(textwrap.indent(textwrap.fill(text, width), " " * indent))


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
