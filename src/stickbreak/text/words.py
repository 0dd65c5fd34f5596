"""What counts as a word, in any script."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from html.entities import html5
from itertools import accumulate

import regex

MAX_WORD_CHARACTERS = 80  # longer ones are encoded data, not language

# The scripts that put no spaces between words: Chinese, Japanese, Thai and its neighbours.
UNSPACED_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}"

# No repeat gives back what it took, so that matching takes linear time.
_WORD = regex.compile(
    r"""
      (?:https?://|www\.) [!-~]*+                                    # not a web address,
    | (?<![a-z0-9_.+-]) [a-z0-9_.+-]++ @ [a-z0-9-]++ \. [a-z0-9.-]++  # an e-mail address,
    | \x1b \[ [0-9;]*+ m                                             # a terminal's colour code,
    | (?<=[^'\s]) 's \b                                              # or a possessive
    | (
        (?: (?<![\w.]) \. (?=net\b) )?                               # .net
        [\p{L}\p{N}]
        (?:
            [\p{L}\p{M}\p{N}]++
          | [-&_\u200c\u200d] (?=[\p{L}\p{N}])                       # covid-19, at&t
          | ' (?!s\b) (?=\p{L})                                      # don't, o'clock
          | (?<=\d) [.,] (?=\d)                                      # v1.2
          | (?<=\b\p{L}) \. (?=\p{L}\b)                              # u.s
          | \. (?=(?:net|js|com|org)\b)                              # asp.net, node.js
        )*+
        (?: \+\+ | (?<=\b\p{L}) \# (?!\p{L}) )?                      # c++, c#
      )
    """,
    regex.VERBOSE,
)
# The same for ASCII in lower case, which the standard library searches three times as fast.
_ASCII_WORD = re.compile(
    _WORD.pattern.replace(r"[\p{L}", "[a-z")
    .replace(r"\p{L}", "[a-z]")
    .replace(r"\p{M}", "")
    .replace(r"\p{N}", "0-9"),
    re.VERBOSE | re.ASCII,
)
# Most pieces of English are this simple, and need no search.
_PLAIN_WORD = re.compile(
    rf"""[("*>]*+(?!www\.)([a-z]{{1,{MAX_WORD_CHARACTERS}}}+)[.,;:!?)"*]*+""", re.ASCII | re.I
)
_LETTER = regex.compile(r"\p{L}")
_ENTITY = regex.compile(
    r"&(?:amp;)?(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)"
)
_UNIT = regex.compile(rf"{_ENTITY.pattern}|\X")  # the least that can be normalised on its own
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED_LETTERS}]{{1,1000}}")
_NEXT_RUN = regex.compile(rf"\s+[{UNSPACED_LETTERS}]")
# As in bit.ly/a0, but not node.js/react or asp.net/mvc. Twitter glues its own to the last word.
_BARE_LINK = regex.compile(
    r"""
    (?: pic\.twitter\.com
      | (?<![a-z0-9.-]) (?![a-z0-9-]*pic\.twitter\.com|(?:asp|ado|vb)\.net|\d+\.[a-z]+/)
        (?: [a-z0-9-]++ \. )++ (?: com | org | net | edu | gov | info | (?!js)[a-z]{2} )
    ) / [!-~]*+
    """,
    regex.VERBOSE,
)
# Arabic's stretching stroke, and the vowel marks of Arabic and Hebrew, which most writing omits.
_OPTIONAL_MARKS = regex.compile(
    r"[\u0640]|(?=\p{Mn})[\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed]"
)
_LIST_MARKS = regex.compile(r"[①-⒛㉑-㉟㊱-㊿]")  # Normalising would join them to the next word.
_DOTLESS_I = regex.compile(r"(?<!&)I(?!\p{M})")  # Not İ in two parts, or &Icirc;.
_PARTS_OF_A_WORD, _USUAL_PARTS = 4, 2  # As ICU would cut a word that is spaced: at most; usually.

# Dealt with before normalising, which would spell ™ as letters and ´ as a space and an accent.
_BEFORE_NORMALISING = [
    (regex.compile(r"[’‘ʼ´′＇]"), "'"),
    (regex.compile(r"[\p{So}\p{Extended_Pictographic}\u200b\u20e3]"), " "),
    (regex.compile(r"(?![\u200c\u200d])\p{Default_Ignorable_Code_Point}"), ""),
    # Putting a pile of accents in order takes quadratic time.
    (regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+"), r"\1"),
]
_AFTER_NORMALISING = {
    "\u2010": "-",
    "i\u0307": "i",  # the lower case of Turkish İ
    "\u0e4d\u0e32": "\u0e33",  # Thai and Lao dictionaries keep these vowels whole
    "\u0ecd\u0eb2": "\u0eb3",
}


@dataclass(frozen=True)
class WordRules:
    """How the words of a collection are found."""

    tokenised: bool = False  # They are what lies between spaces, as it is.
    spaced: bool = False  # Chinese, Japanese or Thai already has spaces between its words.
    dotless_i: bool = False  # The small letter of I is ı, as in Turkish.
    repairs: bool = True  # Links and optional marks go. A model of format 1 has kept them.

    def split(self, text: str) -> list[str]:
        """Return the words of a text in order, in lower case. A word has at least one letter.

        No word spans white space, so a text may be split there first and each piece looked up.
        """
        if self.tokenised:
            return text.split()
        if not self.dotless_i and (plain := _PLAIN_WORD.fullmatch(text)):
            return [plain[1].lower()]
        searchable = self._searchable(text)
        return [word for word in _word_pattern(searchable).findall(searchable) if _is_word(word)]

    def locate(self, chunk: str) -> list[tuple[int, int, str]]:
        """Return the words of a text without white space, each after its start and end."""
        if self.tokenised:
            return [(0, len(chunk), chunk)]
        if not self.dotless_i and (plain := _PLAIN_WORD.fullmatch(chunk)):
            return [(*plain.span(1), plain[1].lower())]
        searchable = self._searchable(chunk)
        matches = _word_pattern(searchable).finditer(searchable)
        found = [(m.start(), m.end(), m[1]) for m in matches if m[1] and _is_word(m[1])]
        if not found or (chunk.isascii() and "&" not in chunk):
            return found
        # Normalising changes lengths and adds spaces, so trace each other character to its source.
        units = _UNIT.finditer(chunk)
        sources = [unit.span() for unit in units for _ in range(_n_visible(unit[0], self.repairs))]
        sources = sources or [(0, len(chunk))]
        ranks = [min(n, len(sources)) - 1 for n in accumulate(not c.isspace() for c in searchable)]
        return [(sources[ranks[a]][0], sources[ranks[b - 1]][1], word) for a, b, word in found]

    def _searchable(self, text: str) -> str:
        """Normalise a text, and put spaces between the words of scripts that have none."""
        text = _normalise(_DOTLESS_I.sub("ı", text) if self.dotless_i else text, self.repairs)
        if self.repairs and "/" in text and "." in text:
            text = _BARE_LINK.sub(lambda link: "/" * len(link[0]), text)
        return text if text.isascii() else _UNSPACED_RUN.sub(self._insert_spaces, text)

    def _insert_spaces(self, run: regex.Match[str]) -> str:
        parts = _segment(run[0])
        return run[0] if self.spaced and len(parts) <= _PARTS_OF_A_WORD else f" {' '.join(parts)} "


def are_spaced(texts: Iterable[str]) -> bool:
    """Whether the scripts that need no spaces have them between their words, in a few texts."""
    runs = [run for text in texts if not text.isascii() for run in _UNSPACED_RUN.finditer(text)]
    n_before_space = sum(bool(_NEXT_RUN.match(run.string, run.end())) for run in runs)
    if 3 * n_before_space <= len(runs):
        return False
    return sum(len(_segment(run[0])) for run in runs) <= _USUAL_PARTS * len(runs)


def unescape_entities(text: str) -> str:
    return _ENTITY.sub(_unescape, text) if "&" in text else text


def _word_pattern(searchable: str) -> re.Pattern[str] | regex.Pattern[str]:
    return _ASCII_WORD if searchable.isascii() else _WORD


def _is_word(word: str) -> bool:
    return len(word) <= MAX_WORD_CHARACTERS and (word.isalpha() or _has_letter(word))


def _has_letter(word: str) -> bool:
    return word.islower() if word.isascii() else bool(_LETTER.search(word))


@lru_cache(maxsize=1 << 14)
def _n_visible(unit: str, drops_marks: bool) -> int:
    return sum(map(len, _normalise(unit, drops_marks).split()))


def _normalise(text: str, drops_marks: bool) -> str:
    if (text := unescape_entities(text)).isascii():
        return text.lower()
    text = _LIST_MARKS.sub(" ", text) if drops_marks else text
    for pattern, replacement in _BEFORE_NORMALISING:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text).lower()
    for old, new in _AFTER_NORMALISING.items():
        text = text.replace(old, new)
    return _OPTIONAL_MARKS.sub("", text) if drops_marks else text


def _unescape(entity: regex.Match[str]) -> str:
    """Decode &eacute; or &#233;, even if it was escaped twice, but leave the "&T;" of "AT&T;"."""
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" or name in html5 else entity[0]


def _segment(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker  # its dictionaries are large, and seldom needed

    return list(WordBreaker(run, "und"))
