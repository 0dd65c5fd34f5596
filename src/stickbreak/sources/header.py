"""Find the column names among the first rows of a sheet, below any title or export details."""

from collections.abc import Sequence
from statistics import median_high
from typing import TypeAlias

Row: TypeAlias = Sequence[str]

ROWS_SEARCHED = 50
_MAX_NAME_WORDS = 7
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
    if first > 0 and len(rows[first - 1]) == 1 and _is_familiar(rows[first - 1]):
        return None

    # Export details, such as "Created,2024-03-01", are set off from the table by an empty row.
    starts = [first, *(place for place in range(first + 1, len(rows)) if not widths[place - 1])]
    for place in sorted(starts, key=lambda place: not _is_familiar(rows[place])):
        if widths[place] >= usual_width > 1 and _holds_names(rows[place]):
            return place

    # Otherwise a lone cell at the top names the only column, and the separators below are prose.
    above = [row for row in rows[:first] if used_width(row)]
    is_title = not above or len(above[0]) > 1 or (usual_width > 1 and _holds_names(rows[first]))
    return first if is_title else None


def used_width(row: Row) -> int:
    """Count the cells up to the last one that holds something."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def reads_like_data(cell: str) -> bool:
    """Whether a cell is a number, a date or a sentence. Surveys do use questions as names."""
    if not any(map(str.isalpha, cell)):
        return any(map(str.isdigit, cell))
    return len(cell.split()) > _MAX_NAME_WORDS and "?" not in cell


def _holds_names(row: Row) -> bool:
    # A space after the separator is the mark of prose: "Late, but friendly".
    return not any(reads_like_data(cell) or cell.startswith(" ") for cell in row)


def _is_familiar(row: Row) -> bool:
    return any(cell.strip().lower() in _FAMILIAR_NAMES for cell in row)
