"""From an analysis to the plain tables that a report is drawn from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak import report
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import ExplainedRows
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ReportOptions
from stickbreak.analysis.output import comparisons, folder, spreadsheet
from stickbreak.analysis.output.commits import Writer, write_text
from stickbreak.errors import InputError
from stickbreak.inference.threads import Threads
from stickbreak.wording import plural

_REPORTED = 300  # Components that are quoted and compared, unless more are major.


class Report(NamedTuple):
    content: report.Content
    tables: dict[str, pd.DataFrame]  # Trends and groups, as far as they were asked for.

    def writers(self) -> dict[str, Writer | None]:
        data = json.dumps(self.content.to_json(), ensure_ascii=False, separators=(",", ":"))
        return {
            folder.REPORT: partial(write_text, report.render(self.content)),
            folder.REPORT_DATA: partial(write_text, data),
            **dict.fromkeys(["trends.csv", "groups.csv"]),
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
        content = read_report(path, len(file.names))
        options = ReportOptions.among(vars(content))
        return cls(options, content.quotations, content.points, content.changes)

    def answering(
        self, file: ModelFile, batch: Batch, threads: Threads
    ) -> tuple[pd.DataFrame, Self]:
        """Return a batch's documents table, and this state with some of its rows to show."""
        quoter = file.description.quoter(batch, _reported(file.components())["id"].to_numpy())

        def explained() -> Iterator[ExplainedRows]:
            for part in file.data.explain(batch, file.model, threads):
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
        components, provenance = file.components(), file.provenance
        if file.coherence:
            components["coherence"] = np.array(file.coherence)[components["id"]]
        compared = {}
        if documents is not None:
            shares = file.columns.row_shares(documents, np.sort(_reported(components)["id"]))
            rows = file.columns.source_columns(documents)
            compared = comparisons.compare(self.options, shares, rows, provenance.id_column)
        parts: dict[str, Any] = {"components": components, **compared, **self.options.parsed()}
        parts |= file.description.for_report(components) | file.task.for_report(file)
        parts["column_roles"] = file.column_roles()
        parts |= file.data.scatter_plot(file.model, self.points)
        parts["title"] = str(self.options.title or _title(file))
        content = report.Content(
            file.task.kind,
            summary=summary,
            command=provenance.invocation(summary["settings"]),
            quotations=self.quotations,
            changes=self.changes,
            **parts,
        )
        names = components.set_index("id")["name"]
        tables = {
            stem: table.assign(name=table["id"].map(names))[["id", "name", *table.columns[1:]]]
            for stem, table in compared.items()
            if stem != "shifts"
        }
        return Report(content, tables)


def read_report(path: Path, n_components: int | None = None) -> report.Content:
    try:
        content = report.Content.from_json(json.loads(path.read_bytes()))
        if n_components not in (None, len(content.ids)):
            raise ValueError("it is another model's")
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is damaged; restore it, or delete it for a report without quotations."
        ) from None
    return content


def _reported(components: pd.DataFrame) -> pd.DataFrame:
    return components[components["major"] | (np.arange(len(components)) < _REPORTED)]


def _title(file: ModelFile) -> str:
    sources = [PurePosixPath(source).name for source in file.provenance.sources]
    named = len(sources) == 1 and sources[0] not in ("", "-")
    return plural(file.task.kind).capitalize() + (f" of {sources[0]}" if named else "")
