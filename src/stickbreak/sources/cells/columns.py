"""Choose the text and id columns: by the name given, or else by what they hold."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import regex

from stickbreak.errors import InputError
from stickbreak.sources.cells.long_cells import LongCell

NEAR_TIE = 0.9

_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "?", "."])
_SPREADSHEET_ERROR = regex.compile(r"#[A-Z/0]+[!?]")
_SAMPLE_ROWS = 2000
_SAMPLE_CHARACTERS = 20_000
_PHRASE_WORDS = 3  # A token such as "new york city" seldom has more.
_NAMES_LISTED = 30
_FEW_LABELS, _LABEL_WORDS, _LABEL_USES = 50, 3, 5  # At most, and on average.
_LETTER = regex.compile(r"\p{L}")
_FLOAT = regex.compile(
    r"(?i)\s*[-+]?([\d.,]+e[-+]?\d+|inf(inity)?)\s*|\[[-+\d.,e\s]*\]?"
)  # or vector
_FIGURE = re.compile(r"(?i)\W*+\d(?:[\W\d]|(?<=\d)[etz]|(?<=[\d ])[ap]m)*+")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_NAME_START = regex.compile(r"(?<!\S)[^\s\p{Ll}\p{Lo}]")
_UNSPACED_PAIR = regex.compile(r"[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]{2}")
_OWN_ID = regex.compile(r"(?i)_?id|uuid|guid|identifier|doc(ument)?[ _.-]?id")
_ANY_ID = regex.compile(r".+[ _.-](?i:id)|.*\p{Ll}I[dD]")  # ticket_id or TicketID, but not paid


def find_column(names: Iterable[str], wanted: str) -> str:
    """Return the name that matches in any letter case and with stray spaces."""
    names = list(names)
    found = match_column(names, wanted)
    if found is None:
        raise InputError(f"There is no column called {wanted!r}; choose one of {listed(names)}.")
    return found


def find_columns(names: list[str], wanted: str | Sequence[str]) -> list[str]:
    wanted = split_names(names, wanted) if isinstance(wanted, str) else wanted
    found = [find_column(names, str(name)) for name in wanted]
    if repeated := [name for name, uses in Counter(found).items() if uses > 1]:
        raise InputError(f"The column {repeated[0]!r} is named twice; name each column once.")
    return found


def match_column(names: Iterable[str], wanted: str | None) -> str | None:
    """Like `find_column`, but return None when nothing matches. An exact match comes first."""
    if wanted is None:
        return None
    matches = [name for name in names if folded(name) == folded(wanted)]
    return wanted if wanted in matches else next(iter(matches), None)


def split_names(names: Iterable[str], wanted: str) -> list[str]:
    """Split "title,body" into names, leaving whole any column whose own name has commas."""
    known, parts, found = {folded(name) for name in names}, wanted.split(","), []
    while parts:
        runs = range(len(parts), 0, -1)
        n = next((n for n in runs if folded(",".join(parts[:n])) in known), 1)
        found.append(",".join(parts[:n]))
        del parts[:n]
    return found


def by_name(wanted: str | Sequence[str], questions: Mapping[str, str]) -> str | list[str]:
    """Replace each question's wording by the name of its column. `questions` are by name."""
    parts = (
        split_names([*questions, *questions.values()], wanted)
        if isinstance(wanted, str)
        else wanted
    )
    names = []
    for part in map(str, parts):
        asking = [name for name in questions if folded(questions[name]) == folded(part)]
        asking = [] if match_column(questions, part) else asking
        if len(asking) > 1:
            raise InputError(f"The columns {listed(asking)} all ask {part!r}; name one of them.")
        names += asking or [part]
    return ",".join(names) if isinstance(wanted, str) else names


def guess_text_column(frame: pd.DataFrame, tokenised: bool = False) -> str:
    """Return the column with the most words, unless another has nearly as many."""
    names = list(frame.columns)
    if len(names) == 1 and (folded(names[0]) == "text" or not _count_figures(frame[names[0]])):
        return names[0]
    count = _count_tokens if tokenised else count_words
    words = {name: count(frame[name]) for name in names}
    most = max(words.values())
    if most == 0:
        raise InputError(
            f"None of the columns {listed(names)} holds any words but a few labels; name the text "
            "with --text, or find the table's groups with `stickbreak cluster`."
        )
    best = [name for name in names if words[name] >= NEAR_TIE * most]
    if len(best) > 1:
        raise InputError(
            f"The columns {listed(best)} hold about as many words; choose one with --text."
        )
    return best[0]


def guess_id_column(frame: pd.DataFrame) -> str | None:
    """Return a column that is named like an id and tells every row apart, if there is one."""
    names = [name for name in frame.columns if _OWN_ID.fullmatch(name)]
    # Further right, a name such as customer_id is likely to identify something else.
    names += [name for name in frame.columns[:1] if _ANY_ID.fullmatch(name)]
    for name in names:
        ids = {cell.strip() for cell in as_strings(frame[name])}
        if len(ids - {""}) == len(frame):
            return name
    return None


def is_named_like_an_id(name: str) -> bool:
    return bool(_OWN_ID.fullmatch(name) or _ANY_ID.fullmatch(name))


def count_filled(column: "pd.Series[Any]") -> int:
    """Count the cells that are neither empty nor say that they have no value."""
    if column.dtype.kind == "f":  # Far faster, which counts with the many columns of embeddings.
        return int(np.isfinite(column.to_numpy(float, na_value=math.nan)).sum())
    if column.dtype.kind in "biuM":
        return int(column.count())
    uses = Counter(each_string(column))
    return sum(n for cell, n in uses.items() if not is_missing(cell))


def each_string(column: "pd.Series[Any]") -> Iterator[str]:
    """Yield the cells as strings, with "" for any kind of missing value."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ("" if missing else str(cell) for cell, missing in cells)


def as_strings(column: "pd.Series[Any]") -> list[str]:
    return list(each_string(column))


def has_long_cells(column: "pd.Series[Any]") -> bool:
    return column.dtype == object and LongCell in set(map(type, column.tolist()))


def with_long_cells_read(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace each `LongCell` by its text."""
    return frame.assign(
        **{name: frame[name].map(str) for name in frame.columns if has_long_cells(frame[name])}
    )


def with_cells_mended(frame: pd.DataFrame) -> pd.DataFrame:
    """Give the cells of bytes, and the strings that no file could hold, as text."""
    for name in frame.columns[[dtype.kind in "OS" for dtype in frame.dtypes]]:
        cells = frame[name].tolist()
        if any(mended(cell) is not cell for cell in cells):
            frame = frame.assign(**{name: pd.Series(map(mended, cells), dtype=object)})
    return frame


def mended(cell: Any) -> Any:
    """Decode bytes, and replace half an emoji, as left by cutting a text short."""
    if isinstance(cell, str):
        is_sound = cell.isascii() or not _LONE_SURROGATE.search(cell)
        return cell if is_sound else _LONE_SURROGATE.sub("\ufffd", cell)
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell


def is_token_list(cell: Any) -> bool:
    is_list = isinstance(cell, list | tuple | np.ndarray)
    return is_list and len(cell) > 0 and all(isinstance(token, str) for token in cell)


def holds_tokens(cells: Iterable[Any]) -> bool:
    """Whether some are lists of words, and not of sentences."""
    lists = list(islice(filter(is_token_list, cells), _SAMPLE_ROWS))
    lengths = [len(token.split()) for cell in lists for token in cell[:100]]
    return bool(lengths) and sum(n > _PHRASE_WORDS for n in lengths) <= 0.01 * len(lengths)


def as_token(entry: str) -> str:
    """With _ for any space inside it."""
    return "_".join(entry.split())


def is_missing(cell: str) -> bool:
    """Whether a cell that should hold a number or a date says that there is none."""
    return cell.strip().lower() in _MISSING or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, or a date in figures."""
    return bool(_FIGURE.fullmatch(cell))


def count_words(column: "pd.Series[Any]", name_weight: float = 1) -> float:
    """Estimate the words in a column from evenly spaced cells.

    Numbers, dates and a few short labels have none. A word that starts with a capital or a figure
    counts as `name_weight`.
    """
    cells = [cell for cell in column.tolist() if isinstance(cell, str | LongCell) and cell]
    if not cells and column.dtype.kind == "O":  # Lists count half, so their own text beats them.
        return sum(map(len, filter(is_token_list, column.tolist()))) / 2
    sample = [str(cell)[:_SAMPLE_CHARACTERS] for cell in cells[:: len(cells) // _SAMPLE_ROWS + 1]]
    filled = [cell for cell in sample if not is_missing(cell)]
    worded = [cell for cell in filled if _LETTER.search(cell) and not _FLOAT.fullmatch(cell)]
    # Chinese, Japanese and Thai have no spaces to count, and about two characters a word.
    words = sum(
        len(cell.split()) + (0 if cell.isascii() else len(_UNSPACED_PAIR.findall(cell)))
        for cell in worded
    )
    if words <= _LABEL_WORDS * len(worded):
        n_labels = len(set(map(folded, worded)))
        if n_labels <= min(_FEW_LABELS, len(worded) / _LABEL_USES) or len(worded) < len(filled) / 2:
            return 0
    n_names = 0 if name_weight == 1 else sum(len(_NAME_START.findall(cell)) for cell in worded)
    return (words - (1 - name_weight) * n_names) * len(cells) / len(sample)


def _count_tokens(column: "pd.Series[Any]") -> float:
    """Beyond the one that any cell has."""
    cells = each_string(column.iloc[:: len(column) // _SAMPLE_ROWS + 1])
    return sum(len(cell[:_SAMPLE_CHARACTERS].split()[1:]) for cell in cells)


def _count_figures(column: "pd.Series[Any]") -> int:
    return sum(any(map(str.isdigit, cell)) for cell in each_string(column.head(_SAMPLE_ROWS)))


def folded(name: str) -> str:
    return " ".join(str(name).split()).casefold()


def listed(names: list[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_NAMES_LISTED])
    hidden = len(names) - _NAMES_LISTED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown
