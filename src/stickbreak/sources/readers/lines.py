"""Plain text with one document a line, with or without MALLET's id and label before it."""

import re
from itertools import islice

from stickbreak.errors import InputError
from stickbreak.sources.archives import File
from stickbreak.sources.cells.columns import is_figure
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.readers.delimited import SEPARATORS, is_from_r, parse_delimited
from stickbreak.sources.readers.header import ROWS_SEARCHED, is_familiar, table_of_rows
from stickbreak.sources.readers.references import opens_with_references, parse_references
from stickbreak.sources.readers.splitting import warn_of_records
from stickbreak.sources.table import Settings, Table

_MALLET_LINE = re.compile(r"\s*([^\s,]+)[\s,]+([^\s,]+)[\s,]*(.*)")


def read_lines(file: File, settings: Settings) -> Table:
    return _table_of_lines(decode(file, settings.encoding), file, settings)


def read_plain(file: File, settings: Settings) -> Table:
    """Read a .txt file as a table if it plainly is one, as Excel's "Unicode Text" is."""
    decoded = decode(file, settings.encoding)
    if opens_with_references(decoded):
        return parse_references(decoded, file)
    first = [line[0] for line in islice(re.finditer(r".*\S.*", decoded.opening), ROWS_SEARCHED)]
    if len(first) > 1:
        tabs = {line.strip().count("\t") for line in first}
        names = re.split(f"[{SEPARATORS}]", first[0].replace('"', ""))
        has_header = (len(names) > 1 and is_familiar(names)) or is_from_r(decoded.opening)
        if has_header or (len(tabs) == 1 and tabs != {0}):
            return parse_delimited(decoded, file, settings)
        are_figures = all(is_figure(cell) for line in first[1:] for cell in line.split())
        if are_figures and not settings.tokenised:
            return _table_of_figures(decoded, file, settings)
    warn_of_records(decoded, file)
    return _table_of_lines(decoded, file, settings)


def read_mallet(file: File, settings: Settings) -> Table:
    decoded = decode(file, settings.encoding)
    rows, long_cells = [], LongCellStore()
    by_tabs = _has_labels_between_tabs(decoded)
    for number, line in enumerate(decoded.lines(), 1):
        # Between tabs an id or a label may hold spaces. But the tabs may also lie in the text.
        if line.count("\t") >= 2 and (by_tabs or len(line.partition("\t")[0].split()) < 3):
            rows.append([*map(long_cells.keep, line.rstrip("\n").split("\t", 2))])
        elif cells := _MALLET_LINE.match(line):
            rows.append([*map(long_cells.keep, cells.groups())])
        elif line.strip():
            raise InputError(
                f"Line {number} of {file} has no label; write an id, a label and the text."
            )
    ids, labels, texts = ([row[place] for row in rows] for place in range(3))
    return Table.of_texts(texts, decoded.encoding, id=ids, label=labels)


def _has_labels_between_tabs(decoded: Decoded) -> bool:
    rows = [line.split("\t", 2) for line in islice(filter(str.strip, decoded.lines()), 1000)]
    return (
        all(len(row) == 3 for row in rows)
        and all(len(row[1].split()) < 4 for row in rows)
        and len({row[1] for row in rows}) < len(rows)
    )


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
                    f"{len(rows[0])}; complete the row, or if the numbers are codes for words, add "
                    "--tokenised."
                )
    return table_of_rows(rows, settings.header, file.name, decoded.encoding)
