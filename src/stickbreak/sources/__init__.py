"""Read files, folders or a table in memory into texts or numbers, ids and other columns."""

from stickbreak.sources.cells.columns import find_column, match_column
from stickbreak.sources.cells.labels import number_labels
from stickbreak.sources.cells.times import as_times
from stickbreak.sources.documents import Documents, read_documents
from stickbreak.sources.measurements import Numbers, read_numbers
from stickbreak.sources.word_lists import read_word_list

__all__ = [
    "Documents",
    "Numbers",
    "as_times",
    "find_column",
    "match_column",
    "number_labels",
    "read_documents",
    "read_numbers",
    "read_word_list",
]
