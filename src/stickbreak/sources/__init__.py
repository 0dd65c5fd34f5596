"""Read a file, a folder or a table in memory into texts, ids and the user's other columns."""

from stickbreak.sources.columns import find_column
from stickbreak.sources.documents import Documents, Source, read_documents
from stickbreak.sources.measurements import Numbers, NumberSource, read_numbers

__all__ = [
    "Documents",
    "NumberSource",
    "Numbers",
    "Source",
    "find_column",
    "read_documents",
    "read_numbers",
]
