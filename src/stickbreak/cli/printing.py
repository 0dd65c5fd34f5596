"""Results, on standard output."""

import json
import shutil
import sys
import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stickbreak.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from stickbreak.analysis.base import Analysis

_STOPS = {
    "plateau": "the likelihood had reached a plateau",
    "max_iter": "that was the limit",
    "max_time": "time ran out; `stickbreak resume` carries on",
}


def show(
    analysis: "Analysis[Any]", as_json: bool, saved_in: str | None = None, everything: bool = False
) -> None:
    from stickbreak.analysis.narrator import counted

    noun, summary = analysis.kind, analysis.summary
    table = getattr(analysis, f"{noun}s")
    if as_json:
        del summary["trace"]
        _print(json.dumps({**summary, f"{noun}s": json.loads(table.to_json(orient="records"))}))
        return
    major, minor = table[table["major"]], table[~table["major"]]
    _print(counted(len(major), f"major {noun}" if len(minor) else noun) + "\n")
    _list(major)
    if len(minor):
        rest = f"\n{counted(len(minor), f'minor {noun}')}, with {minor['share'].sum():.1%} in all"
        _print(f"{rest}\n" if everything else f"{rest}; `stickbreak show --all` lists them.")
        if everything:
            _list(minor)
    why = _STOPS.get(summary["stop_reason"], "it was interrupted")
    _print(f"\nStopped after {counted(summary['sweeps'], 'sweep')}: {why}.")
    if saved_in:
        _print(f"Saved in {saved_in}")


def _list(table: "pd.DataFrame") -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    _print("   id  share  words")
    for row in table.to_dict("records"):
        named = "" if row["words"].startswith(row["name"]) else f"{row['name']}: "
        words = textwrap.shorten(named + row["words"], max(width - 14, 20), placeholder=" …")
        _print(f"{row['id']:5} {row['share']:6.1%}  {words}")


def check_target(target: Path, force: bool) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written; give a file in a folder that exists.")
    if target.suffix == ".sbk":
        raise InputError(f"{target} is named like a model; give the table a name of its own.")
    if target.exists() and not force:
        raise InputError(f"{target} already exists; choose another name, or add --force.")


def deliver(table: "pd.DataFrame", target: Path | None, as_json: bool) -> None:
    """Write a table to a file as CSV, or print it."""
    from stickbreak.analysis.folder import write_files
    from stickbreak.analysis.spreadsheet import write_csv

    if target:
        write_files(target.parent, {target.name: partial(write_csv, table)})
    if as_json:
        _print(table.to_json(orient="records"))
    elif target:
        _print(f"Saved in {target}")
    else:
        write_csv(table, sys.stdout)


def _print(text: str) -> None:
    """Print, whatever the terminal's encoding, and let no name control the terminal."""
    text = "".join(c if c.isprintable() or c >= "\xa0" or c == "\n" else " " for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
