"""Passages with marked words, cut down to be quoted."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import regex

QUOTATION_CHARACTERS = 420
_SENTENCE_START = regex.compile(r"(?<=[.!?؟।]['\"”’)]?\s+|[。！？\n])\S")
_WORD_START = regex.compile(r"(?<=\s)\S")
_LAST_WORD_END = regex.compile(r"(?r)(?<=\S)\s")

Span = tuple[int, int]


def excerpt(
    text: str, marks: Iterable[Sequence[int]], length: int = QUOTATION_CHARACTERS
) -> tuple[str, list[Span]]:
    """Return the stretch of at most `length` characters with most marks, and those marks in it.

    It starts with a sentence if it can, and an ellipsis, which is extra, shows each cut.
    """
    spans = _tidy(marks, len(text))
    if len(text) <= length:
        return text, spans
    first, last = _densest(spans, length * 4 // 5)  # The rest is room for context.
    earliest = max(last - length, 0)
    start = 0
    if earliest:
        lead = text[earliest : first + 1]
        opening = _SENTENCE_START.search(lead) or _WORD_START.search(lead, len(lead) // 2)
        start = earliest + opening.start() if opening else first
    end = min(start + length, len(text))
    if end < len(text) and (closing := _LAST_WORD_END.search(text, max(last, end - 40), end + 1)):
        end = closing.start()
    before, after = "… " * (start > 0), " …" * (end < len(text))
    shift = len(before) - start
    kept = [(low + shift, high + shift) for low, high in spans if start <= low and high <= end]
    return before + text[start:end] + after, kept


def pieces(text: str, marks: Iterable[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """Cut a text at its marks, and say of each piece whether it is marked."""
    done = 0
    for start, end in _tidy(marks, len(text)):
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False


def _tidy(marks: Iterable[Sequence[int]], n_characters: int) -> list[Span]:
    """Put spans in order and within the text, and join those that overlap."""
    spans: list[Span] = []
    for start, end in sorted((max(int(a), 0), min(int(b), n_characters)) for a, b in marks):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        elif start < end:
            spans.append((start, end))
    return spans


def _densest(spans: list[Span], length: int) -> Span:
    ends = [end for _, end in spans]
    counts = [bisect_right(ends, start + length) - i for i, (start, _) in enumerate(spans)]
    if not any(counts):
        return 0, 0
    best = counts.index(max(counts))
    return spans[best][0], ends[best + counts[best] - 1]
