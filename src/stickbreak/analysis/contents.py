"""All that an output folder holds. A saved part is read only when it is needed."""

import json
import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import pandas as pd

from stickbreak._version import __version__
from stickbreak.analysis.data.batch import Batch, stored_rows
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.documents import in_order
from stickbreak.analysis.job import Job, is_unfinished, readable_job
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import PathLike, ReportOptions
from stickbreak.analysis.output import folder, spreadsheet
from stickbreak.analysis.output.commits import Writer, write_text
from stickbreak.analysis.output.comparisons import ComparedColumns, without_yearless_time
from stickbreak.analysis.output.home import Home
from stickbreak.analysis.output.report_passages import PassageChooser
from stickbreak.analysis.output.report_tables import COMPARISONS, Report, ReportState
from stickbreak.analysis.updating.ledger import Ledger
from stickbreak.errors import InputError
from stickbreak.fitted.history import plain
from stickbreak.report import notebook_html, render
from stickbreak.report.payload.passages import NOTEBOOK_BYTES, PAGE_BYTES, Library
from stickbreak.storage import Archive, nested, reading_archive, within, write_archive
from stickbreak.wording import plural

_TABLES = "topics", "clusters", "classes", "confusion"

_version = cache(version)  # Each call parses a package's metadata.


class _Parts(TypedDict, total=False):
    """Those that are read when they are first needed."""

    documents: pd.DataFrame | None
    report_state: ReportState
    ledger: Ledger
    rows: Batch | None
    snapshots: Sequence[Archive]


class Contents:
    def __init__(
        self, file: ModelFile, home: Home, job: Job | None = None, **parts: Unpack[_Parts]
    ) -> None:
        """`job` is the fit that led to the model, and `parts` are any that need not be read."""
        self.file, self.home, self.job = file, home, job
        vars(self).update(parts)

    def changed(self, file: ModelFile, **parts: Unpack[_Parts]) -> Self:
        """From here on, all that is saved is in memory, whatever becomes of the folder."""
        kept = {name: getattr(self, name) for name in _Parts.__annotations__ if name not in parts}
        return type(self)(file, self.home, self.job, **kept, **parts)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle may outlive the folder, so it takes along what has not been read yet."""
        return vars(self.changed(self.file))

    @cached_property
    def documents(self) -> pd.DataFrame | None:
        return self.home.read(folder.DOCUMENTS, self.file.columns.read)

    @property
    def numbered(self) -> pd.DataFrame | None:
        """The documents without the user's index, whose labels may repeat."""
        return None if self.documents is None else self.documents.reset_index(drop=True)

    @cached_property
    def report_state(self) -> ReportState:
        saved = self.home.read(folder.REPORT_DATA, partial(ReportState.open, self.file))
        state = saved or ReportState(ReportOptions.among(self.file.provenance.options))
        if not state.options.time or self.documents is None:
            return state
        rows = self.file.columns.source_columns(self.documents)
        return replace(state, options=without_yearless_time(state.options, rows))

    @cached_property
    def ledger(self) -> Ledger:
        if saved := self.home.read(folder.LEDGER, partial(Ledger.read, self.file)):
            return saved
        return (
            Ledger.of_fit(self._intake) if self._intake else Ledger(len(self.file.data.vocabulary))
        )

    @cached_property
    def rows(self) -> Batch | None:
        """The texts or numbers of every row, without the user's other columns."""
        if not self.file.provenance.keeps_text:
            return None
        rows = self.home.read(folder.ROWS, self._read_rows) or (self._intake and self._intake.batch)
        return rows.without_columns() if rows and len(rows) == self.file.provenance.n_rows else None

    @cached_property
    def snapshots(self) -> Sequence[Archive]:
        """The model file as it was before each of the latest edits that changed its model."""
        return self.home.read(folder.UNDO, _read_snapshots) or ()

    @cached_property
    def report(self) -> Report:
        documents = self.numbered if self.report_state.options.compares else None
        return self.report_state.report(self.file, self.summary(), documents)

    @cached_property
    def page(self) -> str:
        passages = self.passages(PAGE_BYTES.get(self.report_state.options.documents or "sample"))
        return render(self.report.content, self.report.of_areas, passages)

    def notebook_page(self) -> str:
        is_none = self.report_state.options.documents == "none"
        passages = self.passages(None if is_none else NOTEBOOK_BYTES)
        return notebook_html(self.report.content, self.report.of_areas, passages)

    def passages(self, page_bytes: int | None) -> Library | None:
        """A table's rows may be people's records, so they are shown only if that was asked for."""
        options = self.report_state.options
        is_wanted = options.documents or self.file.data.vocabulary
        if not (is_wanted and page_bytes and self.rows) or self.numbered is None:
            return None
        if (documents := in_order(self.numbered, self.rows.rows["id"].tolist())) is None:
            return None
        return PassageChooser(self.file, self.rows, documents, options, page_bytes).passages()

    @cached_property
    def _intake(self) -> Intake | None:
        """A folder of format 1 has no ledger and no rows, but its checkpoint holds them."""
        job = self.job or self.home.read(folder.CHECKPOINT, readable_job)
        return (
            job.intake if job and job.intake.provenance.is_same_fit(self.file.provenance) else None
        )

    def summary(self) -> dict[str, Any]:
        file, recipe = self.file, self.file.model.history.recipe
        versions = {"stickbreak": __version__, "python": platform.python_version()}
        versions |= {name: _version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")}
        return {
            "model": recipe["class"],
            "settings": plain(recipe["parameters"]),
            "versions": versions,
            "input": file.provenance.to_json(),
            "edits": [edit.to_json() for edit in file.edits],
            **file.model.summary(),
            "n_components": int(file.pools.live.sum()),
            "n_major": int(file.pools.major.sum()),
        }

    def reporting(self, asked: ReportOptions) -> Self:
        """With these options in the place of the earlier ones."""
        if not asked.given:
            return self
        if self.documents is None and any(asked.given.get(n) for n in COMPARISONS.values()):
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}, which --time, --by and "
                "--outcome need."
            )
        state = replace(self.report_state, options=self.report_state.options.replacing(asked))
        if (documents := self.numbered) is not None:
            rows = self.file.columns.source_columns(documents)
            ComparedColumns.of(state.options, rows, self.file.provenance.id_column)
        contents = type(self)(self.file, self.home, self.job)
        vars(contents).update(vars(self), report_state=state)
        for stale in ("report", "page"):
            vars(contents).pop(stale, None)
        if asked.documents in PAGE_BYTES and not contents.passages(PAGE_BYTES["sample"]):
            raise InputError(
                f"This model has no rows to show, which takes their texts or named columns, in "
                f"{folder.ROWS} and {folder.DOCUMENTS}; drop --documents."
            )
        return contents

    def save(self, output: PathLike, force: bool = False) -> None:
        writers, home, origin = self._writers(), self.home, self.file.provenance
        with home.writing(output, force) as place:
            if not home.is_saved_in(place):  # A checkpoint holds the texts.
                writers[folder.CHECKPOINT] = (
                    self.job.write if self.job and origin.keeps_text else None
                )
            elif not origin.keeps_text or (
                origin.updates and not is_unfinished(place / folder.CHECKPOINT)
            ):
                writers[folder.CHECKPOINT] = None  # It led to the model before its updates.
            folder.write_files(place, writers, home.inputs)
            home.note_saved(place)

    def save_report(self, output: PathLike) -> None:
        with self.home.writing(output, force=False) as place:
            writers = self.report.writers(self.page)
            if self.home.lags_in(place):  # Its tables would disagree with the folder's others.
                writers = {folder.REPORT: writers[folder.REPORT]}
            folder.write_files(place, writers, self.home.inputs)

    def _writers(self) -> dict[str, Writer | None]:
        """Of every file but the checkpoint. None removes what another kind of model left."""
        file, summary = self.file, json.dumps(self.summary(), indent=1, ensure_ascii=False)
        writers: dict[str, Writer | None] = {
            folder.MODEL: partial(write_archive, kind="model", archive=file.to_archive()),
            folder.SUMMARY: partial(write_text, summary + "\n"),
            folder.LEDGER: None if file.task.kind == "class" else partial(self.ledger.write, file),
            folder.ROWS: partial(_write_rows, self.rows) if self.rows else None,
            folder.UNDO: partial(_write_snapshots, self.snapshots) if self.snapshots else None,
        }
        tables: dict[str, pd.DataFrame | None] = dict.fromkeys(_TABLES)
        tables |= {"words": file.words(), "documents": self.numbered, "areas": file.area_table}
        tables |= {"column_roles": file.column_roles(), "column_profiles": file.profiles()}
        tables |= {plural(file.task.kind): file.components(), **file.task.tables(file)}
        for stem, table in tables.items():
            write = None if table is None else partial(spreadsheet.write_csv, table)
            writers[f"{stem}.csv"] = write
        return writers | self.report.writers(self.page)

    def _read_rows(self, path: Path) -> Batch | None:
        """None if they are another model's, as when an older one has been copied back."""
        with reading_archive(path, "rows", "restore it, or delete it and give --source") as archive:
            if archive.manifest["rows"] != self.file.provenance.n_rows:
                return None
            return self.file.data.restore(stored_rows(archive.arrays), archive)


def _write_rows(rows: Batch, path: Path) -> None:
    write_archive(path, "rows", Archive({"rows": len(rows)}, rows.to_arrays()), compress=False)


def _write_snapshots(snapshots: Sequence[Archive], path: Path) -> None:
    archive = Archive({"models": [manifest for manifest, _ in snapshots]}, {})
    for n, (_, arrays) in enumerate(snapshots):
        archive = archive.adding({}, nested(str(n), arrays))
    write_archive(path, "undo", archive, compress=False)


def _read_snapshots(path: Path) -> list[Archive]:
    with reading_archive(path, "undo", "restore it, or delete it") as (manifest, arrays):
        return [Archive(each, within(str(n), arrays)) for n, each in enumerate(manifest["models"])]
