"""Mend what other programs leave in a text: escapes, garbled encodings and broken words."""

import codecs
import re
from functools import cache
from itertools import chain, islice

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.parallel.processes import spread
from stickbreak.text.sharing import shared_out
from stickbreak.text_store import PackedTexts, Texts

_BYTES_LITERAL = re.compile(r"""\s*b(['"])(.*)\1\s*""", re.DOTALL)
_QUOTING_ESCAPE = re.compile(r"""\\([nrt'"\\])""")
_PATH = re.compile(r"(?<!\w)[C-Z]:\\(?!n[^a-z])")
_LINE_ESCAPE = re.compile(r"(?:\\r)?\\n|\\r(?![a-z])")
_SURE_LINE_ESCAPE = re.compile(r"\\[nr](?![^\W\dA-Z]|[\^{(])|[.!?]\\n")  # Unlike \nu.
_ESCAPE = re.compile(
    r"""(?=[\\<=_]) (?:
        # Bytes, as Python, R and e-mail write them.
        (?: \\x[0-9a-fA-F]{2} | <U\+00[0-9A-F]{2}> | <(?!dd>)[89a-f][0-9a-f]> )++
      | =[C-F][0-9A-F] (?: =[89AB][0-9A-F] )++
        # Characters, as JSON, Python, R and Excel write them.
      | \\u([0-9a-fA-F]{4}) | \\U(000[0-9a-fA-F]{5})
      | <U\+( (?:000[0-9A-F])? [0-9A-F]{4} )> | _x(00[01][0-9A-F])_
    )""",
    re.VERBOSE,
)
_BYTE = re.compile(r"[0-9a-fA-F]{2}(?![0-9a-fA-F])")
# A pattern that opens with one fixed character is far faster to search for, so these go first.
_ESCAPE_CLUES = {
    clue[0]: re.compile(re.escape(clue[0]) + clue[1:])
    for clue in ("\\[nruUx]", "<(?:U|..>)", "=..=", "_x00")
}
_HYPHEN_CLUES = {hyphen: re.compile(rf"{hyphen}[ \t]*\r?\n") for hyphen in "-\xad‐"}
# UTF-8 as Windows or a Mac shows it. ftfy's own test takes longer than all the rest of reading.
_GARBLED = re.compile(r"[Â-ßâ-ôĂĹ][\x80-¿ŒœŠšŸŽžƒˆ˜–-›€™]|Ã |‚Ä|√[^\w\s(]|√[º-ü]|вЂ|[РС][°-»]")
_LINE_END_HYPHEN = re.compile(r"[-\xad‐](?<=[^\W\d_]{2}.)[ \t]*\r?\n[ \t]*(?=([^\W\d_]++))")
_LAST_WORD, _COMPOUND = (
    re.compile(r"[^\W\d_]+(?=.\Z)"),
    re.compile(r"(?<![^\W\d_])[^\W\d_]++-(?=([^\W\d_]++))"),
)
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "och", "og"])  # As in "pre- and post-war".
_LONGEST_WORD = 40


def repaired(texts: Texts | BagsOfWords) -> Texts | BagsOfWords:
    """Copy no texts that lie on disk unless one needs it."""
    if isinstance(texts, BagsOfWords):
        return texts
    runs = shared_out(texts)
    mends = spread(_mends, runs) if runs else ([_mend(text)] for text in texts)
    pairs = zip(texts, chain.from_iterable(mends), strict=True)
    if not isinstance(texts, PackedTexts):
        return [text if mended is None else mended for text, mended in pairs]
    for row, (_, first) in enumerate(pairs):
        if first is not None:
            rest = (text if mended is None else mended for text, mended in pairs)
            return PackedTexts.of(chain(islice(texts, row), [first], rest))
    return texts


def _mends(texts: list[str]) -> list[str | None]:
    return list(map(_mend, texts))


def _mend(text: str) -> str | None:
    """None for a sound text, which a helper need not send back."""
    return None if (mended := repair(text)) == text else mended


def repair(text: str) -> str:
    if text.startswith(("b'", 'b"')) and (literal := _BYTES_LITERAL.fullmatch(text)):
        text = _QUOTING_ESCAPE.sub(_unquoted, literal[2])
    if _has_any(text, _ESCAPE_CLUES):
        text = _unescaped(text)
    if not text.isascii() and _GARBLED.search(text):
        import ftfy

        text = ftfy.fix_encoding(text)
    return _rejoined(text) if "\n" in text and _has_any(text, _HYPHEN_CLUES) else text


def _has_any(text: str, clues: dict[str, re.Pattern[str]]) -> bool:
    return any(clue.search(text) for opening, clue in clues.items() if opening in text)


def _unquoted(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "", "t": "\t"}.get(escape[1], escape[1])


def _unescaped(text: str) -> str:
    if "\n" not in text and _SURE_LINE_ESCAPE.search(text) and not _PATH.search(text):
        text = _LINE_ESCAPE.sub("\n", text)
    plain, n_escapes = _ESCAPE.subn(_unescape, text)
    # An emoji is escaped as two halves.
    return (
        plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if n_escapes else text
    )


def _unescape(escapes: re.Match[str]) -> str:
    if escapes.lastindex:
        return chr(int(escapes[escapes.lastindex], 16))
    data = bytes.fromhex("".join(_BYTE.findall(escapes[0])))
    try:
        return codecs.utf_8_decode(data, "surrogatepass", len(data) == 1)[0]  # It may be cut short.
    except UnicodeError:
        return data.decode("windows-1252", "replace") if len(data) <= 2 else " "


def _rejoined(text: str) -> str:
    """Join a word that a line's end broke. It keeps its hyphen if it has one elsewhere."""

    @cache
    def compounds() -> set[str]:
        hyphenated = " ".join(part for part in text.split() if "-" in part)
        return {(word[0] + word[1]).lower() for word in _COMPOUND.finditer(hyphenated)}

    def joint(gap: re.Match[str]) -> str:
        before = _LAST_WORD.search(text[max(gap.start() - _LONGEST_WORD, 0) : gap.start() + 1])
        if not before or not gap[1][0].islower() or gap[1] in _CONJUNCTIONS:
            return gap[0]
        return "-" if f"{before[0]}-{gap[1]}".lower() in compounds() else ""

    return _LINE_END_HYPHEN.sub(joint, text)
