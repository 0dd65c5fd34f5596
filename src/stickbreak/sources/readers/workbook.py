"""Excel and OpenDocument workbooks, through calamine."""

import datetime
import io
import re
import warnings

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import ZIP_MAGIC, File, open_zip, read_member
from stickbreak.sources.cells.columns import listed, match_column
from stickbreak.sources.readers.header import ROWS_SEARCHED, find_header, name_columns, used_width
from stickbreak.sources.table import Settings, Table

MAX_SHEET_CELLS = 100_000_000

_CELL_PLACE = re.compile(rb"""c r=["']([A-Z]{1,3})([0-9]{1,10})["'][^<>]*(?<!/)>""")


def read_workbook(file: File, settings: Settings) -> Table:
    if file.data[: len(ZIP_MAGIC)] == ZIP_MAGIC:
        _check_size(file)
    sheets = _read_sheets(file, settings.sheet)
    sizes = {
        name: sum(len(cell.strip()) for row in rows for cell in row)
        for name, rows in sheets.items()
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

    rows = sheets[chosen]
    used = [place for place in range(len(rows[0])) if any(row[place].strip() for row in rows)]
    rows = [[row[place] for place in used] for row in rows]
    start = find_header(rows[:ROWS_SEARCHED])
    if start is None:
        start = next(place for place, row in enumerate(rows) if used_width(row))
    return Table.of_strings(*name_columns(rows[start:], settings.header, file.name), encoding=None)


def _read_sheets(file: File, wanted: str | int | None) -> dict[str, list[list[str]]]:
    """Return the cells of the wanted sheet, or else of every visible one."""
    import python_calamine as calamine

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (wanted is not None or sheet.visible == calamine.SheetVisibleEnum.Visible)
        ]
        return {
            name: [list(map(_spell, row)) for row in workbook.get_sheet_by_name(name).to_python()]
            for name in (names if wanted is None else [_find_sheet(names, str(wanted))])
        }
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


def _find_sheet(names: list[str], wanted: str) -> str:
    by_place = {str(place): name for place, name in enumerate(names, 1)}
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
