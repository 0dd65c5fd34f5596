"""Which reader reads which file. A new format is one function, and one entry here."""

from collections.abc import Callable
from pathlib import Path

from stickbreak.errors import InputError
from stickbreak.sources.delimited import read_delimited
from stickbreak.sources.json_lines import read_json_lines
from stickbreak.sources.table import Table

READERS: dict[str, Callable[[Path, str | None], Table]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def read_table(path: Path, encoding: str | None) -> Table:
    reader = READERS.get(format_suffix(path))
    if reader is None:
        raise InputError(
            f"{path} is not in a format that can be read; save it as one of "
            f"{', '.join(READERS)}, or give a folder of text files."
        )
    return reader(path, encoding)


def format_suffix(path: Path) -> str:
    """Return the suffix that names the format: ".csv" for both a.csv and A.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
