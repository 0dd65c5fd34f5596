"""Repeated documents, each of which tends to get a topic of its own."""

import warnings
from collections.abc import Iterator

import numpy as np

from stickbreak.arrays import Flags
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import StickbreakWarning
from stickbreak.text_store import Texts

# The share is of the characters, so that many answers of "No" count for little.
_MIN_REPEATS = 20
_MIN_SHARE = 0.1


def repeats(texts: Texts | BagsOfWords) -> tuple[Flags, float]:
    """Return which texts repeat an earlier one, and their share of the total length."""
    digests, lengths = np.empty((2, len(texts)), np.int64)
    for row, (digest, length) in enumerate(_digests_and_lengths(texts)):
        digests[row], lengths[row] = digest, length
    again = lengths > 0
    again[np.unique(digests, return_index=True)[1]] = False
    return again, lengths[again].sum() / max(lengths.sum(), 1)


def _digests_and_lengths(texts: Texts | BagsOfWords) -> Iterator[tuple[int, int]]:
    if isinstance(texts, BagsOfWords):
        for entries in map(texts.entries, range(len(texts))):
            words, counts = texts.counts.indices[entries], texts.counts.data[entries]
            yield hash((words.tobytes(), counts.tobytes())), counts.sum()
    else:
        yield from ((hash(text), len(text)) for text in map(str.strip, texts))


def warn_of_repeats(texts: Texts | BagsOfWords) -> None:
    again, share = repeats(texts)
    if (n_repeats := int(again.sum())) >= _MIN_REPEATS and share >= _MIN_SHARE:
        warnings.warn(
            f"{n_repeats:,} of the {len(texts):,} documents repeat an earlier one, which "
            "distorts topics; unless they are meant, remove them, as --drop-duplicates does "
            "for topics and clusters.",
            StickbreakWarning,
            stacklevel=3,
        )
