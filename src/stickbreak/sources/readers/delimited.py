"""CSV and its relatives. CleverCSV ranks the separators, and the standard library parses."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from stickbreak.errors import InputError
from stickbreak.sources.archives import File
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.readers.header import ROWS_SEARCHED, find_header, table_of_rows, used_width
from stickbreak.sources.table import Settings, Table

SEPARATORS = ",\t;|"
MAX_CELL_CHARACTERS = 2**31 - 1

_SAMPLE_CHARACTERS = 1 << 16
_NO_SEPARATOR = "\uffff"  # reserved by Unicode never to be a character
_FENCE = "```"  # It closes a table that was copied out of Markdown.
_QUOTED_NAMES = re.compile(r'"[^"\n]*"(?: "[^"\n]*")+\n')  # as R's write.table has by default
_ESCAPE = re.compile(r'\\(["\\])')


@dataclass(frozen=True)
class Delimiting:
    separator: str
    header: int = 0  # how many rows lie above the column names
    padded: bool = False  # whether a space follows each separator
    quoted: bool = True  # whether quotes enclose cells, or are ordinary characters
    escaped: bool = False  # whether a quote in a cell is written \", as Spark and R do
    row_names: bool = False  # whether the header lacks a name for the first column, as R's does


class _BrokenQuoteError(InputError):
    """A quoted cell does not end where a cell should."""


def read_delimited(file: File, settings: Settings) -> Table:
    return parse_delimited(decode(file, settings.encoding), file, settings)


def parse_delimited(decoded: Decoded, file: File, settings: Settings) -> Table:
    if not decoded.opening:
        raise InputError(f"{file} is empty; give a file with a header and some rows.")
    # The limit is global, and its default is less than a long speech.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))

    layout = _find_layout(decoded.opening)
    table = table_of_rows(
        _parse_any(decoded, layout, file), settings.header, file.name, decoded.encoding
    )
    return replace(table, decimal="." if layout.separator == "," else None)


def is_from_r(text: str) -> bool:
    return bool(_QUOTED_NAMES.match(text))


def _parse_any(decoded: Decoded, layout: Delimiting, file: File) -> list[list[str]]:
    """Take quotes in the standard way if the file allows it, and else in the ways that it may."""
    try:
        return _parse(decoded, layout, file)
    except InputError as error:
        if any('\\"' in block for block in decoded.blocks):
            with suppress(InputError):
                return _parse(decoded, replace(layout, escaped=True), file)
        if isinstance(error, _BrokenQuoteError) and _quotes_may_be_prose(decoded, layout):
            return _parse(decoded, replace(layout, quoted=False), file)
        raise


def _find_layout(text: str) -> Delimiting:
    """Take the best separator under which the text has a header of several names."""
    sample = text[:_SAMPLE_CHARACTERS].rstrip("\n").replace("\0", " ")  # CleverCSV refuses NUL
    layouts = {}
    for separator in " " if is_from_r(text) else SEPARATORS:
        rows = _first_rows(sample, separator)
        if _has_row_names(sample, separator):
            return Delimiting(separator, row_names=True)
        header = find_header(rows)
        if header is not None:
            names = [name for name in rows[header][1:] if name]
            layouts[separator] = Delimiting(
                separator, header, all(n.startswith(" ") for n in names)
            )
    if layouts:
        return layouts[_best_separator(sample, list(layouts))]
    rows = _first_rows(sample, _NO_SEPARATOR)
    header = next((place for place, row in enumerate(rows) if used_width(row)), 0)
    # One column may still be followed by empty ones, as in "text;;".
    last = "".join(rows[header])[-1:]
    return Delimiting(last if last and last in SEPARATORS else _NO_SEPARATOR, header)


def _has_row_names(sample: str, separator: str) -> bool:
    """R quotes or numbers its rows. Otherwise a stray separator is the likelier cause."""
    names, *rows = _first_rows(_unescaped(sample), separator)
    rows = rows[: -1 if len(rows) > 2 else None]  # The sample may end within the last.
    if not rows or {len(row) for row in rows} != {len(names) + 1}:
        return False
    firsts = [row[0] for row in rows]
    are_numbered = firsts == [str(n + 1) for n in range(len(rows))] and "id" not in map(
        str.lower, names
    )
    are_quoted = sample.startswith('"') and sample.partition("\n")[2].startswith(f'"{firsts[0]}"')
    return len(set(firsts)) == len(rows) and (are_quoted or (are_numbered and separator == "\t"))


def _unescaped(text: str) -> str:
    """csv's own `escapechar` would also take the backslashes of paths and formulas."""
    return _ESCAPE.sub(lambda escape: '""' if escape[1] == '"' else "\\", text)


def _best_separator(sample: str, separators: list[str]) -> str:
    if len(separators) == 1:
        return separators[0]
    from clevercsv.consistency import ConsistencyDetector  # Slow to import, and seldom needed.
    from clevercsv.dialect import SimpleDialect

    # Left to choose quotes and escapes too, CleverCSV takes them from the prose in the cells.
    dialects = [SimpleDialect(separator, '"', "") for separator in separators]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _first_rows(sample: str, separator: str) -> list[list[str]]:
    rows = list(islice(csv.reader(io.StringIO(sample), delimiter=separator), ROWS_SEARCHED))
    if rows[0][:1] == ["sep="]:  # Excel's hint, as in "sep=;"
        rows[0] = []
    return rows


def _quotes_may_be_prose(decoded: Decoded, layout: Delimiting) -> bool:
    """Whether this may be a plain list or tab-separated file, which never quotes its cells."""
    if layout.separator not in ("\t", _NO_SEPARATOR):
        return False
    # A line with an odd number of quotes may be part of a cell, which must not become a row.
    # Between tabs, the count of cells would show that; in a list, nothing would.
    return layout.separator == "\t" or not any(line.count('"') % 2 for line in decoded.lines())


def _parse(decoded: Decoded, layout: Delimiting, file: File) -> list[list[str]]:
    """Return the rows from the header on, all of one width."""
    records = islice(_records(decoded, layout, file), layout.header, None)
    header = next(records, (0, []))[1] or [""]
    header = ["", *header] if layout.row_names else header
    n_named = used_width(header)
    rows, long_cells, n_rows = [header], LongCellStore(), 1
    for line, cells in records:
        cells = [] if cells == [_FENCE] and layout.header else cells
        width = used_width(cells)
        if width > len(header) or (width and len(cells) < n_named):
            raise InputError(
                f"Line {line} of {file} has {len(cells)} cell{'s' * (len(cells) > 1)} where the "
                f"header has {len(header)}; complete the row, or put quotes around any text that "
                f"holds {layout.separator!r} or a line break."
            )
        rows.append(
            [*map(long_cells.keep, cells[: len(header)]), *[""] * (len(header) - len(cells))]
        )
        n_rows = len(rows) if cells else n_rows
    del rows[n_rows:]  # Empty lines at the end are no rows.
    places = range(len(header))
    used = [place for place in places if any(str(row[place]).strip() for row in rows)] or [0]
    return rows if len(used) == len(header) else [[row[place] for place in used] for row in rows]


def _records(decoded: Decoded, layout: Delimiting, file: File) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line that it starts on."""
    reader = csv.reader(
        map(_unescaped, decoded.lines()) if layout.escaped else decoded.lines(),
        delimiter=layout.separator,
        skipinitialspace=layout.padded,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        strict=True,  # or an unclosed quote would swallow the rows below it
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _BrokenQuoteError(
            f"Line {line} of {file} opens a quote that does not close at the end of a cell; "
            'close it, and write any quote inside a cell twice ("").'
        ) from None
