"""Collocations, such as new_york: neighbours that occur together far more often than by chance."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from stickbreak.arrays import Flags, Ints
from stickbreak.text.tokens import BREAK, RawTokens

MIN_NPMI = 0.5  # normalised pointwise mutual information: 0 by chance, 1 if never apart
MIN_DOCUMENTS = 5

_ROUNDS = 2  # each joins pairs, so a phrase has up to four words


def find_phrases(
    tokens: RawTokens, excluded: Collection[str], min_count: int | None
) -> tuple[str, ...]:
    """Return the pairs to join, each as "new york", or "new_york city" for a longer phrase."""
    # Well above the default `min_count`, so that a phrase does not take its words out with it.
    floor = max(MIN_DOCUMENTS, min_count or 0, round(math.sqrt(len(tokens.corpus.words)) / 100))
    pairs: list[str] = []
    for _ in range(_ROUNDS):
        joined = _join_once(tokens, pairs)
        pairs += _collocations(joined, ~joined.among({*excluded, BREAK}), floor)
    return tuple(sorted(set(pairs)))


def join_phrases(tokens: RawTokens, pairs: Sequence[str]) -> RawTokens:
    """Join the pairs, and drop the breaks that kept words apart."""
    for _ in range(_ROUNDS):
        tokens = _join_once(tokens, pairs)
    return tokens.select(~tokens.among({BREAK})[tokens.corpus.words])


def _collocations(tokens: RawTokens, eligible: Flags, floor: int) -> list[str]:
    words, n_words = tokens.corpus.words, len(tokens.spellings)
    places, codes = _neighbours(tokens, eligible, eligible)
    codes, pair_of_place, together = np.unique(codes, return_inverse=True, return_counts=True)
    passages = np.searchsorted(tokens.corpus.passage_starts, places, side="right")
    holders = np.unique(passages * len(codes) + pair_of_place) % max(len(codes), 1)
    frequencies = np.bincount(holders, minlength=len(codes))

    first, second = np.divmod(codes, n_words)
    n_tokens = max(int(np.count_nonzero(~tokens.among({BREAK})[words])), 1)
    share, joint = tokens.occurrences() / n_tokens, together / n_tokens
    npmi = np.log(joint / (share[first] * share[second])) / -np.log(joint)
    chosen = (frequencies >= floor) & (npmi >= MIN_NPMI) & (first != second)
    return [
        f"{tokens.spellings[a]} {tokens.spellings[b]}"
        for a, b in zip(first[chosen], second[chosen], strict=True)
    ]


def _neighbours(tokens: RawTokens, may_start: Flags, may_end: Flags) -> tuple[Ints, Ints]:
    """Return where such a pair starts within a passage, and a number that stands for the pair."""
    words = tokens.corpus.words
    opens_passage = np.zeros(len(words) + 1, bool)
    opens_passage[tokens.corpus.passage_starts] = True
    places = np.flatnonzero(may_start[words[:-1]] & may_end[words[1:]] & ~opens_passage[1:-1])
    return places, words[places].astype(np.int64) * len(tokens.spellings) + words[places + 1]


def _join_once(tokens: RawTokens, pairs: Sequence[str]) -> RawTokens:
    ids = {word: index for index, word in enumerate(tokens.spellings)}
    met = sorted(
        (ids[a] * len(ids) + ids[b], a, b)
        for a, b in map(str.split, pairs)
        if a in ids and b in ids
    )
    if not met:
        return tokens
    wanted, firsts, seconds = zip(*met, strict=True)
    places, codes = _neighbours(tokens, tokens.among(set(firsts)), tokens.among(set(seconds)))
    found = np.isin(codes, wanted)
    places, codes = places[found], codes[found]

    # Where pairs overlap, read from the left: take every other one of each run.
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    taken = (places - run_starts) % 2 == 0
    places, codes = places[taken], codes[taken]

    words = tokens.corpus.words.copy()
    words[places] = len(ids) + np.searchsorted(wanted, codes)
    spans = None if tokens.spans is None else tokens.spans.copy()
    if spans is not None:
        spans[places, 1] = spans[places + 1, 1]
    kept = np.ones(len(words), bool)
    kept[places + 1] = False
    spellings = [*tokens.spellings, *(f"{a}_{b}" for _, a, b in met)]
    return RawTokens(replace(tokens.corpus, words=words), spellings, spans).select(kept)
