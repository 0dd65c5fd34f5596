"""Choose the vocabulary: leave out function words, and words in too few or too many documents."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from stickbreak.arrays import Ints
from stickbreak.errors import InputError
from stickbreak.text.tokens import RawTokens

# With less than this, how many documents hold a word says little about it.
_MIN_DOCUMENTS = 20
_MIN_TOKENS = 1000

# A default is loosened if it would remove more than this share of the tokens.
_MAX_RARE_LOSS = 0.5
_MAX_COMMON_LOSS = 0.1


@dataclass(frozen=True)
class Removed:
    """What preparation left out. Each `_words` counts distinct words; each `_tokens`, uses."""

    tokens_read: int
    function_tokens: int  # with the user's stop words
    function_words: int
    rare_tokens: int
    rare_words: int
    common_tokens: int
    common_words: int
    too_common: list[str]
    min_count: int
    max_share: float


def prune(
    tokens: RawTokens,
    unwanted: Collection[str],
    protected: Collection[str],
    min_count: int | None,
    max_share: float | None,
) -> tuple[tuple[str, ...], Removed]:
    """Return the sorted vocabulary, and an account of the rest. Passages count as documents."""
    n_documents = int(np.count_nonzero(tokens.corpus.passage_lengths))
    if n_documents == 0:
        raise InputError(
            "The texts hold no words (they are empty, or only numbers and symbols); "
            "choose a column of text with --text."
        )
    content = ~tokens.among(unwanted)
    if not content.any():
        raise InputError(
            "The texts hold only function words, such as 'the' and 'of', or stop words; "
            "choose another column with --text, or keep them with --language none."
        )

    uses, frequencies = tokens.occurrences(), tokens.document_frequencies()
    if min_count is None:
        min_count = _default_min_count(uses[content], frequencies[content], n_documents)
    removable = ~tokens.among(protected)
    rare = content & removable & (frequencies < min_count)
    frequent = content & ~rare
    if not frequent.any():
        raise InputError(
            f"No word is in {min_count:,} or more of the {n_documents:,} documents; "
            f"lower --min-count to {frequencies[content].max()} or less."
        )

    if max_share is None:
        max_share = _default_max_share(uses[frequent], frequencies[frequent], n_documents)
    common = frequent & removable & (frequencies / n_documents > max_share)
    kept = frequent & ~common
    if not kept.any():
        raise InputError(
            f"Every word that is not rare is in over {max_share:g} of the documents; "
            "raise --max-share or lower --min-count."
        )

    return tokens.spelled(kept), Removed(
        tokens_read=int(uses.sum()),
        function_tokens=int(uses[~content].sum()),
        function_words=int((~content).sum()),
        rare_tokens=int(uses[rare].sum()),
        rare_words=int(rare.sum()),
        common_tokens=int(uses[common].sum()),
        common_words=int(common.sum()),
        too_common=list(tokens.spelled(common)),
        min_count=int(min_count),
        max_share=float(max_share),
    )


def _default_min_count(uses: Ints, frequencies: Ints, n_documents: int) -> int:
    """Grow with the tokens, not the documents, so that short titles keep their rare words."""
    n_tokens = int(uses.sum())
    if n_documents < _MIN_DOCUMENTS or n_tokens < _MIN_TOKENS:
        return 1
    # 2 up to 400,000 tokens, 4 at a million, 40 at a hundred million.
    floor = min(max(2, round(math.sqrt(n_tokens) / 250)), n_documents // 10)
    while uses[frequencies < floor].sum() > _MAX_RARE_LOSS * n_tokens:
        floor -= 1
    return floor


def _default_max_share(uses: Ints, frequencies: Ints, n_documents: int) -> float:
    """Remove the few words that are everywhere, but not the subject of the collection."""
    if n_documents >= _MIN_DOCUMENTS:
        for share in (0.7, 0.9):
            if uses[frequencies / n_documents > share].sum() <= _MAX_COMMON_LOSS * uses.sum():
                return share
    return 1.0
