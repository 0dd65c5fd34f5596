"""Find the column names among the first rows of a sheet, below any title or export details."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile
from statistics import median_high
from typing import TypeAlias

from stickbreak.errors import StickbreakWarning
from stickbreak.sources.cells.columns import is_figure, is_missing
from stickbreak.sources.readers.subheaders import find_subheader
from stickbreak.sources.table import Table

Row: TypeAlias = Sequence[str]

ROWS_SEARCHED = 50
_MAX_NAME_WORDS = 7
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|totale|totaal|sum|summe|gesamt):?\s*")
_FAMILIAR_NAMES = ("id", "text")  # these settle cases that the shape of the rows leaves open


def find_header(rows: Sequence[Row]) -> int | None:
    """Return the place of the header, or None if the rows have only one column.

    Rows above the header are not documents, so the evidence for skipping them must be good.
    """
    widths = [used_width(row) for row in rows]
    first = next((place for place, width in enumerate(widths) if width > 1), None)
    if first is None:
        return None
    usual_width = median_high(width for width in widths if width)
    if first > 0 and len(rows[first - 1]) == 1 and is_familiar(rows[first - 1]):
        return None

    # Export details, such as "Created,2024-03-01", are set off from the table by an empty row.
    starts = [first, *(place for place in range(first + 1, len(rows)) if not widths[place - 1])]
    if _names_groups_of_columns(rows[first:]):
        starts[0] += 1
    for place in sorted(starts, key=lambda place: not is_familiar(rows[place])):
        if widths[place] >= usual_width > 1 and _holds_names(rows[place]):
            return place

    # Otherwise a lone cell at the top names the only column, and the separators below are prose.
    above = [row for row in rows[:first] if used_width(row)]
    is_title = not above or len(above[0]) > 1 or (usual_width > 1 and _holds_names(rows[first]))
    return first if is_title else None


def _names_groups_of_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row has gaps, and the names of the columns are in the second."""
    if len(rows) < 2 or "" not in rows[0] or not _holds_names(rows[1]):
        return False
    top, names, *below = rows
    if is_familiar(names):
        return not is_familiar(top)
    is_sparse = 2 * sum(map(bool, top)) <= len(top) and not any(map(is_missing, names))
    columns = zip(*(row for row in below if len(row) == len(names)), strict=True)
    return is_sparse and any(len(cells) > 2 and all(map(is_figure, cells)) for cells in columns)


def table_of_rows(
    rows: list[list[str]], header: bool | None, where: str, encoding: str | None = None
) -> Table:
    """Split rows of equal width into the names, if there are any, and the data."""
    first = rows[0]
    if len(first) > 1:  # in a single column, an empty row is a missing text
        rows = [first, *(row for row in rows[1:] if used_width(row))]
    if _is_total(rows[-1]) and sum(map(_is_total, rows)) == 1 and len(rows) > 2:
        _warn(f"The last row of {where} was left out as a total; if it is data, rename it.")
        rows = rows[:-1]
    opening = [first, *takewhile(first.__ne__, dropwhile(first.__eq__, rows[1:ROWS_SEARCHED]))]
    subheader = None if header is False else find_subheader(opening)
    if header and subheader and not subheader.is_sure:
        subheader = None
    if not (subheader or (_is_header(first, opening[1:], where) if header is None else header)):
        return Table.of_strings([""] * len(first), rows, encoding)

    n_below, names, wordings, is_sure = subheader or (0, first, (), True)
    heading = opening[: n_below + 1]  # Files that were joined end to end repeat it.
    data = [row for row in rows[1:] if len(first) == 1 or row not in heading]
    table = Table.of_strings(names, data, encoding)
    if not is_sure:
        _warn(
            f"The row below the header of {where} has words where the others have numbers, so it "
            "was left out as units or wording; if it is data, add --header."
        )
    pairs = zip(table.frame.columns, wordings, strict=False)
    return replace(
        table,
        questions={name: wording for name, wording in pairs if wording not in ("", name)},
        notes=(f"Header: {n_below + 1} rows.",) if n_below else (),
    )


def _is_header(first: Row, below: Sequence[Row], where: str) -> bool:
    """The first row holds names unless it looks like the rows below it."""
    if is_familiar(first) or not below:
        return True
    columns = [[row[place] for row in below if row[place].strip()] for place in range(len(first))]
    for name, cells in zip(first, columns, strict=True):
        is_word = any(map(str.isalpha, name)) and not is_figure(name) and not is_missing(name)
        if is_word and cells and all(map(is_figure, cells)):
            return True
        if (
            is_word
            and len(name.split()) == 1
            and len(cells) > 2
            and all(map(reads_like_data, cells))
        ):
            return True

    cure = "settle it with --header or --no-header."
    numbers = [int(name) for name in first if re.fullmatch(r"\s*[0-9]{1,4}\s*", name)]
    is_run = len(numbers) > 1 and all(a + 1 == b for a, b in pairwise(numbers))
    if is_run and (numbers[0] == 0 or numbers[0] >= 1900):  # as pandas numbers columns, or years
        _warn(f"The numbers in the first row of {where} were taken as the column names; {cure}")
        return True
    recurs = any(cells.count(name) > 1 for name, cells in zip(first, columns, strict=True))
    if not any(map(reads_like_data, first)) and not (recurs and len(first) > 1):
        return True
    if not all(map(is_figure, first)):
        _warn(f"The first row of {where} was taken as data, and not as column names; {cure}")
    return False


def _is_total(row: Row) -> bool:
    label, *rest = [cell for cell in map(str, row) if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(label) and rest) and all(map(is_figure, rest))


def _warn(message: str) -> None:
    warnings.warn(message, StickbreakWarning, stacklevel=3)


def used_width(row: Row) -> int:
    """Count the cells up to the last one that holds something."""
    width = len(row)
    while width and not str(row[width - 1]).strip():
        width -= 1
    return width


def reads_like_data(cell: str) -> bool:
    """Whether a cell is a number, a date or a sentence. Surveys do use questions as names."""
    return is_figure(cell) or (len(cell.split()) > _MAX_NAME_WORDS and "?" not in cell)


def _holds_names(row: Row) -> bool:
    # A space after the separator is the mark of prose: "Late, but friendly".
    return not any(reads_like_data(cell) or cell.startswith(" ") for cell in row)


def is_familiar(row: Row) -> bool:
    return any(cell.strip().lower() in _FAMILIAR_NAMES for cell in row)
