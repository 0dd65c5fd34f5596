"""HTML in texts that were scraped or exported: tags, styles, scripts and comments."""

import re

from stickbreak.text.words import unescape_entities

# Only HTML's own names count, so that vector<int> and "a <b and c> d" keep their words.
_ELEMENTS = """
    a abbr address article aside audio b base big blockquote body br button caption center cite code
    col colgroup dd del details div dl dt em embed figcaption figure font footer form h[1-6] head
    header hr html i iframe img input ins kbd label li link main mark meta nav noscript o:p object
    ol option p path picture pre q s script section select small source span strike strong style sub
    summary sup svg table tbody td textarea tfoot th thead time title tr tt u ul video wbr
"""
_NAME = "|".join(_ELEMENTS.split())

# Every search stops at the next opening of its kind, so that matching takes linear time.
_TAG = re.compile(
    rf"""
      < (?:
          (script|style) \b [^<>]*+ > (?: [^<]++ | <(?!/?(?:script|style)) )*+ </ \1 \s*+ >
        | !-- (?: [^<-]++ | <(?!!--) | -(?!->) )*+ -->
        | (?: !doctype | \?xml ) [^<>]*+ >
        | /? (?:{_NAME}) (?: \s [^<>=]*+ = [^<>]*+ )? \s*+ /? >
      )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TAG_OR_ESCAPED = re.compile(rf"{_TAG.pattern} | &lt; /? (?:{_NAME}) \s*+ /? &gt;", _TAG.flags)


def as_shown(text: str) -> str:
    """Much as a browser would show it: without tags, and with < for &lt;."""
    return unescape_entities(_markup_of(text).sub(" ", text))


def blank_markup(text: str) -> str:
    """Overwrite markup with spaces, so that every word keeps its place."""
    return _markup_of(text).sub(lambda markup: " " * len(markup[0]), text)


def _markup_of(text: str) -> re.Pattern[str]:
    """A pattern that opens with one fixed character is far faster to search for."""
    return _TAG_OR_ESCAPED if "&lt;" in text or "&LT;" in text else _TAG
