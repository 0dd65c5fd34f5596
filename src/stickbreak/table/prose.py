"""Whether a table is a collection of texts, or its words are only some of its columns."""

import pandas as pd

from stickbreak.sources.cells.columns import count_words, folded, with_long_cells_read
from stickbreak.table.columns import Column, Role
from stickbreak.table.roles import Choices, read_columns

_NAME_WEIGHT = 1 / 3  # Of a word that starts with a capital or a figure, as those of addresses do.
_PROSE = 4  # Words a row.
_FEW_LABELS, _LABEL_WORDS, _LABEL_USES = 30, 12, 5  # At most; at most; at least.
_SAMPLED_ROWS = 500


def is_mainly_text(frame: pd.DataFrame) -> bool:
    """It is if a column holds prose, or more words a row than there are other columns to model."""
    sample = with_long_cells_read(frame.iloc[:: len(frame) // _SAMPLED_ROWS + 1])
    words = {name: count_words(frame[name], _NAME_WEIGHT) / len(frame) for name in frame.columns}
    if any(n > _LABEL_WORDS or (n and folded(name) == "text") for name, n in words.items()):
        return True
    columns = [column for column, _ in read_columns(sample, Choices(decimal="point"))]
    if len(columns) <= 1:  # Even a few labels are then the text.
        return any(c.levels or (not c.is_used and c.role is not Role.DATE) for c in columns)
    wordy = [c for c in columns if not _is_measured(c, len(sample))]
    return any(
        words[column.name] >= _PROSE
        or words[column.name] > sum(other.is_used for other in columns if other is not column)
        for column in wordy
    )


def _is_measured(column: Column, n_rows: int) -> bool:
    """Whether it holds dates, numbers, or a few labels that recur, however many words they have."""
    is_few = len(column.levels) - 1 <= min(_FEW_LABELS, n_rows / _LABEL_USES)
    return column.role is Role.DATE or (column.is_used and is_few)
