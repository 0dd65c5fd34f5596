"""Read files, folders or a table in memory into texts or numbers, ids and other columns."""

from stickbreak.sources.cells.columns import find_column
from stickbreak.sources.cells.times import as_times
from stickbreak.sources.documents import Documents, Source, read_documents
from stickbreak.sources.formats import READERS
from stickbreak.sources.measurements import Numbers, NumberSource, read_numbers
from stickbreak.sources.word_lists import read_word_list

FORMATS = tuple(READERS)

__all__ = [
    "FORMATS",
    "Documents",
    "NumberSource",
    "Numbers",
    "Source",
    "as_times",
    "find_column",
    "read_documents",
    "read_numbers",
    "read_word_list",
]
