"""What counts as a word, in any script."""

import unicodedata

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
_LETTER = regex.compile(r"\p{L}")
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED_LETTERS}]{{1,1000}}")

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


def split_words(text: str) -> list[str]:
    """Return the words of a text in order, in lower case. A word has at least one letter.

    No word spans white space, so a text may be split there first and each piece looked up.
    """
    if text.isascii():
        text = text.lower()
        if text.isalpha() and len(text) <= MAX_WORD_CHARACTERS:
            return [text]
    else:
        text = _UNSPACED_RUN.sub(_insert_spaces, _normalise(text))
    return [
        word
        for word in _WORD.findall(text)
        if len(word) <= MAX_WORD_CHARACTERS and (word.isalpha() or _LETTER.search(word))
    ]


def _normalise(text: str) -> str:
    for pattern, replacement in _BEFORE_NORMALISING:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text).lower()
    for old, new in _AFTER_NORMALISING.items():
        text = text.replace(old, new)
    return text


def _insert_spaces(run: regex.Match[str]) -> str:
    from icu4py.breakers import WordBreaker  # its dictionaries are large, and seldom needed

    return f" {' '.join(WordBreaker(run[0], 'und'))} "
