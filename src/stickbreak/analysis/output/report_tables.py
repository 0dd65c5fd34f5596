"""From an analysis to the plain tables that a report is drawn from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak import report
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import ExplainedRows
from stickbreak.analysis.describe.quotations import wanting_quotations
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ReportOptions
from stickbreak.analysis.output import folder, spreadsheet
from stickbreak.analysis.output.commits import Writer, write_text
from stickbreak.analysis.output.comparisons import ComparedColumns
from stickbreak.analysis.output.invocation import invocation
from stickbreak.analysis.provenance import Provenance
from stickbreak.errors import InputError
from stickbreak.parallel.threads import Threads
from stickbreak.report.lineage import Arrival, arrivals, repeats_updates
from stickbreak.wording import plural

COMPARISONS = {"trends": "time", "groups": "by", "effects": "outcome"}  # And the option of each.

_REPORTED = 300  # Components that are quoted and compared, unless more are major.


class Report(NamedTuple):
    content: report.Content
    of_areas: report.Content | None  # With the areas in the place of the components.
    tables: dict[str, pd.DataFrame]  # Trends, groups and effects, as far as they were asked for.

    def writers(self, page: str) -> dict[str, Writer | None]:
        data = json.dumps(self.content.to_json(), ensure_ascii=False, separators=(",", ":"))
        return {
            folder.REPORT: partial(write_text, page),
            folder.REPORT_DATA: partial(write_text, data),
            **{f"{prefix}{stem}.csv": None for stem in COMPARISONS for prefix in ("", "area_")},
            **{f"{n}.csv": partial(spreadsheet.write_csv, t) for n, t in self.tables.items()},
        }


@dataclass(frozen=True)
class ReportState:
    """What a report needs that model.sbk must not hold. report.json is where it is kept."""

    options: ReportOptions
    quotations: pd.DataFrame | None = None
    points: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None

    @classmethod
    def open(cls, file: ModelFile, path: Path) -> Self:
        content = read_report(path, set(np.flatnonzero(file.pools.live).tolist()))
        options = options_of(content, file.provenance)
        return cls(options, content.quotations, content.points, content.changes)

    def forgetting(self, ids: list[int]) -> Self:
        """For answering all rows again: without the points, or some components' quotations."""
        quotations = self.quotations
        kept = None if quotations is None else quotations[~quotations["id"].isin(ids)]
        return replace(self, quotations=kept, points=None)

    def answering(
        self, file: ModelFile, batch: Batch, threads: Threads
    ) -> tuple[pd.DataFrame, Self]:
        """Return a batch's documents table, and this state with some of its rows to show."""
        ids = wanting_quotations(_reported(file.components())["id"].to_numpy(), self.quotations)
        quoter = file.description.quoter(batch, ids) if file.provenance.keeps_text else None

        def explained() -> Iterator[ExplainedRows]:
            for part in file.explain(batch, threads):
                if quoter:
                    quoter.consider(part.rows, part.by_passage)
                yield part

        table = file.columns.table(batch, explained(), file.novelty)
        quotations = quoter.quotations(self.quotations) if quoter else self.quotations
        points = file.data.plotted(batch, file.columns.ids(table), self.points)
        return table, replace(self, quotations=quotations, points=points)

    def report(
        self, file: ModelFile, summary: dict[str, Any], documents: pd.DataFrame | None
    ) -> Report:
        components, areas = file.components(), file.area_table
        if file.coherence:
            components["coherence"] = np.array(file.coherence)[components["id"]]
        shared: dict[str, Any] = {"summary": summary, **self.options.parsed()}
        shared["title"] = str(self.options.title or _title(file.task.kind, arrivals(summary)))
        by_id, by_area = dict[str, Any](), dict[str, Any]()
        if documents is not None:
            rows = file.columns.source_columns(documents)
            columns = ComparedColumns.of(self.options, rows, file.provenance.id_column)
            ids = np.sort(_reported(components)["id"])
            by_id = columns.compare(file.columns.row_shares(documents, ids))
            by_area = {} if areas is None else columns.compare(file.columns.area_shares(documents))
            shared["outcome_label"] = columns.outcome and columns.outcome.positive
        asked = self.options.parsed() | {"areas": file.areas.wanted if file.areas else 0}
        content = report.Content(
            file.task.kind,
            command=invocation(
                file.provenance, summary["settings"], repeats_updates(summary), asked
            ),
            areas=areas,
            **self._described(file, components) | by_id | shared,
        )
        tables = {stem: file.with_areas(t) for stem, t in _named(by_id, components).items()}
        if areas is None:
            return Report(content, None, tables)
        tables |= {f"area_{stem}": table for stem, table in _named(by_area, areas).items()}
        of_areas = report.Content("area", components=areas.assign(major=True), **by_area, **shared)
        return Report(content, of_areas, tables)

    def _described(self, file: ModelFile, components: pd.DataFrame) -> dict[str, Any]:
        parts = {"components": components, "quotations": self.quotations, "changes": self.changes}
        parts |= file.description.for_report(components) | file.task.for_report(file)
        parts |= file.data.scatter_plot(file.model, self.points)
        # A merged cluster keeps the ellipses of all its members.
        if (ellipses := parts.get("ellipses")) is not None:
            ellipses["id"] = file.pools.leaders[ellipses["id"]]
        for name in ("ellipses", "portraits", "profiles", "changes"):
            if (table := parts.get(name)) is not None:
                parts[name] = file.of_live(table)
        return parts | {"column_roles": file.column_roles()}


def _named(tables: dict[str, pd.DataFrame], components: pd.DataFrame) -> dict[str, pd.DataFrame]:
    names = components.set_index("id")["name"]
    return {
        stem: table.assign(name=table["id"].map(names))[["id", "name", *table.columns[1:]]]
        for stem, table in tables.items()
        if stem in COMPARISONS
    }


def read_report(path: Path, ids: set[int] | None = None) -> report.Content:
    try:
        content = report.Content.from_json(json.loads(path.read_bytes()))
        if ids not in (None, content.ids):
            raise ValueError("it is another model's")
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is damaged; restore it, or delete it for a report without quotations."
        ) from None
    return content


def options_of(content: report.Content, origin: Provenance) -> ReportOptions:
    """A title that was made from the files is no option, so it follows an update."""
    sources = arrivals(content.summary)
    made = {_title(content.kind, sources), _title(content.kind, sources[:1])}
    is_given = content.title not in made or content.title == origin.options.get("title")
    return ReportOptions.among(vars(content) | ({} if is_given else {"title": None}))


def _reported(components: pd.DataFrame) -> pd.DataFrame:
    return components[components["major"] | (np.arange(len(components)) < _REPORTED)]


def _title(kind: str, sources: list[Arrival]) -> str:
    """It names the files only if that is all of them."""
    names = list(dict.fromkeys(source.name for source in sources))
    named = None not in names and len(names) <= 2
    of = f" of {' and '.join(filter(None, names))}" if named else ""
    return plural(kind).capitalize() + of
