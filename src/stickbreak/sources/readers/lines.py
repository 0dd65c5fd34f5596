"""Plain text with one document a line, with or without MALLET's id and label before it."""

import re
from itertools import islice

from stickbreak.errors import InputError
from stickbreak.sources.archives import File
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.readers.delimited import SEPARATORS, parse_delimited
from stickbreak.sources.readers.header import ROWS_SEARCHED, is_familiar, is_figure, name_columns
from stickbreak.sources.table import Settings, Table

_MALLET_LINE = re.compile(r"\s*([^\s,]+)[\s,]+([^\s,]+)[\s,]*(.*)")


def read_lines(file: File, settings: Settings) -> Table:
    return _table_of_lines(decode(file, settings.encoding), file, settings)


def read_plain(file: File, settings: Settings) -> Table:
    """Read a .txt file as a table if it plainly is one, as Excel's "Unicode Text" is."""
    decoded = decode(file, settings.encoding)
    first = [line[0] for line in islice(re.finditer(r".*\S.*", decoded.opening), ROWS_SEARCHED)]
    if len(first) > 1:
        tabs = {line.strip().count("\t") for line in first}
        names = re.split(f"[{SEPARATORS}]", first[0].replace('"', ""))
        if (len(tabs) == 1 and tabs != {0}) or (len(names) > 1 and is_familiar(names)):
            return parse_delimited(decoded, file, settings)
        if all(is_figure(cell) for line in first[1:] for cell in line.split()):
            return _table_of_figures(decoded, file, settings)
    return _table_of_lines(decoded, file, settings)


def read_mallet(file: File, settings: Settings) -> Table:
    decoded = decode(file, settings.encoding)
    rows, long_cells = [], LongCellStore()
    for number, line in enumerate(decoded.lines(), 1):
        if line.count("\t") >= 2:  # then an id or a label may hold spaces
            rows.append([*map(long_cells.keep, line.rstrip("\n").split("\t", 2))])
        elif cells := _MALLET_LINE.match(line):
            rows.append([*map(long_cells.keep, cells.groups())])
        elif line.strip():
            raise InputError(
                f"Line {number} of {file} has no label; write an id, a label and the text."
            )
    ids, labels, texts = ([row[place] for row in rows] for place in range(3))
    return Table.of_texts(texts, decoded.encoding, id=ids, label=labels)


def _table_of_lines(decoded: Decoded, file: File, settings: Settings) -> Table:
    """An empty line is an empty text, so that row numbers are line numbers."""
    if not decoded.opening:
        raise InputError(f"{file} is empty; give a file with one document a line.")
    long_cells = LongCellStore()
    lines = [long_cells.keep(line.removesuffix("\n")) for line in decoded.lines()]
    while lines[-1] == "":
        lines.pop()
    return Table.of_texts(lines[bool(settings.header) :], decoded.encoding)


def _table_of_figures(decoded: Decoded, file: File, settings: Settings) -> Table:
    """Read columns of numbers that are set apart by spaces, as `numpy.savetxt` writes them."""
    rows: list[list[str]] = []
    for number, line in enumerate(decoded.lines(), 1):
        if cells := line.removeprefix("#").split():
            rows.append(cells)
            if len(cells) != len(rows[0]):
                raise InputError(
                    f"Line {number} of {file} has {len(cells)} values where the first has "
                    f"{len(rows[0])}; complete the row, or name the --format."
                )
    names, rows = name_columns(rows, settings.header, file.name)
    return Table.of_strings(names, rows, decoded.encoding)
