"""The result of a fit, and all that can be done with it."""

import json
import platform
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from stickbreak import report, validation
from stickbreak._version import __version__
from stickbreak.analysis.data.batch import source_rows
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.documents import continued_index, indexed
from stickbreak.analysis.evaluate import EvaluateOptions, evaluate
from stickbreak.analysis.job import Job, is_unfinished, readable_job
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ApplyOptions, PathLike, ReportOptions, input_paths
from stickbreak.analysis.output import comparisons, folder, spreadsheet
from stickbreak.analysis.output.commits import Writer, write_text
from stickbreak.analysis.output.home import Home
from stickbreak.analysis.output.report_tables import Report, ReportState
from stickbreak.analysis.updating import changes
from stickbreak.analysis.updating.ledger import Ledger
from stickbreak.analysis.updating.update import UpdateOptions, learn_more, noting
from stickbreak.analysis.workspace import working
from stickbreak.errors import InputError
from stickbreak.fitted.history import plain
from stickbreak.models.base import AnyEstimator
from stickbreak.storage import write_archive
from stickbreak.wording import counted, plural

_TABLES = "topics", "clusters", "classes", "words", "confusion", "documents"
_COLUMN_TABLES = {"column_roles": "columns", "column_profiles": "profiles"}  # And their properties.
_LONGEST_NAME = 200

_version = cache(version)  # Each call parses a package's metadata.


class Analysis:
    """A fitted model, with the preparation that feeds it and the tables that describe it.

    `sb.topics`, `sb.cluster` and `sb.classify` make one, and `sb.load` opens a saved one. Each
    keyword of a method is the option of the same name of its command.
    """

    def __init__(
        self,
        file: ModelFile,
        *,
        path: Path | None = None,
        job: Job | None = None,
        inputs: Iterable[Path] = (),
        answers: tuple[pd.DataFrame, ReportState] | None = None,
    ) -> None:
        """It was either read from `path`, or fitted by `job` to `inputs`, with these answers."""
        self._file, self._job, self._home = file, job, Home(path, inputs)
        if answers:
            self._documents, self._report_state = answers

    @property
    def kind(self) -> str:
        """What the model finds: "topic", "cluster" or "class"."""
        return self._file.task.kind

    @property
    def model(self) -> AnyEstimator:
        """The fitted estimator."""
        return self._file.estimator

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The word of each column of a model of text."""
        return self._file.data.vocabulary

    @property
    def topics(self) -> pd.DataFrame:
        """One row a topic, largest first. For a classifier of text, the topics of each class."""
        return self._table("topics", "topic")

    @property
    def clusters(self) -> pd.DataFrame:
        """One row a cluster, largest first."""
        return self._table("clusters", "cluster")

    @property
    def classes(self) -> pd.DataFrame:
        """One row a class, largest first."""
        return self._table("classes", "class")

    @property
    def confusion(self) -> pd.DataFrame:
        """A classifier's cross-validated counts, by actual and predicted label."""
        return self._table("confusion", "class")

    @property
    def words(self) -> pd.DataFrame:
        """Each component's top words, in long form."""
        return self._file.description.words_table()

    @property
    def columns(self) -> pd.DataFrame:
        """The role of each column of a table, ranked by how well it separates the components."""
        if (table := self._file.column_roles()) is None:
            raise AttributeError("This analysis has kept no roles of its columns.")
        return table

    @property
    def profiles(self) -> pd.DataFrame:
        """Each column's median and range, or commonest values, by component and in all rows."""
        table = self._file.description.profiles_table()
        table.insert(1, "name", table["id"].map(pd.Series(self._file.names)))
        return table

    @property
    def documents(self) -> pd.DataFrame:
        """One row for each input row, in input order, and with the index of a fitted DataFrame."""
        if self._documents is None:
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}; apply it to the documents."
            )
        return self._documents

    @property
    def trends(self) -> pd.DataFrame | None:
        """Each component's share in each period of `time`, with intervals; None without `time`."""
        return self._report.tables.get("trends")

    @property
    def groups(self) -> pd.DataFrame | None:
        """Each component's share in each group of `by`, with intervals; None without `by`."""
        return self._report.tables.get("groups")

    @property
    def summary(self) -> dict[str, Any]:
        """Settings, versions, sizes, fitted priors and the trace."""
        recipe = self._file.model.history.recipe
        versions = {"stickbreak": __version__, "python": platform.python_version()}
        versions |= {name: _version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")}
        return {
            "model": recipe["class"],
            "settings": plain(recipe["parameters"]),
            "versions": versions,
            "input": self._file.provenance.to_json(),
            **self._file.model.summary(),
        }

    @ApplyOptions.shown_on
    def apply(self, source: Any, **options: Any) -> pd.DataFrame:
        """Return the documents table for new input, prepared as the fitted input was.

        It has the index of a DataFrame or Series.
        """
        asked = ApplyOptions.parse(options)
        with working(asked.machine) as work:
            reader, _ = open_source(source, asked, work, self._file.provenance)
            batch, index = self._file.data.read(reader)[1], reader.table.index
            del reader  # Its table may be large.
            answers = self._file.answers(batch, work.threads)
            for line in changes.account_of_batch(self._file, self._file, answers):
                work.say(line)
            return indexed(answers, index)

    def compare(self, documents: pd.DataFrame) -> pd.DataFrame:
        """Compare some rows of a documents table, as `apply` returns, with all the model's rows.

        For each component it gives the share of either whose main one it is, and whether those
        differ by much, and beyond chance.
        """
        return changes.batch_shares(self._file, self._file, documents).reset_index()

    @EvaluateOptions.shown_on
    def evaluate(self, source: Any, **options: Any) -> dict[str, Any]:
        """Score held-out rows: perplexity or density, the quality of words, and any labels."""
        asked = EvaluateOptions.parse(options)
        with working(asked.machine) as work:
            reader, asked = open_source(source, asked, work, self._file.provenance)
            return evaluate(self._file, self._file.data.read(reader)[1], asked, work.threads)

    @UpdateOptions.shown_on
    def update(self, source: Any, **options: Any) -> pd.DataFrame:
        """Learn from more rows, in place; return what is new, what grew and what changed.

        Ids and names stay, and rows that the model has already learned from are skipped. The others
        join `documents`, where the old ones keep their answers, except those of the latest small
        updates. If the update fails or is interrupted, nothing changes.
        """
        old, asked = self._file, UpdateOptions.parse(options)
        old.task.check_change("update")
        with working(asked.machine) as work:
            reader, asked = open_source(source, asked, work, old.provenance)
            update = learn_more(old, self._ledger, reader, asked)
            if update is None:
                return pd.DataFrame(columns=list(changes.COLUMNS))
            table, state = self._report_state.answering(update.file, update.batch, work.threads)
            new, added = update.file.having_answered(table), table.iloc[update.n_reopened :]
            for line in changes.account_of_batch(old, new, added):
                work.say(line)
        state = replace(state, changes=(changed := changes.compare(old, new, added)))
        if (earlier := self._numbered) is None:  # These alone would misrepresent the collection.
            table, index = added.reset_index(drop=True), pd.Index([], dtype=int)
            state = replace(state, options=ReportOptions.parse({"title": state.options.title}))
        else:
            table = new.columns.appended(earlier, table, update.n_reopened)
            index = self.documents.index
            _check_columns(state.options, new, table)
        table = indexed(table, continued_index(index, reader.table.index, update.rows))
        self._change(noting(new, changed), table, state, update.ledger)
        self._job = None  # No checkpoint leads to this model.
        self._home.note_update(input_paths(source, options))
        return changed

    def rename(self, id: int, name: str) -> None:
        """Name a topic or cluster, in place."""
        file, table = self._file, self._documents
        file.task.check_change("rename")
        if validation.whole_number("The id", id, least=0) >= (n := len(file.names)):
            raise InputError(f"There is no {self.kind} {id}; ids run from 0 to {n - 1}.")
        if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise InputError(f"A name must be text of 1 to {_LONGEST_NAME} characters.")
        names = (*file.names[:id], " ".join(name.split()), *file.names[id + 1 :])
        file = replace(file, names=names, provenance=replace(file.provenance, renamed=True))
        if table is not None:
            table = table.assign(name=file.columns.named(table[file.columns.answer]))
        self._change(file, table, self._report_state, self._ledger)

    def sample(self, n: int = 5, *, length: float | None = None, seed: int = 0) -> pd.DataFrame:
        """Generate rows by the model's own story; texts by default of the fitted mean length."""
        if length is not None:
            length = validation.number("--length", length, 0, 1e9)
        rng = validation.generator(validation.whole_number("--seed", seed, 0, 2**64))
        file, columns = self._file, self._file.columns
        made, ids = file.data.generate(file.model, validation.whole_number("-n", n), length, rng)
        answers = ids.map(pd.Series(file.names)) if columns.answer == columns.name else ids
        rows = source_rows([str(row) for row in range(1, n + 1)], made)
        return columns.joined(rows, answers.to_frame(columns.answer))

    @ReportOptions.shown_on
    def report(self, output: PathLike | None = None, **options: Any) -> str:
        """Return the report's page. With `output`, write it and its tables to that folder.

        The options replace those given before, and "" drops one.
        """
        asked = ReportOptions.parse(options).naming(
            self._file.provenance.facts.get("questions", {})
        )
        changed = {name: None if value == "" else value for name, value in asked.given.items()}
        state = self._report_state
        state = replace(state, options=ReportOptions.parse({**state.options.given, **changed}))
        if changed and (documents := self._numbered) is not None:
            _check_columns(state.options, self._file, documents)
        elif changed.get("time") or changed.get("by"):
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}, which --time and --by need."
            )
        made = self._make_report(state) if changed else self._report
        if output is not None:
            with self._home.writing(output, force=False) as place:
                writers = made.writers()
                if self._home.lags_in(place):  # Commands would read it beside the older model.
                    del writers[folder.REPORT_DATA]
                folder.write_files(place, writers, self._home.inputs)
        self._report_state, self._report = state, made
        return report.render(made.content)

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Write the output folder. Another model in it is replaced only with `force`."""
        writers = self._writers()
        with self._home.writing(output, force) as place:
            if not self._home.is_saved_in(place):
                writers[folder.CHECKPOINT] = self._job.write if self._job else None
            elif self._file.provenance.updates and not is_unfinished(place / folder.CHECKPOINT):
                writers[folder.CHECKPOINT] = None  # It led to the model before its updates.
            folder.write_files(place, writers, self._home.inputs)
            self._home.note_saved(place)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle may outlive the folder, so it takes along what has not been read yet."""
        lazy = {name: getattr(self, name) for name in ("_documents", "_report_state", "_ledger")}
        return {name: part for name, part in (vars(self) | lazy).items() if name != "_report"}

    def __repr__(self) -> str:
        found, rows = counted(len(self._file.names), self.kind), self._file.provenance.n_rows
        return f"<Analysis: {found} in {counted(rows, 'row')}, by {type(self.model).__name__}>"

    def _repr_html_(self) -> str:
        return report.notebook_html(self._report.content)

    @property
    def _numbered(self) -> pd.DataFrame | None:
        """The documents without the user's index, whose labels may repeat."""
        return None if self._documents is None else self._documents.reset_index(drop=True)

    # A saved analysis reads these from its folder only when they are needed.
    @cached_property
    def _documents(self) -> pd.DataFrame | None:
        return self._home.read(folder.DOCUMENTS, self._file.columns.read)

    @cached_property
    def _report_state(self) -> ReportState:
        saved = self._home.read(folder.REPORT_DATA, partial(ReportState.open, self._file))
        state = saved or ReportState(ReportOptions.among(self._file.provenance.options))
        if not state.options.time or self._documents is None:
            return state
        rows = self._file.columns.source_columns(self._documents)
        return replace(state, options=comparisons.without_yearless_time(state.options, rows))

    @cached_property
    def _ledger(self) -> Ledger:
        if saved := self._home.read(folder.LEDGER, partial(Ledger.read, self._file)):
            return saved
        # A folder of format 1 has no ledger, but its checkpoint holds the fitted rows.
        job = self._job or self._home.read(folder.CHECKPOINT, readable_job)
        if job and job.intake.provenance.is_same_fit(self._file.provenance):
            return Ledger.of_fit(job.intake)
        return Ledger(len(self.vocabulary))

    @cached_property
    def _report(self) -> Report:
        return self._make_report(self._report_state)

    def _make_report(self, state: ReportState) -> Report:
        compares = state.options.time or state.options.by
        return state.report(self._file, self.summary, self._numbered if compares else None)

    def _change(
        self, file: ModelFile, documents: pd.DataFrame | None, state: ReportState, ledger: Ledger
    ) -> None:
        """From here on, all that is saved is in memory, whatever becomes of the folder."""
        self._ledger = ledger
        self._file, self._documents, self._report_state = file, documents, state
        self.__dict__.pop("_report", None)

    def _writers(self) -> dict[str, Writer | None]:
        """Of every file but the checkpoint. None removes what another kind of model left."""
        summary = json.dumps(self.summary, indent=1, ensure_ascii=False)
        writers: dict[str, Writer | None] = {
            folder.MODEL: partial(write_archive, kind="model", archive=self._file.to_archive()),
            folder.SUMMARY: partial(write_text, summary + "\n"),
            folder.LEDGER: None
            if self.kind == "class"
            else partial(self._ledger.write, self._file),
        }
        tables: dict[str, pd.DataFrame | None] = dict.fromkeys(_TABLES)
        tables |= {"words": getattr(self, "words", None), "documents": self._numbered}
        tables |= {stem: getattr(self, name, None) for stem, name in _COLUMN_TABLES.items()}
        tables |= {plural(self.kind): self._file.components(), **self._file.task.tables(self._file)}
        for stem, table in tables.items():
            write = None if table is None else partial(spreadsheet.write_csv, table)
            writers[f"{stem}.csv"] = write
        return writers | self._report.writers()

    def _table(self, stem: str, of_kind: str) -> pd.DataFrame:
        if stem == plural(self.kind):
            return self._file.components()
        if (table := self._file.task.tables(self._file).get(stem)) is None:
            raise AttributeError(
                f"This analysis found {plural(self.kind)}, and no {plural(of_kind)}."
            )
        return table


def _check_columns(options: ReportOptions, file: ModelFile, documents: pd.DataFrame) -> None:
    rows = file.columns.source_columns(documents)
    comparisons.compared_columns(options, rows, file.provenance.id_column)
