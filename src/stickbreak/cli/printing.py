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
    _print(counted(len(major), f"major {noun}" if len(minor) else noun) + _interval(summary) + "\n")
    _list(major)
    if len(minor):
        rest = f"\n{counted(len(minor), f'minor {noun}')}, with {minor['share'].sum():.1%} in all"
        _print(f"{rest}\n" if everything else f"{rest}; `stickbreak show --all` lists them.")
        if everything:
            _list(minor)
    if measured := [row for row in summary.get("diagnostics", []) if row["r_hat"] is not None]:
        _print("\nR-hat  effective samples")
        for row in measured:
            _print(f"{row['r_hat']:5.2f}  {row['ess']:17.0f}  {row['quantity']}")
    why = _STOPS.get(summary["stop_reason"], "it was interrupted")
    _print(f"\nStopped after {counted(summary['sweeps'], 'sweep')}: {why}.")
    if saved_in:
        _print(f"Saved in {saved_in}")


def _interval(summary: dict[str, Any]) -> str:
    if "n_major_interval" not in summary:
        return ""
    span, chains = "{} to {}".format(*summary["n_major_interval"]), summary.get("chains", 1)
    if chains > 1:
        return f" (90% interval from {chains} chains: {span})"
    return f" ({span} within this one chain; another may differ by more)"


def show_changes(changes: "pd.DataFrame", noun: str, as_json: bool, saved_in: str) -> None:
    from stickbreak.analysis.narrator import counted

    if as_json:
        _print(changes.to_json(orient="records"))
        return
    new = changes[changes["change"] == "new"]
    # The largest of the new ones matter even where a small batch leaves them all minor.
    listed = new["major"] | (new["share"] >= new["share"].sum() / 10)
    parts = {
        "New": new[listed],
        "Grew": changes[changes["change"] == "grew"],
        "Changed words": changes[(changes["change"] == "changed") & changes["major"]],
    }
    for title, table in parts.items():
        _print(f"{title}: {counted(len(table), noun)}")
        if len(table):
            _list(table)
        _print("")
    if not listed.all():
        _print(f"Also new: {counted((~listed).sum(), f'minor {noun}')}.")
    _print(f"Saved in {saved_in}")


def _list(table: "pd.DataFrame") -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    formats = {
        "share_before": ("   was", "6.1%"),
        "share": (" share", "6.1%"),
        "stability": (" stability", "10.2f"),
    }
    formats = {name: formats[name] for name in formats if name in table}
    _print(f"   id {' '.join(title for title, _ in formats.values())}  words")
    for row in table.to_dict("records"):
        start = " ".join(
            [f"{row['id']:5}", *(f"{row[name]:{form}}" for name, (_, form) in formats.items())]
        )
        named = "" if row["words"].startswith(row["name"]) else f"{row['name']}: "
        words = textwrap.shorten(
            named + row["words"], max(width - len(start) - 2, 20), placeholder=" …"
        )
        _print(f"{start.replace('nan', '   ')}  {words}")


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
