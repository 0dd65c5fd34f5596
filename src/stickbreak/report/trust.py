"""A component's stability and coherence, in words that need no glossary."""

import math
from typing import Any, NamedTuple

_STABLE = 0.7  # The fit warns at the same figure, for the mean of its topics.
# NPMI counts a pair of words that never meet as -1, so a sound but small topic can be just below 0.
_COHERENT, _INCOHERENT = 0.1, -0.3


class Verdict(NamedTuple):
    word: str
    reason: str
    flag: str | None = None  # What a list shows beside the component's name.


def coherence(component: Any) -> Verdict | None:
    if math.isnan(value := getattr(component, "coherence", math.nan)):
        return None
    if value < _INCOHERENT:
        reason = "seldom occur together, so it may mix subjects"
        return Verdict("May be incoherent", f"its top words {reason}", "may be incoherent")
    word, how = ("Coherent", "often") if value >= _COHERENT else ("Loose", "only sometimes")
    return Verdict(word, f"its top words {how} occur together")


def stability(component: Any) -> Verdict | None:
    """None if the fit was one run, so that nothing was checked."""
    if (value := getattr(component, "stability", None)) is None:
        return None
    if math.isnan(value):
        return Verdict("Not checked", "it came from an update or an edit", "stability not checked")
    match = f"other runs match its words by {math.floor(100 * value)}%"
    return Verdict("Stable", match) if value >= _STABLE else Verdict("Unstable", match, "unstable")


def warnings(component: Any) -> list[Verdict]:
    verdicts = stability(component), coherence(component)
    return [verdict for verdict in verdicts if verdict and verdict.flag]


def flags(components: list[Any]) -> set[str | None]:
    return {verdict.flag for component in components for verdict in warnings(component)}
