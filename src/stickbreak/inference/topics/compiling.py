"""The kernels that a topic model will come to, in that order, with arguments of the right types.

On a first run, other processes compile them while this one is busy with the sweep's own.
"""

import numpy as np

from stickbreak.kernels.compiler import compile_ahead
from stickbreak.kernels.topics import drawn_topics, fold_in, tallies, topic_pairs

_INTS, _COUNTS, _FLOATS = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0)
_WORDS, _TOPICS, _SINGLES = np.zeros(0, np.uint32), np.zeros(0, np.uint16), np.zeros(0, np.float32)
_TABLE, _CELLS = _COUNTS[None], (_INTS, _COUNTS, _COUNTS)
_MOVES = tallies.Moves(_INTS[None], _WORDS, _TOPICS, _TOPICS)


def expect_sampling(is_hierarchical: bool) -> None:
    folding = _INTS, _COUNTS, _SINGLES, _SINGLES[None], _SINGLES, _FLOATS[None], _FLOATS
    terms = _INTS, _WORDS, _TOPICS, 0, _TABLE, _FLOATS, _FLOATS, 0.0, _INTS, _INTS
    search = [
        (tallies.count_tables, _INTS, _TOPICS, 0, _FLOATS, 0),
        (topic_pairs.word_overlaps, *_CELLS, 0),
        (topic_pairs.shared_word_terms, *_CELLS, _INTS, _INTS, _FLOATS),
        (topic_pairs.token_terms, *terms),
        (tallies.add_columns, _TABLE, _INTS, _INTS, _TABLE),
        (tallies.relabel, _TOPICS, _TOPICS),
        (topic_pairs.halve, _INTS, _WORDS, _TOPICS, _FLOATS[None], _FLOATS, 0.0, 0, 0),
        *_moving(),
    ]
    compile_ahead(
        (tallies.nonzero_cells, _TABLE),
        (fold_in.fold_in, *folding),
        (tallies.doc_count_histogram, _INTS, _TOPICS, _INTS, _COUNTS),
        (tallies.cell_histogram, _COUNTS, 0),
        *(search if is_hierarchical else ()),
        (tallies.add_doc_counts, _INTS, _TOPICS, _SINGLES[None]),
    )


def expect_independent_sweeps(may_draw: bool) -> None:
    drawing = drawn_topics.draw_weights, _TABLE, 0, 0, _FLOATS, _TABLE, 0
    compile_ahead(*_moving(), *[drawing] * may_draw)


def _moving() -> list[tuple[object, ...]]:
    return [
        (tallies.list_moves, _WORDS, _TOPICS, _TOPICS, _MOVES, 0, _INTS),
        (tallies.make_moves, _TABLE, _MOVES, 0, 0),
    ]
