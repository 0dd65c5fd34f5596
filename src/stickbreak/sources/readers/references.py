"""Bibliographic exports, whose lines are tagged: RIS, Web of Science and PubMed.

The three differ only in their tags, so one loop reads them all. rispy has no PubMed, and drops a
last record that lacks its end tag.
"""

import re
from typing import NamedTuple

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.sources.archives import File
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.readers.splitting import records
from stickbreak.sources.table import Settings, Table

_COLUMNS = "id", "title", "year", "authors", "journal", "keywords", "doi", "type", "abstract"
_OPENING_CHARACTERS = 2000  # Some databases first say who they are.
_YEAR = re.compile(r"(?<!\d)\d{4}")
_DOI = re.compile(r"10\.\d+/[^\s;]+")


class _Tagging(NamedTuple):
    opening: re.Pattern[str]  # of a record
    tag: re.Pattern[str]
    tags: str  # For each of the columns, the tags that may hold it, best first.
    lists: tuple[str, ...]  # The tags whose further lines are further items.


_TAGGINGS = [
    _Tagging(
        re.compile(r"(?m)^\ufeff?TY\s{1,2}[-–](?!\S)"),
        re.compile(r"\ufeff?([A-Z][A-Z0-9])\s{1,2}[-–](?:\s|$)"),
        "ID AN, TI T1 CT BT, PY Y1 DA, AU A1, JF JO T2 JA, KW, DO, TY, AB N2",
        ("KW", "AU"),
    ),
    _Tagging(
        re.compile(r"(?m)^PT\s[A-Z][^\S\n]*$"),
        re.compile(r"\ufeff?([A-Z][A-Z0-9])(?:\s|$)"),
        "UT, TI, PY EA, AU AF, SO, DE ID, DI, DT PT, AB",
        ("AU", "AF"),
    ),
    _Tagging(
        re.compile(r"(?m)^\ufeff?PMID[-–](?!\S)"),
        re.compile(r"\ufeff?(?=.{4}[-–])([A-Z]{2,4})\s*[-–]"),
        "PMID, TI BTI, DP, AU CN, JT TA, OT MH, AID LID, PT, AB OAB",
        (),
    ),
]


def holds_references(file: File) -> bool:
    opening = file.data[:_OPENING_CHARACTERS].decode("latin-1")
    # The tags are ASCII, which shows through UTF-8 and UTF-16 alike.
    return _find_tagging(re.sub("^[ï»¿ÿþ]+|[\0\r]", "", opening)) is not None


def opens_with_references(decoded: Decoded) -> bool:
    return _find_tagging(decoded.opening) is not None


def read_references(file: File, settings: Settings) -> Table:
    return parse_references(decode(file, settings.encoding), file)


def parse_references(decoded: Decoded, file: File) -> Table:
    if (tagging := _find_tagging(decoded.opening)) is None:
        raise InputError(
            f"{file} does not open with a record of RIS (TY), Web of Science (PT) or PubMed "
            "(PMID); export it as one of those, or say how its records start with --split."
        )
    choices = [tags.split() for tags in tagging.tags.split(",")]
    rows, long_cells = [], LongCellStore()
    for start, lines in records(decoded, tagging.opening, file):
        if start:
            fields = _fields(lines, tagging)
            cells = (next(filter(None, map(fields.get, tags)), "") for tags in choices)
            row = dict(zip(_COLUMNS, cells, strict=True))
            row |= {"year": _first(_YEAR, row["year"]), "doi": _first(_DOI, row["doi"])}
            rows.append(row | {"abstract": long_cells.keep(row["abstract"])})
    frame = pd.DataFrame(rows, dtype=object)
    frame = frame if frame["id"].any() else frame.drop(columns="id")
    return Table(frame, decoded.encoding, text_columns=("title", "abstract"), title_column="title")


def _find_tagging(text: str) -> _Tagging | None:
    """The line that opens a record must be followed by a tagged one."""
    opening = text[:_OPENING_CHARACTERS]
    for tagging in _TAGGINGS:
        if start := tagging.opening.search(opening):
            following = opening[start.end() :].partition("\n")[2].lstrip("\n")
            if tagging.tag.match(following):
                return tagging
    return None


def _fields(lines: list[str], tagging: _Tagging) -> dict[str, str]:
    """A line without a tag goes on from the one above, and a repeated tag adds an item."""
    items: dict[str, list[list[str]]] = {}
    tag = ""
    for line in filter(str.strip, lines):
        if tagged := tagging.tag.match(line):
            tag, line = tagged[1], line[tagged.end() :]
        if tagged or tag in tagging.lists:
            items.setdefault(tag, []).append([])
        items[tag][-1].append(line.strip())
    return {tag: "; ".join(filter(None, map(" ".join, items[tag]))) for tag in items}


def _first(pattern: re.Pattern[str], cell: str) -> str:
    return match[0] if (match := pattern.search(cell)) else ""
