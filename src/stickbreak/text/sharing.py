"""Sharing texts out among helpers."""

import math
from collections.abc import Iterator

from stickbreak.parallel.processes import useful_helpers
from stickbreak.text_store import TEXT_OVERHEAD, Texts, runs_of

_LONGEST_RUN, _PROBED = 20_000_000, 2000  # Characters; texts.


def shared_out(texts: Texts, effort: int = 1) -> Iterator[list[str]] | None:
    """Cut texts into runs for the helpers, unless that would take longer than it saves.

    The runs are long, since each has to learn the common words afresh. `effort` a character is 1
    for finding the words.
    """
    probed = range(0, len(texts), len(texts) // _PROBED + 1)
    mean = TEXT_OVERHEAD + sum(len(texts[row]) for row in probed) // max(len(probed), 1)
    size = len(texts) * mean
    if len(texts) < 2 or not (n_helpers := useful_helpers(effort * size)):
        return None
    return runs_of(texts, size / (n_helpers * math.ceil(size / n_helpers / _LONGEST_RUN)))
