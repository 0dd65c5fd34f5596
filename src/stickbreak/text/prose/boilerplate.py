"""Text that says nothing of its row: sentences that many rows repeat, and non-answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib import resources
from statistics import fmean
from typing import NamedTuple

import numpy as np
import regex

from stickbreak.text.prose.markup import blank_markup
from stickbreak.text.prose.passages import ROUGH_WORD
from stickbreak.text.prose.sentences import sentence_spans
from stickbreak.text_store import Texts

_SAMPLED_ROWS, _END_CHARACTERS = 2000, 1000  # Of a long text, only the two ends are read.
_LEAST_ROWS, _LEAST_SHARE = 5, 0.01  # Of the distinct texts.
_WIDE_SHARE = 0.1  # Chance does not repeat a sentence this often, wherever it stands.
_LEAST_WORDS, _LONG_WORDS = 3, 7  # People do write a short sentence alike: "The staff were rude."
_USUALLY = 0.8
_MOST_SENTENCES = 30  # Each costs a search through every text.
_LONGEST_NON_ANSWER = 50  # Characters.

_NUMBER = re.compile(r"\d+")
_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}\s]+")


class _Use(NamedTuple):
    """How a repeated sentence stands in one text."""

    opens: bool  # Only repeated sentences lie between it and the start,
    closes: bool  # or the end.
    is_added: bool  # The text has something of its own, to which this is an addition.
    beside: list[str]


def find_boilerplate(texts: Texts) -> tuple[str, ...]:
    """Return the sentences that are attached to many different texts, commonest first."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLED_ROWS]
    sample = [_sentences(text) for text in dict.fromkeys(texts[row] for row in sorted(rows))]
    n_rows = Counter(form for sentences in sample for form in sentences)
    least = max(_LEAST_ROWS, _LEAST_SHARE * len(sample))
    lengths = {form: len(ROUGH_WORD.findall(form)) for form, n in n_rows.items() if n >= least}

    uses: dict[str, list[_Use]] = defaultdict(list)
    for forms in map(list, sample):
        own = [place for place, form in enumerate(forms) if form not in lengths]
        is_mostly_own = 2 * sum(len(forms[place]) for place in own) >= sum(map(len, forms))
        for place, form in enumerate(forms):
            if lengths.get(form, 0) >= _LEAST_WORDS:
                opens, closes = (place < own[0], place > own[-1]) if own else (False, False)
                beside = forms[max(place - 1, 0) : place + 2]
                uses[form].append(_Use(opens, closes, closes or is_mostly_own, beside))

    def stands_alone(form: str) -> bool:
        at_edge = fmean(use.opens or use.closes for use in uses[form]) >= _USUALLY
        signs = at_edge, lengths[form] >= _LONG_WORDS, n_rows[form] >= _WIDE_SHARE * len(sample)
        return sum(signs) >= 2

    added = [form for form in uses if fmean(use.is_added for use in uses[form]) >= 0.5]
    sure = set(filter(stands_alone, added))
    # Publishers differ in their closing notices. Elsewhere, rival sentences are the rows' subjects.
    inner = {form for form in sure if fmean(use.closes for use in uses[form]) < _USUALLY}
    n_with_any = sum(not inner.isdisjoint(sentences) for sentences in sample)
    sure -= {form for form in inner if n_rows[form] < _USUALLY * n_with_any}

    def goes_with_one(form: str) -> bool:
        partners = {other for other in sure if n_rows[form] >= _USUALLY * n_rows[other]}
        return fmean(not partners.isdisjoint(use.beside) for use in uses[form]) >= _USUALLY

    found = list(filter(goes_with_one, added))
    found = sorted(found, key=lambda form: -n_rows[form])[:_MOST_SENTENCES]
    return tuple(next(each[form] for each in sample if form in each) for form in found)


def _sentences(text: str) -> dict[str, str]:
    """Return the sentences in order, by a form that ignores their numbers, such as a year."""
    if len(text := blank_markup(text)) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n\n{text[-_END_CHARACTERS:]}"
    sentences = (" ".join(text[start:end].split()) for start, end in sentence_spans(text))
    return {_NUMBER.sub("0", sentence): sentence for sentence in sentences}


class Boilerplate:
    """Overwrites some sentences and non-answers with spaces, so that other words keep place."""

    def __init__(self, sentences: Sequence[str] = (), non_answers: Sequence[str] = ()) -> None:
        self._non_answers = set(non_answers)
        self._searches = list(map(_search_for, sorted(sentences, key=len, reverse=True)))

    def is_non_answer(self, text: str) -> bool:
        return len(text) <= _LONGEST_NON_ANSWER and _bare(text) in self._non_answers

    def blank(self, text: str) -> str:
        if self.is_non_answer(text):
            return " " * len(text)
        for clue, pattern in self._searches:
            if clue in text:  # Far faster than the pattern.
                text = pattern.sub(lambda found: " " * len(found[0]), text)
        return text


def load_non_answers() -> tuple[str, ...]:
    _, *lines = (resources.files(__package__) / "non_answers.txt").read_text("utf-8").splitlines()
    return tuple(sorted({_bare(entry) for line in lines for entry in line.split(",")}))


def _search_for(sentence: str) -> tuple[str, re.Pattern[str]]:
    chunks = [_NUMBER.split(chunk) for chunk in sentence.split()]
    pattern = r"\s+".join(r"\d{1,30}".join(map(re.escape, pieces)) for pieces in chunks)
    return max((piece for pieces in chunks for piece in pieces), key=len), re.compile(pattern)


def _bare(text: str) -> str:
    return " ".join(_PUNCTUATION.sub("", text.casefold()).split())
