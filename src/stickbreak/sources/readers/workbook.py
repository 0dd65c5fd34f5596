"""Excel and OpenDocument workbooks, through calamine."""

import datetime
import io
import re
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import ZIP_MAGIC, File, open_zip, read_member
from stickbreak.sources.cells.columns import listed, match_column
from stickbreak.sources.readers.header import ROWS_SEARCHED, find_header, table_of_rows, used_width
from stickbreak.sources.table import Settings, Table

MAX_SHEET_CELLS = 100_000_000

_CELL_PLACE = re.compile(rb"""c r=["']([A-Z]{1,3})([0-9]{1,10})["'][^<>]*(?<!/)>""")


class _Sheet(NamedTuple):
    rows: list[list[str]]
    merged: list[tuple[range, int]]  # The rows and the first column of each merged cell.


def read_workbook(file: File, settings: Settings) -> Table:
    if file.data[: len(ZIP_MAGIC)] == ZIP_MAGIC:
        _check_size(file)
    sheets = _read_sheets(file, settings.sheet)
    sizes = {
        name: sum(len(cell.strip()) for row in sheet.rows for cell in row)
        for name, sheet in sheets.items()
    }
    filled = [name for name in sheets if sizes[name]]
    if not filled:
        raise InputError(f"There is nothing in that sheet of {file}; choose another with --sheet.")
    chosen = max(filled, key=sizes.__getitem__)
    if len(filled) > 1:
        warnings.warn(
            f"{file} has the sheets {listed(filled)}, and the fullest, {chosen!r}, was read; "
            "choose with --sheet.",
            StickbreakWarning,
            stacklevel=2,
        )

    rows, merged = sheets[chosen]
    used = [place for place in range(len(rows[0])) if any(row[place].strip() for row in rows)]
    start = find_header([[row[place] for place in used] for row in rows[:ROWS_SEARCHED]])
    if start is None:
        start = next(place for place, row in enumerate(rows) if used_width(row))
    for span, column in merged:  # Such a cell is shown beside each of its rows, but kept in one.
        for row in rows[span.start + 1 : span.stop] if span.start != start else ():
            row[column] = rows[span.start][column] if used_width(row) else ""
    table = table_of_rows(
        [[row[p] for p in used] for row in rows[start:]], settings.header, file.name
    )
    notes = () if settings.sheet is None else (f"Sheet: {chosen!r}.",)
    return replace(table, notes=notes + table.notes)


def _read_sheets(file: File, wanted: str | int | None) -> dict[str, _Sheet]:
    """Return the wanted sheet, or else every visible one."""
    import python_calamine as calamine

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        are_visible = {
            sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
        visible = list(filter(are_visible.get, are_visible))
        names = (
            visible if wanted is None else [_find_sheet(list(are_visible), visible, str(wanted))]
        )
        return {name: _cells_of(workbook.get_sheet_by_name(name)) for name in names}
    except calamine.CalamineError:
        raise InputError(
            f"{file} is damaged, locked with a password or not a workbook; "
            "save it again, or if it is text, name its --format."
        ) from None
    except BaseException as error:  # A panic in Rust has no class that could be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{file} has a cell that cannot be read, such as a huge number formatted as a date or "
            "a time; format it as a number, or save the sheet as CSV."
        ) from None


def _cells_of(sheet: Any) -> _Sheet:
    rows, (top, left) = [list(map(_spell, row)) for row in sheet.to_python()], sheet.start or (0, 0)
    merged = [
        (range(first - top, last - top + 1), column - left)
        for (first, column), (last, _) in sheet.merged_cell_ranges or ()
        if first >= top and 0 <= column - left < sheet.width
    ]
    return _Sheet(rows, merged)


def _find_sheet(names: list[str], visible: list[str], wanted: str) -> str:
    """A number counts the tabs that the user sees. A hidden sheet can still be named."""
    by_place = {str(place): name for place, name in enumerate(visible, 1)}
    name = match_column(names, wanted) or by_place.get(wanted.strip())
    if name is None:
        raise InputError(f"There is no sheet called {wanted!r}; choose one of {listed(names)}.")
    return name


def _spell(cell: object) -> str:
    """Write a cell as a spreadsheet shows it by default, but dates always as 2024-03-01."""
    match cell:
        case float():
            return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else repr(cell)
        case datetime.datetime():
            return cell.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(cell).replace("\r\n", "\n")


def _check_size(file: File) -> None:
    """Calamine lays a sheet out in full, so one stray cell far away would use all the memory."""
    with open_zip(file) as archive:
        for member in archive.infolist():
            content = read_member(archive, member)  # which also checks its stated size
            places = _CELL_PLACE.findall(content) if "worksheets/" in member.filename else []
            columns = {letters for letters, _ in places}
            width = max(map(_column_number, columns), default=0)
            if width * max((int(row) for _, row in places), default=0) > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {file} spans over {MAX_SHEET_CELLS:,} cells, which is the limit; "
                    "delete any stray cells far from the table."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
