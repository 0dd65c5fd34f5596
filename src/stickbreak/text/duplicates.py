"""Repeated documents, each of which tends to get a topic of its own."""

import warnings
from collections import Counter
from collections.abc import Sequence

from stickbreak.errors import StickbreakWarning

# The share is of the characters, so that many answers of "No" count for little.
_MIN_REPEATS = 20
_MIN_SHARE = 0.1


def count_repeats(texts: Sequence[str]) -> Counter[str]:
    """Return how often each text occurs again after its first time."""
    uses = Counter(text.strip() for text in texts)
    return Counter({text: n - 1 for text, n in uses.items() if text and n > 1})


def warn_of_repeats(texts: Sequence[str]) -> None:
    repeats = count_repeats(texts)
    repeated = sum(len(text) * n for text, n in repeats.items())
    if repeats.total() >= _MIN_REPEATS and repeated >= _MIN_SHARE * sum(map(len, texts)):
        warnings.warn(
            f"{repeats.total():,} of the {len(texts):,} documents repeat an earlier one, which "
            "distorts topics; remove the repeats unless they are meant.",
            StickbreakWarning,
            stacklevel=3,
        )
