"""Seed words: every token of a seed is taken as observed to be its topic's.

The model stays as it is, and sampling is conditional on those tokens' topics (the hard z-labels of
Andrzejewski and Zhu 2009). A larger prior would not do: the HDP can always leave such a topic
empty, and open a twin without the prior.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import TopicIds, WordIds
from stickbreak.errors import InputError
from stickbreak.fitted.documents.word_counts import enlarged
from stickbreak.inference.anchors import Anchors

SeedWords: TypeAlias = Sequence[Sequence[int]]


def checked_seeds(seed_words: Any, n_words: int) -> list[list[int]]:
    if seed_words is None:
        return []
    try:
        topics = [list(words) for words in seed_words]
    except TypeError:
        topics = [[]]
    if not all(topics):
        raise InputError("seed_words must hold one non-empty list of column indices a topic.")
    name = "Each of seed_words"
    return [
        sorted({validation.whole_number(name, w, 0, n_words - 1) for w in words})
        for words in topics
    ]


def anchors(seeds: list[list[int]], n_words: int, earlier: Anchors | None = None) -> Anchors:
    """Pin the seeds, except any that several topics share, on top of an `earlier` fit's counts.

    Without one, each topic starts with a token of each seed and a table, so that it always exists.
    """
    if not seeds:
        return earlier or Anchors.none(n_words)
    listed = np.zeros((len(seeds), n_words), np.int32)
    for topic, words in enumerate(seeds):
        listed[topic, words] = 1
    pins = enlarged(sparse.csr_array(listed * (listed.sum(axis=0) == 1)), len(earlier or seeds))
    return replace(earlier or Anchors(sparse.csr_array(listed), np.ones(len(seeds))), pins=pins)


def plant(seeds: list[list[int]], words: WordIds, topics: TopicIds) -> None:
    """Start the tokens of each seed in its topic."""
    for topic, seeded in enumerate(seeds):
        topics[np.isin(words, seeded)] = topic
