"""Word counts that arrive as a matrix, or as a table with a column for each word."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from stickbreak.arrays import Floats
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.memory import require_memory
from stickbreak.sources.cells.columns import (
    as_token,
    count_words,
    folded,
    is_figure,
    is_missing,
    is_named_like_an_id,
    listed,
    match_column,
)
from stickbreak.sources.cells.numerals import Numerals
from stickbreak.sources.table import Table
from stickbreak.validation import within_token_limit

_BYTES_A_TOKEN, _BYTES_A_DOCUMENT = 12, 500  # at the peak of preparation
# The columns that outweigh each word of a row's text, so that a text beside tallies is a text.
_COUNTS_A_WORD, _FLAGS_A_WORD = 10, 100
_DENSE, _USUAL_COUNT, _YEARS = 0.7, 10, (1000, 2100)

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’ _.-]*")
_ROW_NAMES = regex.compile(r"column_1|Unnamed: 0")


class SignsOfCounts(NamedTuple):
    """What it takes for a table to be one of words. By default, only that it has a count."""

    least_words: int = 0
    least_worded: float = 0  # The share of its names that are words, unlike Q5_1 or pixel_27.
    least_zeros: float = 0
    words_a_measure: int = 0  # For each column of other numbers, such as an age or a price.


PLAUSIBLE = SignsOfCounts(4, 0.8, 0.3, 10)


def bags_of_entries(
    entries: Floats,
    n_documents: int,
    words: Sequence[str],
    place: Callable[[int], str] | None = None,
) -> BagsOfWords:
    """Check rows of (document, word, count), numbered from 0, and gather them by document."""
    faults = [
        (len(words), f"a word that is not among the {len(words):,} listed; check --vocabulary"),
        (np.inf, "a count that is negative or not whole; give raw counts, not weights"),
    ]
    for values, (limit, fault) in zip(entries.T[1:], faults, strict=True):
        valid = (values >= 0) & (values < limit) & (values == np.floor(values))
        if not valid.all():
            entry = int(valid.argmin())
            where = place(entry) if place else f"Document {entries[entry, 0] + 1:.0f}"
            raise InputError(f"{where} has {fault}.")
    n_tokens = float(np.minimum(entries[:, 2], 1e18).sum())
    require_memory(
        _BYTES_A_TOKEN * n_tokens + _BYTES_A_DOCUMENT * n_documents, "Reading the counts"
    )
    within_token_limit(n_tokens)

    documents, ids, counts = entries[np.argsort(entries[:, 0], kind="stable")].astype(np.int64).T
    starts = np.searchsorted(documents, np.arange(n_documents + 1))
    return BagsOfWords(sparse.csr_array((counts, ids, starts), (n_documents, len(words))), words)


def entries_of(matrix: Any) -> Floats:
    cells = sparse.coo_array(matrix)
    return np.column_stack([cells.row, cells.col, cells.data.astype(np.float64)])


def bags_of_matrix(matrix: Any, words: Sequence[str] | None) -> BagsOfWords:
    words = _required(words)
    if matrix.ndim != 2 or matrix.shape[1] != len(words):
        raise InputError(
            f"The matrix has the shape {matrix.shape} and the vocabulary has {len(words):,} words; "
            "give a row for each document and a column for each word."
        )
    return bags_of_entries(entries_of(matrix), matrix.shape[0], words)


def bags_of_pairs(documents: Sequence[Any], words: Sequence[str] | None) -> BagsOfWords:
    """Each document is a list of (word's number, count), as gensim has it."""
    try:
        triples = [(row, word, n) for row, pairs in enumerate(documents) for word, n in pairs]
        entries = np.array(triples, np.float64)
    except (ValueError, TypeError):
        raise InputError(
            "These documents are lists of lists; give each as a string, a list of words, or "
            "pairs of a word's number and its count."
        ) from None
    return bags_of_entries(entries, len(documents), _required(words))


def _required(words: Sequence[str] | None) -> Sequence[str]:
    if words is None:
        raise InputError("These counts give each word as a number; give the words as `vocabulary`.")
    return words


def with_counts_as_bags(
    table: Table, apart: Iterable[str | None], signs: SignsOfCounts = PLAUSIBLE
) -> Table:
    """Take the columns of counts for a bag of words, if they are what the table mainly holds."""
    frame = table.frame
    spared = {match_column(frame.columns, name) for name in apart}
    names = [name for name in frame.columns if name not in spared and _may_be_word(frame, name)]
    n_worded = sum(bool(_WORD.fullmatch(name)) for name in names)
    is_worded = n_worded >= max(signs.least_words, signs.least_worded * len(names))
    if table.fixed or frame.empty or not is_worded:
        return table
    numbers = {name: cells for name in names if (cells := _numbers(frame[name])) is not None}
    found = {name: cells for name, cells in numbers.items() if _are_whole(cells[:, 1])}
    if signs.words_a_measure:
        found = _without_measures(found, len(frame))
    n_zeros = sum(len(frame) - len(counts) for counts in found.values())
    least = max(signs.least_words, signs.words_a_measure * (len(numbers) - len(found)), 1)
    if len(found) < least or n_zeros < signs.least_zeros * len(frame) * len(found):
        return table
    entries = np.concatenate(
        [np.insert(c, 1, word, axis=1) for word, c in enumerate(found.values())]
    )
    are_flags = entries[:, 2].max(initial=0) <= 1
    others, weight = frame.drop(columns=list(found)), _FLAGS_A_WORD if are_flags else _COUNTS_A_WORD
    for name in others.columns:
        n_words = 0 if name in spared else count_words(others[name]) / len(frame)
        if len(found) < weight * n_words or (n_words and folded(name) == "text"):
            return table

    bags = bags_of_entries(entries, len(frame), list(map(as_token, found)))
    note = f"Words: {len(found):,} columns of counts."
    if unused := [name for name in names if name not in found]:
        note += f" Not counts: {listed(unused)}."
    return replace(table, frame=others, bags=bags, notes=(*table.notes, note))


def _may_be_word(frame: pd.DataFrame, name: str) -> bool:
    if is_named_like_an_id(name):  # "id" is also a word, which most rows lack.
        return bool(frame[name].astype(str).isin(["0", "0.0"]).mean() > 0.5)
    return not _ROW_NAMES.fullmatch(name)


def _numbers(column: "pd.Series[Any]") -> Floats | None:
    """Return rows of (row, number) for the cells that are not 0. None for words, ids or years."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=0)
    elif any(is_figure(cell) or is_missing(cell) for cell in map(str, column.iloc[:3])):
        codes, distinct = pd.factorize(column.astype(str).fillna(""))
        numbers = Numerals.of(pd.Series(distinct)).values(None, ["."])
        values = np.where(list(map(is_missing, distinct)), 0, numbers)[codes]
    else:
        return None
    if not np.isfinite(values).all():
        return None
    is_row_number = len(values) > 5 and (np.diff(values) == 1).all()
    if is_row_number or _YEARS[0] <= values.min() <= values.max() <= _YEARS[1]:
        return None
    return np.column_stack([rows := np.flatnonzero(values), values[rows]])


def _are_whole(values: Floats) -> bool:
    return bool(((values >= 0) & (values == np.floor(values))).all())


def _without_measures(counts: dict[str, Floats], n_rows: int) -> dict[str, Floats]:
    """An age or an income is seldom 0, and unlike "the" it outweighs all the sparse columns."""
    totals = {name: cells[:, 1].sum() for name, cells in counts.items()}
    dense = {name for name, cells in counts.items() if len(cells) > _DENSE * n_rows}
    most = max(sum(totals[name] for name in counts.keys() - dense), _USUAL_COUNT * n_rows)
    return {name: counts[name] for name in counts if name not in dense or totals[name] <= most}
