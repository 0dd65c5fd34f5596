"""What every reader returns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Table:
    """Rows under distinct names, before any column is chosen as the text or the id."""

    frame: pd.DataFrame  # with a RangeIndex
    encoding: str | None = None
    decimal: str | None = None  # the decimal mark that the format suggests

    @classmethod
    def of_strings(
        cls,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        encoding: str | None,
        decimal: str | None = ".",
    ) -> "Table":
        return cls(
            pd.DataFrame(rows, columns=distinct_names(header), dtype=object), encoding, decimal
        )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Table":
        """Wrap a user's DataFrame without changing it. A named index becomes a column."""
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        if levels:
            frame = frame.reset_index(levels)
        names = distinct_names(str(name) for name in frame.columns)
        return cls(frame.reset_index(drop=True).set_axis(names, axis="columns"))


def distinct_names(header: Iterable[str]) -> list[str]:
    """Trim the names, call a blank one after its place, and number the repeats."""
    names = [name.strip() or f"column_{place}" for place, name in enumerate(header, 1)]
    taken = set(names)
    uses: Counter[str] = Counter()
    for place, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            names[place] = f"{name}_{uses[name]}"
            taken.add(names[place])
    return names
