"""Counted nouns, and headings that the terminal and the report share."""

APART = {  # The topics that are listed apart, by their column.
    "general": "General, and spread over all kinds of document",
    "narrow": "Found in only a handful of long documents",
}


def plural(noun: str) -> str:
    if noun.endswith("ry"):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith("s") else "s")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun if n == 1 else plural(noun)}"
