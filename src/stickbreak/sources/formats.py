"""Which reader reads which file. A new format is one function, and its names here."""

import re
from collections.abc import Callable
from pathlib import PurePath

from stickbreak.errors import InputError
from stickbreak.sources.archives import PIPE, File, format_suffix
from stickbreak.sources.partitions import is_part
from stickbreak.sources.readers.bags_of_words import read_ldac, read_matrix_market, read_uci
from stickbreak.sources.readers.delimited import read_delimited
from stickbreak.sources.readers.json_records import read_json, read_json_lines
from stickbreak.sources.readers.lines import read_lines, read_mallet, read_plain
from stickbreak.sources.readers.parquet import read_parquet
from stickbreak.sources.readers.references import read_references
from stickbreak.sources.readers.splitting import read_split
from stickbreak.sources.readers.whole_files import is_word_or_pdf
from stickbreak.sources.readers.workbook import read_workbook
from stickbreak.sources.table import Settings, Table

READERS: dict[str, Callable[[File, Settings], Table]] = {
    "csv": read_delimited,
    "excel": read_workbook,
    "json": read_json,
    "jsonl": read_json_lines,
    "parquet": read_parquet,
    "txt": read_plain,
    "lines": read_lines,
    "mallet": read_mallet,
    "references": read_references,
    "uci": read_uci,
    "ldac": read_ldac,
    "mm": read_matrix_market,
}
SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".json": "json",
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".mallet": "mallet",
    **dict.fromkeys([".ris", ".nbib", ".ciw"], "references"),
    ".docword": "uci",
    **dict.fromkeys([".ldac", ".lda-c"], "ldac"),
    **dict.fromkeys([".mm", ".mtx"], "mm"),
}

_BAGS = ("uci", "ldac", "mm")
_PLAIN_SUFFIXES = (".txt", ".text", ".dat", ".data")
_OPENINGS = {
    "parquet": rb"PAR1",
    "mm": rb"%%MatrixMarket",
    "uci": rb"(?:\d+ *\r?\n){3}\d+ \d+ \d+\s",
    "ldac": rb"(?:0 *\r?\n)*\d+ \d+:\d+(?: \d+:\d+| *\r?\n)",
    "json": rb'\[?\s*\{\s*"',
}


def read_table(file: File, settings: Settings) -> Table:
    if is_word_or_pdf(file.name):
        raise InputError(
            f"{file} can only be read as one document; give it apart from any tables, and without "
            "--format, --split or --vocabulary."
        )
    if settings.format is not None:
        name = _find_format(settings.format)
    else:  # A mailbox or a log may have any name.
        name = (
            _recognise(file)
            if settings.split is None
            else SUFFIXES.get(format_suffix(file.name), "txt")
        )
    if settings.split is not None and name not in ("txt", "lines", "references"):
        raise InputError(f"{file} already has rows; drop --split, or give --format lines.")
    if settings.sheet is not None and name != "excel":
        raise InputError(f"{file} is not a workbook; drop --sheet.")
    if settings.vocabulary is not None and name not in _BAGS:
        raise InputError(
            f"{file} was not taken for a bag of words; drop --vocabulary, "
            "or give --format uci, ldac or mm."
        )
    return (READERS[name] if settings.split is None else read_split)(file, settings)


def _find_format(given: str) -> str:
    name = str(given).strip().lower().removeprefix(".")
    name = SUFFIXES.get(f".{name}", name)
    if name not in READERS:
        raise InputError(f"There is no format called {given!r}; choose from {', '.join(READERS)}.")
    return name


def _recognise(file: File) -> str:
    """Go by the name, and where that says little, by how the file opens."""
    suffix = format_suffix(file.name)
    if suffix in SUFFIXES:
        return SUFFIXES[suffix]
    if "docword" in PurePath(file.name).name.lower().split("."):
        return "uci"
    for name, opening in _OPENINGS.items():
        if re.match(opening, file.data[:1000]):
            return name
    if suffix in _PLAIN_SUFFIXES or file.name == PIPE or is_part(file.name):
        return "txt"
    raise InputError(
        f"Cannot tell the format of {file}; save it as one of .csv, .xlsx, .json or .txt, "
        f"name it with --format ({', '.join(READERS)}), or say how its records start with --split."
    )
