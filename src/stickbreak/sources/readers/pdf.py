"""The text of a PDF, through PDFium, without its running headers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from stickbreak.sources.archives import File
from stickbreak.sources.cells.columns import mended

MAX_PAGES = 20_000

_EDGE_LINES = 3  # At the top and at the foot of a page.
_LEAST_PAGES = 3  # So few, since each chapter may have a header of its own.

_NUMBER = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:(?:pages?|p|seite|p[aá]gina)\W+)?(?:0|[ivx]+)(?:\W+\w{0,3}\W*0)?\W*"
)
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's marks, after which it runs the line on.


def text_of_pdf(file: File) -> str | None:
    """Return None if the file cannot be read."""
    import pypdfium2

    pages = []
    try:
        with closing(pypdfium2.PdfDocument(bytes(file.data))) as document:
            if len(document) > MAX_PAGES:
                return None
            for page in document:
                with closing(page), closing(page.get_textpage()) as characters:
                    pages.append(mended(characters.get_text_range()).splitlines())
    except pypdfium2.PdfiumError:
        return None
    return _LINE_END_HYPHEN.sub("-\n", "\n".join(_without_running_lines(pages)))


def _without_running_lines(pages: list[list[str]]) -> Iterator[str]:
    """Drop the lines that recur at the edges of pages, whatever numbers they hold.

    One copy stays of a line that may be a chapter's title, or all that a slide says.
    """
    pages = [lines for page in pages if (lines := [line for line in page if line.strip()])]
    edges = list(map(_edge_lines, pages))
    n_pages = Counter(form for edge in edges for form in set(edge.values()))
    least = max(min(_LEAST_PAGES, len(pages)), 2)
    running = {form for form, n in n_pages.items() if n >= least or _PAGE_NUMBER.fullmatch(form)}
    unseen = {form for form in running if not _PAGE_NUMBER.fullmatch(form)}
    for page, edge in zip(pages, edges, strict=True):
        has_body = len(page) > len(edge) or not running.issuperset(edge.values())
        for place, line in enumerate(page):
            if (form := edge.get(place)) not in running:
                yield line
            elif form in unseen and (2 * n_pages[form] < len(pages) or not has_body):
                unseen.remove(form)
                yield line


def _edge_lines(page: list[str]) -> dict[int, str]:
    places = range(len(page))
    edges = *places[:_EDGE_LINES], *places[-_EDGE_LINES:]
    return {place: _NUMBER.sub("0", " ".join(page[place].split())) for place in edges}
