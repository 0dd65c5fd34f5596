"""Cut a text into passages, so that each is about a few things."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from stickbreak.text.prose.sentences import sentence_spans
from stickbreak.text.words import UNSPACED_LETTERS

UNITS = "long", "words", "sentence", "paragraph"

# Near enough for measuring length: in unspaced scripts, a word is about two characters.
ROUGH_WORD = regex.compile(rf"[^\s{UNSPACED_LETTERS}]+|[{UNSPACED_LETTERS}]{{1,2}}\p{{P}}*")
_IS_SPACE = np.isin(range(128), list(b" \t\n\r\f\v"))  # By ASCII code.

_MAX_UNCUT_PASSAGES = 3  # Of the unit "long", so that articles stay whole.
_AFTER_SENTENCE = regex.compile(r"(?<=(?:\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']?|\n\n)\s{0,4})")
_BLANK_LINE, _LINE_END = regex.compile(r"\n[^\S\n]*+\n\s*+"), regex.compile(r"[\n\u2029]\s*+")


class Passages(NamedTuple):
    """How texts are cut. By default they are not."""

    unit: str = "long"  # This cuts only long texts into runs of `words`, and "words" cuts any.
    words: int | None = None

    def cut(self, text: str) -> list[tuple[int, int]]:
        """Return the start and end of each passage. Together they cover the text exactly."""
        if self.unit == "sentence":
            return sentence_spans(text)
        if self.unit == "paragraph":
            cuts = _paragraph_starts(text)
        else:
            uncut = _MAX_UNCUT_PASSAGES if self.unit == "long" else 1
            cuts = _even_cuts(text, self.words, uncut * self.words) if self.words else []
        return list(pairwise([0, *cuts, len(text)]))


def _paragraph_starts(text: str) -> list[int]:
    """Blank lines part paragraphs. In a text without any, each line is one."""
    inner = len(text) - len(text.lstrip()), len(text.rstrip())
    gaps = list(_BLANK_LINE.finditer(text, *inner)) or _LINE_END.finditer(text, *inner)
    return [gap.end() for gap in gaps]


def _even_cuts(text: str, passage_words: int, longest_uncut: int) -> list[int]:
    if len(text) <= longest_uncut:
        return []
    starts = _word_starts(text)
    if len(starts) <= longest_uncut:
        return []
    n_passages = round(len(starts) / passage_words)
    words = (len(starts) * passage // n_passages for passage in range(1, n_passages))
    return [_sentence_near(text, starts, word, reach=passage_words // 10) for word in words]


def _word_starts(text: str) -> list[int]:
    if not text.isascii():
        return [word.start() for word in ROUGH_WORD.finditer(text)]
    is_space = _IS_SPACE.take(np.frombuffer(f" {text}".encode(), np.uint8))
    starts: list[int] = np.flatnonzero(is_space[:-1] > is_space[1:]).tolist()
    return starts


def _sentence_near(text: str, starts: list[int], word: int, reach: int) -> int:
    """Return where the nearest sentence starts, or the word itself if none is within reach."""
    for distance in range(reach + 1):
        for start in (starts[word - distance], starts[word + distance]):
            if _AFTER_SENTENCE.match(text, start):
                return start
    return starts[word]
