"""Plain tables in, one offline page out. Nothing here imports a model or a corpus."""

from stickbreak.report.content import Content
from stickbreak.report.page import notebook_html, render
from stickbreak.report.quoting import excerpt
from stickbreak.report.similarity import map_table, related_table
from stickbreak.report.words import search_table, word_table

__all__ = [
    "Content",
    "excerpt",
    "map_table",
    "notebook_html",
    "related_table",
    "render",
    "search_table",
    "word_table",
]
