"""Cut a very long text into passages, so that each is about a few things."""

from itertools import pairwise

import regex

from stickbreak.text.words import UNSPACED_LETTERS

# A text is cut only if it would make more passages than this, so that articles stay whole.
MAX_UNCUT_PASSAGES = 3

# Near enough for measuring length: in unspaced scripts, a word is about two characters.
_ROUGH_WORD = regex.compile(rf"[^\s{UNSPACED_LETTERS}]+|[{UNSPACED_LETTERS}]{{1,2}}\p{{P}}*")
_AFTER_SENTENCE = regex.compile(r"(?<=(?:\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']?|\n\n)\s{0,4})")


def cut_passages(text: str, passage_words: int | None) -> list[tuple[int, int]]:
    """Return the start and end of each passage. Together they cover the text exactly."""
    whole = [(0, len(text))]
    if passage_words is None:
        return whole
    longest_uncut = MAX_UNCUT_PASSAGES * passage_words
    if len(text) <= longest_uncut or (text.isascii() and len(text.split()) <= longest_uncut):
        return whole  # the common case, settled without finding where each word is
    starts = [word.start() for word in _ROUGH_WORD.finditer(text)]
    if len(starts) <= longest_uncut:
        return whole

    n_passages = round(len(starts) / passage_words)
    even_cuts = (len(starts) * passage // n_passages for passage in range(1, n_passages))
    cuts = [_sentence_near(text, starts, word, reach=passage_words // 10) for word in even_cuts]
    return list(pairwise([0, *cuts, len(text)]))


def _sentence_near(text: str, starts: list[int], word: int, reach: int) -> int:
    """Return where the nearest sentence starts, or the word itself if none is within reach."""
    for distance in range(reach + 1):
        for start in (starts[word - distance], starts[word + distance]):
            if _AFTER_SENTENCE.match(text, start):
                return start
    return starts[word]
