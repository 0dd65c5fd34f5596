"""Which components a chart shows, and the words that say so."""

from collections.abc import Iterable, Sequence

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.report.content import Content
from stickbreak.report.slides.lettering import plain
from stickbreak.report.views import Views
from stickbreak.wording import APART, counted, plural

_TOLD_APART = 24  # Names that agree so far may look the same when cut.


class Shortlist:
    def __init__(self, content: Content, ids: Sequence[int] | None, n: int | None) -> None:
        self.views, self.kind, self.kinds = Views(content), content.kind, plural(content.kind)
        self.row_name = "row" if content.is_of_columns else "document"
        self._table = content.components.set_index("id", drop=False).rename_axis(None)
        self._ids, self._n = None if ids is None else list(dict.fromkeys(ids)), n
        if self._ids == [] or (n is not None and n < 1):
            raise InputError(f"A chart needs at least one {self.kind}; choose one or more.")
        for id in self._ids or ():
            if id not in self.views.by_id:
                raise InputError(f"There is no {self.kind} {id}; choose ids that the report lists.")

    def take(
        self, default: int, most: int, ranked: Iterable[int] | None = None, which: str = "largest"
    ) -> tuple[pd.DataFrame, str]:
        """Return the components to show, each with a `label`, and a line on which they are.

        `ranked` holds all that the chart can draw, in order of preference; by default, of size.
        """
        every = self.by_size(self._table)
        ranked = every if ranked is None else list(dict.fromkeys(ranked))
        subjects = {each.id for each in self.views.subjects}
        pool = self._ids or [id for id in ranked if id in subjects] or ranked
        ids = pool[: self._n or (None if self._ids else default)]
        if absent := set(ids) - set(ranked):
            raise InputError(
                f"The report has nothing on {self.kind} {min(absent)} for this chart; "
                "choose a larger one."
            )
        if len(ids) > most:
            raise InputError(f"This chart has room for {counted(most, self.kind)}; choose fewer.")
        shown = self._table.loc[ids]
        names = pd.Series([plain(name) for name in shown["name"]], ids, object)
        alike = names.str[:_TOLD_APART].duplicated(keep=False) | (names == "")
        shown = shown.assign(label=names.mask(alike, [f"#{id} {names[id]}" for id in ids]))
        total = counted(len(every), self.kind)
        if len(ids) == len(every):
            return shown, total
        if self._ids:
            return shown, f"{len(ids)} of {total}"
        if len(ids) == len(pool):
            which = ""
        aside = self._aside() if set(ids) <= subjects else ""
        return shown, plain(f"{len(ids)} {which} of {total}{aside}")

    def by_size(self, table: pd.DataFrame) -> list[int]:
        """The ids in a table, the largest component's first."""
        held = set(table["id"])
        return [each.id for each in self.views.components if each.id in held]

    def _aside(self) -> str:
        left_out = self._table.drop([each.id for each in self.views.subjects])
        major = left_out[left_out["major"]]
        reasons = [column for column in APART if column in major and major[column].any()]
        reasons += ["minor"] * (len(major) < len(left_out))
        return f", {' or '.join(reasons)} ones aside" if reasons else ""


def strongest(table: pd.DataFrame, difference: str) -> list[int]:
    """Ids with a clear difference, the greatest first; then those that come nearest to one."""
    clear = table[table["differs"]].sort_values(difference, key=abs, ascending=False, kind="stable")
    return [*clear["id"], *table.sort_values("p_value", kind="stable")["id"]]


def needed(table: pd.DataFrame | None, what: str, option: str) -> pd.DataFrame:
    if table is None or table.empty:
        raise InputError(f"The report has no {what}; give {option} to `stickbreak report` first.")
    return table
