"""Counted nouns, headings that the terminal and the report share, and text that is safe to show."""

import re

APART = {  # The topics that are listed apart, by their column.
    "general": "General, and spread over all kinds of document",
    "narrow": "Found in only a handful of long documents",
}

TOPIC_STEP = 0.1  # Effects are shown for so much more of a document, since none is all one topic.

# Control codes but the line feed, and the marks that reverse the direction of what follows them.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Let no file's name or cell control the terminal."""
    return _CONTROLS.sub(" ", text)


def plural(noun: str) -> str:
    if noun.endswith("ry"):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith("s") else "s")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun if n == 1 else plural(noun)}"


def installing(extra: str) -> str:
    """The cure for a missing extra."""
    return f"install the extra with `pip install 'stickbreak[{extra}]'`"
