"""What an analysis knows of the user's own rows. A saved one is read only when it is needed."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import pandas as pd

from stickbreak import report
from stickbreak.analysis import folder
from stickbreak.analysis.answering import named
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.exhibits import Exhibits
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.focus import Focus
from stickbreak.analysis.options import Focusing, among
from stickbreak.analysis.reporting import Reported, draw_up
from stickbreak.analysis.spreadsheet import read_csv, write_csv
from stickbreak.errors import InputError
from stickbreak.storage import reporting_damage


class Record:
    """It belongs to one set of findings. A change makes another record, and leaves this one."""

    def __init__(
        self, documents: Callable[[], pd.DataFrame | None], exhibits: Callable[[], Exhibits]
    ) -> None:
        self.documents, self._exhibits = cache(documents), cache(exhibits)
        self._reported: Reported | None = None

    @classmethod
    def first(cls, findings: Findings, batch: Batch) -> Self:
        exhibits, table = _bare(findings).gathering(findings, batch)
        return cls._holding(table, exhibits)

    @classmethod
    def stored(cls, findings: Findings, home: Path | None) -> Self:
        def documents() -> pd.DataFrame | None:
            if home is None or not (path := home / folder.DOCUMENTS).is_file():
                return None
            layout = findings.layout
            with reporting_damage(path):
                table = read_csv(path, layout.column_type)
                needed = ["id", "status", layout.answer, *layout.spread(len(findings.names))]
                if not set(needed) <= set(table.columns):
                    raise ValueError("a column is missing")
                return table

        def exhibits() -> Exhibits:
            if home is None or not (path := home / folder.REPORT_DATA).is_file():
                return _bare(findings)
            try:
                content = report.Content.from_json(json.loads(path.read_bytes()))
                if len(content.leaders) != len(findings.names):
                    raise ValueError("it is another model's")
            except (ValueError, RecursionError):
                raise InputError(
                    f"{path} is damaged; restore it, or delete it for a report without quotations."
                ) from None
            return Exhibits.of(content)

        return cls(documents, exhibits)

    @classmethod
    def _holding(cls, table: pd.DataFrame | None, exhibits: Exhibits) -> Self:
        return cls(lambda: table, lambda: exhibits)

    def extended(self, findings: Findings, batch: Batch, changes: pd.DataFrame) -> Self:
        exhibits, table = self._exhibits().gathering(findings, batch)
        if (earlier := self.documents()) is not None:
            table = findings.layout.appended(earlier, table)
            _check(exhibits.focus, findings, table)
        else:
            exhibits = replace(exhibits, focus=Focus(title=exhibits.focus.title))
        return self._holding(table, replace(exhibits, changes=changes))

    def renamed(self, findings: Findings) -> Self:
        if (table := self.documents()) is not None:
            table = table.assign(name=named(table[findings.kind], findings.names))
        return self._holding(table, self._exhibits())

    def refocused(self, findings: Findings, options: Any) -> Self:
        if not options:
            return self
        changed: dict[str, Any] = {name: None if v == "" else v for name, v in options.items()}
        focus, table = replace(self._exhibits().focus, **changed), self.documents()
        if table is not None:
            _check(focus, findings, table)
        elif changed.get("time") or changed.get("by"):
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}, which --time and --by need."
            )
        return self._holding(table, replace(self._exhibits(), focus=focus))

    def reported(self, findings: Findings, summary: dict[str, Any]) -> Reported:
        if self._reported is None:
            focus = self._exhibits().focus
            table = self.documents() if focus.time or focus.by else None
            self._reported = draw_up(findings, summary, self._exhibits(), table)
        return self._reported

    def page(self, findings: Findings, summary: dict[str, Any], framed: bool = False) -> str:
        render = report.notebook_html if framed else report.render
        return render(self.reported(findings, summary).content)

    def report_writers(
        self, findings: Findings, summary: dict[str, Any]
    ) -> dict[str, folder.Writer | None]:
        content, tables = self.reported(findings, summary)
        data = json.dumps(content.to_json(), ensure_ascii=False, separators=(",", ":"))
        writers: dict[str, folder.Writer | None] = {
            folder.REPORT: lambda path: path.write_bytes(_utf8(report.render(content))),
            folder.REPORT_DATA: lambda path: path.write_bytes(_utf8(data)),
        }
        return writers | {
            f"{stem}.csv": partial(write_csv, table) for stem, table in tables.items()
        }


def _bare(findings: Findings) -> Exhibits:
    return Exhibits(Focus(**among(findings.origin["options"], Focusing)))


def _check(focus: Focus, findings: Findings, table: pd.DataFrame) -> None:
    focus.check(table[["id", *findings.layout.theirs(table)]], findings.origin["id_column"])


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # Half of a surrogate pair can come from JSON.
