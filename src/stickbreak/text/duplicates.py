"""Repeated documents, each of which tends to get a topic of its own."""

import warnings

import numpy as np

from stickbreak.errors import StickbreakWarning
from stickbreak.text_store import Texts

# The share is of the characters, so that many answers of "No" count for little.
_MIN_REPEATS = 20
_MIN_SHARE = 0.1


def repeats(texts: Texts) -> tuple[int, float]:
    """Return how many texts repeat an earlier one, and their share of all the characters."""
    digests, lengths = np.empty((2, len(texts)), np.int64)
    for row, text in enumerate(map(str.strip, texts)):
        digests[row], lengths[row] = hash(text), len(text)
    again = np.delete(lengths, np.unique(digests, return_index=True)[1])
    return int(np.count_nonzero(again)), again.sum() / max(lengths.sum(), 1)


def warn_of_repeats(texts: Texts) -> None:
    n_repeats, share = repeats(texts)
    if n_repeats >= _MIN_REPEATS and share >= _MIN_SHARE:
        warnings.warn(
            f"{n_repeats:,} of the {len(texts):,} documents repeat an earlier one, which "
            "distorts topics; remove the repeats unless they are meant.",
            StickbreakWarning,
            stacklevel=3,
        )
