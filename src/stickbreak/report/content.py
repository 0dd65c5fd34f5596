"""All that a report is drawn from, as it is kept in report.json."""

import json
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Array
from stickbreak.report import schema
from stickbreak.wording import TOPIC_STEP

FORMAT = 1

_SEVERAL = "by", "between", "adjust"  # Each is one name, or a tuple of them.


@dataclass(frozen=True, eq=False)
class Content:
    """Plain tables and values. A part that is None is left off the page.

    Tables are checked on the way in, with ValueError, and lose any columns not listed here. An
    `id` is a component's.

    Attributes
    ----------
    kind : "topic", "cluster", "class" or "area"
    title : str
    components : id, name, share, major; optionally words, stability, coherence, general, narrow,
        documents, rows, area
    areas : id, name, share
        The only table whose ids are not those of components.
    summary : dict
        As in summary.json. Only `model` is required; the page says nothing of what is absent.
    command : str
        The command that reproduces the fit.
    words, search, related, map
        From `word_table`, `search_table`, `related_table` and `map_table`.
    unsearched : word
        Those that are too common to say anything of a component, which a search passes over.
    documents : "sample", "all" or "none"
        Which the user asked the page to hold. With "none" it quotes nothing.
    quotations : id, source, share, text, marks
        `source` is the document's id, and `marks` lists (start, end) in characters of `text`.
    time, by, unit, outcome, adjust : str
        The names of the user's columns. Without `unit`, rows are the independent units. `by` and
        `adjust` may be tuples, and with several of `by`, `groups` has a column `by`.
    between : str
        The only two groups that were compared, as the user gave them.
    outcome_label : str
        Of an outcome with two values, the one that counts as 1.
    day_first : bool
        How the dates in `time` were read, if the user had to say.
    trends, shifts, groups, effects
        From the functions of those names in `stickbreak.evaluation`.
    profiles : id, column, centre, spread
        Each numeric cluster's mean and standard deviation, in the user's units.
    portraits : id, column, typical, overall, strength
        In their place, what a cluster's rows hold and what all rows do, in words, and how far
        that sets it apart, from 0 to 1. A number may have `middle, low, high`, and a category
        `levels` with their `parts`.
    column_roles : column, role, modelled, separation, note
        How each column of a table was used.
    points : id, x, y
        A sample of the rows, in two dimensions.
    ellipses : id, x, y, xx, xy, yy
        Each cluster's mean and covariance in those dimensions.
    axes : (str, str)
        The names of those dimensions.
    accuracy : float
        A classifier's, by cross-validation.
    confusion : actual, predicted, rows
        Cross-validated counts, by the labels' text.
    class_topics : id, share, words
        The topics within each class, with their shares of it.
    changes : change, id, share_before, share; and perhaps batch_share
        What the latest update did; `change` is "new", "grew" or "changed".
    """

    kind: Literal["topic", "cluster", "class", "area"]
    title: str
    components: pd.DataFrame
    summary: dict[str, Any]
    command: str | None = None
    words: pd.DataFrame | None = None
    search: pd.DataFrame | None = None
    related: pd.DataFrame | None = None
    map: pd.DataFrame | None = None
    quotations: pd.DataFrame | None = None
    time: str | None = None
    by: str | tuple[str, ...] | None = None
    unit: str | None = None
    day_first: bool | None = None
    trends: pd.DataFrame | None = None
    shifts: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    profiles: pd.DataFrame | None = None
    portraits: pd.DataFrame | None = None
    column_roles: pd.DataFrame | None = None
    points: pd.DataFrame | None = None
    ellipses: pd.DataFrame | None = None
    axes: tuple[str, str] | None = None
    accuracy: float | None = None
    confusion: pd.DataFrame | None = None
    class_topics: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    areas: pd.DataFrame | None = None
    between: str | tuple[str, ...] | None = None
    outcome: str | None = None
    outcome_label: str | None = None
    adjust: str | tuple[str, ...] | None = None
    effects: pd.DataFrame | None = None
    unsearched: pd.DataFrame | None = None
    documents: str | None = None

    def __post_init__(self) -> None:
        for name in schema.TABLES:
            if (table := getattr(self, name)) is not None:
                object.__setattr__(self, name, schema.conform(name, table))
        for name in ("axes", *_SEVERAL):
            if isinstance(getattr(self, name), list):
                object.__setattr__(self, name, tuple(getattr(self, name)))
        for fault, sound in self._conditions().items():
            if not sound:
                raise ValueError(f"the report's {fault}")
        known = self.ids
        for name in schema.TABLES:
            table = None if name == "areas" else getattr(self, name)
            if table is not None and any(
                not known.issuperset(table[key].tolist()) for key in ("id", "other") if key in table
            ):
                raise ValueError(f"the report's {name} name an unknown {self.kind}")

    def _conditions(self) -> dict[str, bool]:
        texts = [self.command, self.time, self.unit, self.outcome, self.outcome_label]
        texts += [text for name in _SEVERAL for text in self.each(name)]
        return {
            "kind is unknown": self.kind in ("topic", "cluster", "class", "area"),
            "choice of documents is unknown": self.documents in (None, "sample", "all", "none"),
            "title is not text": isinstance(self.title, str),
            "command or column name is not text": all(isinstance(t, str | None) for t in texts),
            "components are missing or repeat an id": self.components is not None
            and len(self.components) > 0
            and self.components["id"].is_unique,
            "summary is malformed": schema.is_summary(self.summary),
            "trends lack their column's name": self.trends is None or self.time is not None,
            "groups lack their column's name": self.groups is None or self.by is not None,
            "effects lack their column's name": self.effects is None or self.outcome is not None,
            "axes are not two names": self.axes is None
            or (isinstance(self.axes, tuple) and list(map(type, self.axes)) == [str, str]),
            "points, ellipses and axes must come together": (self.points is None)
            == (self.ellipses is None)
            == (self.axes is None),
            "accuracy is not a share": self.accuracy is None
            or (isinstance(self.accuracy, int | float) and 0 <= self.accuracy <= 1),
        }

    def each(self, name: str) -> tuple[str, ...]:
        """The names in `by`, `between` or `adjust`."""
        value = getattr(self, name)
        return value if isinstance(value, tuple) else () if value is None else (value,)

    @property
    def is_mixed(self) -> bool:
        """Whether a row holds several of the components."""
        return self.kind == "topic" or (
            self.kind == "area" and self.summary["model"] in ("HDP", "LDA")
        )

    @property
    def shown_effects(self) -> pd.DataFrame | None:
        if self.effects is None or not self.is_mixed:
            return self.effects
        return self.effects.assign(**dict(self.effects[["effect", "low", "high"]] * TOPIC_STEP))

    @property
    def is_of_columns(self) -> bool:
        return self.profiles is not None or self.portraits is not None

    @property
    def ids(self) -> set[int]:
        """The first release listed components of one name as the `members` of a single row."""
        rows: list[Any] = list(self.components.itertuples())
        return {id for row in rows for id in (row.id, *getattr(row, "members", ()))}

    def to_json(self) -> dict[str, Any]:
        """Return plain data for `json.dumps`: tables by column, and None for a missing number."""
        data: dict[str, Any] = {"format": FORMAT}
        for name, value in vars(self).items():
            if isinstance(value, pd.DataFrame):
                value = {name: _listed(column.to_numpy()) for name, column in value.items()}
            if value is not None:
                data[name] = value
        data["summary"] = json.loads(json.dumps(self.summary), parse_constant=lambda _: None)
        return data

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Rebuild what `to_json` returned, or raise ValueError."""
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError(f"the report is not of format {FORMAT}")
        parts: dict[str, Any] = {field.name: data.get(field.name) for field in fields(cls)}
        for name in schema.TABLES:
            if parts[name] is not None:
                parts[name] = schema.read(name, parts[name])
        return cls(**parts)


def _listed(values: Array) -> list[Any]:
    return list(np.where(pd.isna(values), np.array(None), values).tolist())
