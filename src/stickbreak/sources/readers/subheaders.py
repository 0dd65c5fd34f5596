"""Rows below the column names that describe the columns: a survey's questions, types or units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stickbreak.sources.cells.columns import is_figure, is_missing

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")  # Qualtrics
_ANSWER_KINDS = ("Response", "Open-Ended Response")  # SurveyMonkey
_TYPE = re.compile(r"discrete|continuous|string|time|text|basket|[dcst]")  # Orange
_FLAGS = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\w+=\S+) ?)*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_MANY_FIGURES = 3  # Columns of them. So many are not each given a different word by a respondent.


class Subheader(NamedTuple):
    n_rows: int
    names: list[str]
    wordings: Sequence[str] = ()  # Another way to name each column, or "".
    is_sure: bool = True


def find_subheader(rows: Sequence[Sequence[str]]) -> Subheader | None:
    """`rows` are the first of a table, from its names on."""
    if len(rows) < 3 or len(rows[0]) < 2:
        return None
    names, second, third = ([str(cell).strip() for cell in row] for row in rows[:3])
    if _holds_import_ids(third):
        return Subheader(2, names, second)
    if _holds_import_ids(second):
        return Subheader(1, names)
    types = [cell for cell in second if _TYPE.fullmatch(cell)]
    flagged = [
        (kind, flags)
        for kind, flags in zip(second, third, strict=True)
        if flags and _FLAGS.fullmatch(flags)
    ]
    is_spelled_out = any(len(kind) > 1 < len(flags) and kind in types for kind, flags in flagged)
    are_all_flags = (
        flagged and all(map(_FLAGS.fullmatch, third)) and max(map(len, third + types)) > 1
    )
    if is_spelled_out or (types and are_all_flags):
        return Subheader(2, names)
    if len(types) == len(second) and {"discrete", "continuous", "string"}.intersection(types):
        recurs = any(cell in types for cell in third)  # As in a table about types.
        return None if recurs else Subheader(1, names)
    if any(map(is_figure, second)):
        return None

    columns = [
        [cell for cell in cells if not is_missing(cell)] for cells in zip(*rows[2:], strict=True)
    ]
    measured = [bool(cells) and all(map(is_figure, cells)) for cells in columns]
    kinds = [
        (cell, cells) for cell, cells in zip(second, columns, strict=True) if cell in _ANSWER_KINDS
    ]
    are_no_answers = kinds and all(cell not in cells for cell, cells in kinds)
    # Its first columns are the respondent's, and have nothing below their names.
    is_laid_out_so = not second[0] or "" in names or len(kinds) == len(second) - second.count("")
    if are_no_answers and is_laid_out_so:
        return Subheader(1, _with_choices(names, second), names)
    over_figures = [cell for cell, is_so in zip(second, measured, strict=True) if is_so]
    words = [cell for cell in over_figures if not is_missing(cell) or cell in ("-", "–")]
    if not words or (len(words) == 1 and is_missing(words[0])):
        return None
    others = (cell for cell, is_so in zip(second, measured, strict=True) if not is_so)
    if all(is_missing(cell) or _BRACKETED.fullmatch(cell) for cell in others):  # Units.
        return Subheader(
            1, _with_choices(names, second) if "" in names[1:] else names, is_sure=False
        )
    pairs = zip(second, names, measured, strict=True)
    echoes = any(_bare(cell) == _bare(name) != "" for cell, name, is_so in pairs if is_so)
    asks = any(word.endswith("?") and " " in word for word in words)
    if echoes or asks or len(set(words)) >= _MANY_FIGURES:
        return Subheader(1, names, second, is_sure=echoes)
    return None


def _holds_import_ids(row: list[str]) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in row) >= len(row)


def _with_choices(names: list[str], choices: list[str]) -> list[str]:
    """A question with several columns is named over the first, and each has its choice below."""
    joined, question = [], ""
    for name, choice, following in zip(names, choices, [*names[1:], "end"], strict=True):
        question = name or question
        is_one_of_several = choice and choice not in _ANSWER_KINDS and not (name and following)
        joined.append(f"{question} - {choice}" if is_one_of_several else name)
    return joined


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
