"""The kernels that a mixture will come to, for other processes to compile on a first run."""

import numpy as np

from stickbreak.kernels.compiler import compile_ahead
from stickbreak.kernels.mixtures import partition_moves, partition_search, scores
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.mixtures.multinomial import Multinomial

_INTS, _COUNTS, _FLOATS = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0)


def expect_moves(family: Family, moves: tuple[str, ...]) -> None:
    state = family, partition_moves.Partition(_COUNTS, _FLOATS, _FLOATS > 0, 0, 0), 0.0
    asked = {
        "gibbs": (partition_moves.gibbs_sweep, *state, 0, False, 0),
        "split_merge": (partition_moves.split_merge, *state, 0, 0),
    }
    compile_ahead(
        *(asked[move] for move in asked if move in moves),
        (partition_search.split_greedily, *state, _INTS, _INTS, _INTS, 0),
        (partition_search.merge_greedily, *state, _INTS, _INTS, _INTS, 0),
        (scores.score_left_out, *state),
    )


def expect_word_mixture() -> None:
    """Its family is known before its fit, and even before the test for structure."""
    documents = _INTS, np.zeros(0, np.uint32), _FLOATS
    fitted = Multinomial.over(*documents, np.zeros((0, 0), np.float32), _FLOATS)
    compile_ahead((scores.score_items, fitted, _FLOATS, 0.0, _FLOATS[None], _FLOATS))
    expect_moves(Multinomial.over(*documents, _COUNTS[None], _COUNTS), ("gibbs", "split_merge"))
