"""Seed words: a larger prior for some words in some topics, which lasts through any fit."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import CountMatrix, TopicIds, WordIds
from stickbreak.errors import InputError
from stickbreak.inference.anchors import Anchors

SeedWords: TypeAlias = Sequence[Sequence[int]]

_LEAST_SHARE = 5e-4  # Of all tokens; it keeps even a rare seed among its topic's top words.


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


def anchors(seeds: list[list[int]], documents: CountMatrix) -> Anchors:
    """Give each seed as many pseudo-counts as it has tokens, so that its topic always wants it.

    They are left out of the topic's total. There they would repel every other word, and the topic
    would end up with its seeds alone.
    """
    if not seeds:
        return Anchors.none(documents.shape[1])
    frequencies = documents.sum(axis=0, dtype=np.int32)
    least = max(round(_LEAST_SHARE * int(frequencies.sum())), 1)
    counts = np.zeros((len(seeds), len(frequencies)), np.int32)
    for topic, words in enumerate(seeds):
        counts[topic, words] = np.maximum(frequencies[words], least)
    return Anchors(sparse.csr_array(counts), np.ones(len(seeds), np.int64), np.ones(len(seeds)))


def plant(seeds: list[list[int]], words: WordIds, topics: TopicIds) -> None:
    """Start the tokens of each seed in its topic."""
    for topic, seeded in enumerate(seeds):
        topics[np.isin(words, seeded)] = topic
