"""Counted nouns."""


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun if n == 1 else plural(noun)}"
