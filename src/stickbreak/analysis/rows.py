"""The documents table: one row for each input row, in input order."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.arrays import Ints

DECIMALS = 6

_SHARE = re.compile(r"topic_\d+")


@dataclass(frozen=True)
class Layout:
    """Which columns of the table are ours, for a model that finds this kind of thing."""

    kind: str  # "topic", "cluster" or "class"
    classes: tuple[str, ...] = ()

    @property
    def answer(self) -> str:
        return "label" if self.kind == "class" else self.kind

    def spread(self, n_components: int) -> list[str]:
        """The columns with a value for each component. Clusters are too many to have them."""
        if self.kind == "topic":
            return [f"topic_{topic}" for topic in range(n_components)]
        return [f"probability_{label}" for label in self.classes]

    def column_type(self, name: str) -> Any:
        """The type of a column when it is read back. The user's cells stay as typed."""
        return self._own_type(name) or str

    def theirs(self, table: pd.DataFrame) -> list[str]:
        return [name for name in table.columns if not self._own_type(name)]

    def ids(self, table: pd.DataFrame) -> Ints:
        """Each row's component, or -1."""
        found = table[self.answer]
        if self.classes:
            return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(found)), np.int64)
        return found.to_numpy(np.int64, na_value=-1)

    def joined(self, rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
        """Put the answers after the id, and rename the user's columns that would clash."""
        names, taken = [], set(rows.columns[1:])
        for name in rows.columns[1:]:
            if self._own_type(name) or self._own_type(name.lower()):
                while name in taken:
                    name = f"source_{name}"
                taken.add(name)
            names.append(name)
        return pd.concat(
            [rows.iloc[:, :1], answers, rows.iloc[:, 1:].set_axis(names, axis=1)], axis=1
        )

    def appended(self, earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
        """Join two tables. The earlier rows have no share of the topics that came after them."""
        ours = [name for name in later.columns if self._own_type(name)]
        none = np.where(earlier["status"] == "ok", 0, np.nan)
        padding = pd.DataFrame({name: none for name in ours if name not in earlier}, earlier.index)
        table = pd.concat([pd.concat([earlier, padding], axis=1), later], ignore_index=True)
        return table[ours + self.theirs(table)]

    def _own_type(self, name: str) -> Any:
        types: dict[str, Any] = {"id": str, "status": str, "tokens": "int64"}
        types |= dict.fromkeys(["probability", "novelty", *self.spread(0)], "float64")
        types |= {"label": "string"} if self.classes else {self.kind: "Int64", "name": "string"}
        return "float64" if self.kind == "topic" and _SHARE.fullmatch(name) else types.get(name)


def source_rows(ids: list[str], columns: pd.DataFrame) -> pd.DataFrame:
    """The ids, then the user's other columns. One of those that is called id is renamed."""
    name = "id"
    while name in columns:
        name = f"source_{name}"
    return pd.concat([pd.Series(ids, name="id"), columns.rename(columns={"id": name})], axis=1)
