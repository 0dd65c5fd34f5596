"""The passages that a reader can page through, packed into the room that a page has left."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

PAGE_BYTES = {"sample": 4_800_000, "all": 250_000_000}  # A browser's strings end at twice that.
NOTEBOOK_BYTES = 1_500_000  # A notebook keeps a copy for each cell that shows the page.

_MOST_MISFITS = 20  # Passages that are too long for the room, before the page counts as full.


class Match(NamedTuple):
    id: int  # A component's.
    percent: int  # The passage's share of it, or its probability.
    score: int  # From 0 to 999. The highest is listed first.


class Passage(NamedTuple):
    text: str
    id: str  # Its document's.
    title: str
    details: list[str]  # Such as its document's date.
    labels: list[str | None]  # Its period or group, for each of `Library.columns`.
    matches: list[Match]
    place: tuple[int, ...] = ()  # If the document was cut: its row, this part, and its parts.


class Library(NamedTuple):
    ranked: Iterable[Passage]  # The most useful first. It is read only as far as there is room.
    columns: list[str]  # The keys of `datasets.grids` that the labels belong to.
    total: int  # In the whole collection.
    are_parts: bool  # Whether some documents were cut into several.
    page_bytes: int


def as_script_data(data: Any) -> str:
    """JSON that is safe inside a script element, which only a < can end."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def packed(passages: Library, labels: Mapping[str, Sequence[str]], room: int) -> str:
    """Return JSON of about `room` bytes at most, with each label as its place in `labels`."""
    places = [{label: n for n, label in enumerate(labels.get(key, ()))} for key in passages.columns]

    def fitting(room: int) -> Iterator[str]:
        n_misfits = 0
        for text, id, title, details, own, matches, place in passages.ranked:
            codes = [known.get(label or "", -1) for known, label in zip(places, own, strict=True)]
            entry = as_script_data([text, id, title, details, codes, matches, place])
            if (size := len(entry.encode(errors="replace")) + 1) <= room:
                room -= size
                yield entry
            elif (n_misfits := n_misfits + 1) > _MOST_MISFITS:
                return

    about = as_script_data({"columns": passages.columns, "total": passages.total})
    return f'{about[:-1]},"passages":[{",".join(fitting(room))}]}}'
