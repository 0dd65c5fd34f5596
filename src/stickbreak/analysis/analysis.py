"""The result of a fit, and all that can be done with it."""

import json
import platform
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak._version import __version__
from stickbreak.analysis import classifiers, folder, sampling, scoring, updating, vocabularies
from stickbreak.analysis import options as given
from stickbreak.analysis.answering import answer
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.job import Job
from stickbreak.analysis.options import Focusing, Measuring, PathLike, Running, spelled_out
from stickbreak.analysis.reading import read_later
from stickbreak.analysis.record import Record
from stickbreak.analysis.session import working
from stickbreak.analysis.spreadsheet import write_csv
from stickbreak.errors import InputError
from stickbreak.fitted.history import recipe_of
from stickbreak.models.base import fitted_model
from stickbreak.storage import write_archive
from stickbreak.wording import counted, plural

_TABLES = "topics", "clusters", "classes", "words", "confusion", "trends", "groups", "documents"
_LONGEST_NAME = 200


class Updating(Measuring, Running, total=False):
    seed: int


class Evaluating(Measuring, total=False):
    label: str | None
    estimator: str | None
    effort: int | None
    seed: int


class Analysis:
    """A fitted model, with the preparation that feeds it and the tables that describe it.

    `sb.topics`, `sb.cluster` and `sb.classify` make one, and `sb.load` opens a saved one. Each
    keyword of a method is the option of the same name of its command.
    """

    def __init__(self, findings: Findings, record: Record, job: Job | None = None) -> None:
        self._findings, self._record, self._job = findings, record, job
        self._own_files: set[bytes] = set()  # Digests of the model files that it may replace.
        self._resumable_in: Path | None = None  # A folder whose checkpoint leads to this model.

    @property
    def kind(self) -> str:
        """What the model finds: "topic", "cluster" or "class"."""
        return self._findings.kind

    @property
    def model(self) -> Any:
        """The fitted estimator."""
        return self._findings.model

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The word of each column of a model of text."""
        return self._findings.encoder.vocabulary

    @property
    def topics(self) -> pd.DataFrame:
        """One row a topic, largest first. For a classifier of text, the topics of each class."""
        if self.kind == "class" and not self._findings.encoder.columns:
            return classifiers.class_topics(self._findings)
        return self._of_kind("topic").components()

    @property
    def clusters(self) -> pd.DataFrame:
        """One row a cluster, largest first."""
        return self._of_kind("cluster").components()

    @property
    def classes(self) -> pd.DataFrame:
        """One row a class, largest first."""
        return self._of_kind("class").components()

    @property
    def confusion(self) -> pd.DataFrame:
        """A classifier's cross-validated counts, by actual and predicted label."""
        return classifiers.confusion(self._of_kind("class"))

    @property
    def words(self) -> pd.DataFrame:
        """Each component's top words, in long form."""
        counts = self._findings.word_counts
        if counts is None:
            raise AttributeError("This analysis is of numbers, so it has no words.")
        ranked = self._findings.ranked_words()
        if smoothed := (
            not self._findings.encoder.columns
            and fitted_model(self.model).word_profile.probabilities
        ):
            listed = np.unique(np.concatenate(ranked))
            pairs = zip(smoothed(listed), ranked, strict=True)
            shares = [row[listed.searchsorted(words)] for row, words in pairs]
        else:
            rows = (counts[[id]].toarray()[0].astype(float) for id in range(len(ranked)))
            shares = [row[words] / row.sum() for row, words in zip(rows, ranked, strict=True)]
        return vocabularies.words_table(ranked, shares, self.vocabulary)

    @property
    def documents(self) -> pd.DataFrame:
        """One row for each input row, in input order."""
        if (table := self._record.documents()) is None:
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}; apply it to the documents."
            )
        return table

    @property
    def trends(self) -> pd.DataFrame | None:
        """Each component's share in each period of `time`, with intervals; None without `time`."""
        return self._record.reported(self._findings, self.summary).tables.get("trends")

    @property
    def groups(self) -> pd.DataFrame | None:
        """Each component's share in each group of `by`, with intervals; None without `by`."""
        return self._record.reported(self._findings, self.summary).tables.get("groups")

    @property
    def summary(self) -> dict[str, Any]:
        """Settings, versions, sizes, fitted priors and the trace."""
        recipe = recipe_of(self.model)
        versions = {"stickbreak": __version__, "python": platform.python_version()}
        versions |= {name: version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")}
        return {
            "model": recipe["class"],
            "settings": recipe["parameters"],
            "versions": versions,
            "input": self._findings.origin,
            **fitted_model(self.model).summary(),
        }

    @spelled_out
    def apply(self, source: Any, **options: Unpack[Measuring]) -> pd.DataFrame:
        """Return the documents table for new input, prepared as the fitted input was."""
        found = self._findings
        with working(options) as narrator:
            found = replace(found, n_jobs=given.n_jobs(options))
            return answer(
                found, read_later(source, options, narrator, found.encoder, found.origin)[0]
            )

    @spelled_out
    def evaluate(self, source: Any, **options: Unpack[Evaluating]) -> dict[str, Any]:
        """Score held-out rows: perplexity or density, the quality of words, and any labels."""
        found = self._findings
        with working(options) as narrator:
            found = replace(found, n_jobs=given.n_jobs(options))
            batch, _ = read_later(source, options, narrator, found.encoder, found.origin)
            return scoring.evaluate(found, batch, options)

    @spelled_out
    def update(self, source: Any, **options: Unpack[Updating]) -> pd.DataFrame:
        """Learn from more rows, in place; return what is new, what grew and what changed.

        Ids and names stay. The new rows join `documents`, where the old ones keep the answers
        that they had. If the update fails or is interrupted, nothing changes.
        """
        old = self._findings
        if self.kind == "class":
            raise InputError(
                "A classifier is calibrated on all of its rows at once, so it cannot be updated; "
                "run classify on the old and the new rows together."
            )
        parameters = given.run_parameters(options) | {"random_state": given.random_state(options)}
        with working(options) as narrator:
            batch, encoder = read_later(source, options, narrator, old.encoder, old.origin, True)
            if old.origin["id_column"] is None:
                batch = updating.numbered_on(batch, old.n_rows)
            new, changes = updating.learn_more(old, batch, encoder, parameters, narrator)
            record = self._record.extended(new, batch, changes)
        self._findings, self._record, self._job, self._resumable_in = new, record, None, None
        return changes

    def rename(self, id: int, name: str) -> None:
        """Name a topic or cluster, in place. Those of one name are reported together."""
        found = self._findings
        if self.kind == "class":
            raise InputError("Classes are named by their labels; change those, and classify again.")
        if validation.whole_number("The id", id, least=0) >= len(found.names):
            raise InputError(
                f"There is no {self.kind} {id}; ids run from 0 to {len(found.names) - 1}."
            )
        if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise InputError(f"A name must be text of 1 to {_LONGEST_NAME} characters.")
        names = (*found.names[:id], " ".join(name.split()), *found.names[id + 1 :])
        found = replace(found, names=names, origin=found.origin | {"renamed": True})
        self._findings, self._record = found, self._record.renamed(found)

    def sample(
        self, n: int = 5, *, length: float | None = None, seed: int = given.DEFAULT_SEED
    ) -> pd.DataFrame:
        """Generate rows by the model's own story; texts by default of the fitted mean length."""
        if length is not None:
            length = validation.number("--length", length, 0, 1e9)
        n, seed = validation.whole_number("-n", n), given.random_state({"seed": seed})
        return sampling.sample(self._findings, n, length, seed)

    @spelled_out
    def report(self, output: PathLike | None = None, **options: Unpack[Focusing]) -> str:
        """Return the report's page. With `output`, write it and its tables to that folder.

        The options replace those given before, and "" drops one.
        """
        record = self._record.refocused(self._findings, options)
        if output is not None:
            self._check_own(Path(output), force=False)
            stale = [f"{stem}.csv" for stem in ("trends", "groups")]
            writers = dict.fromkeys(stale * (Path(output) / folder.MODEL).exists())
            writers |= record.report_writers(self._findings, self.summary)
            folder.write_files(Path(output), writers)
        self._record = record
        return record.page(self._findings, self.summary)

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Write the output folder. Another model in it is replaced only with `force`."""
        output = Path(output)
        self._check_own(output, force)
        summary, tables = self.summary, self._tables()
        text = json.dumps(summary, indent=1, ensure_ascii=False) + "\n"
        writers: dict[str, folder.Writer | None] = {
            folder.MODEL: partial(write_archive, kind="model", archive=self._findings.to_archive()),
            folder.SUMMARY: lambda path: path.write_text(text, "utf-8"),
        }
        if self._resumable_in != output.resolve():
            writers[folder.CHECKPOINT] = self._job.write if self._job else None
        for stem in _TABLES:  # Those that it lacks would be another model's.
            if stem in tables or (output / folder.MODEL).exists():
                writers[f"{stem}.csv"] = (
                    partial(write_csv, tables[stem]) if stem in tables else None
                )
        folder.write_files(output, writers | self._record.report_writers(self._findings, summary))
        self._own_files.add(folder.digest(output / folder.MODEL))

    def __repr__(self) -> str:
        found, rows = counted(len(self._findings.names), self.kind), self._findings.n_rows
        return f"<Analysis: {found} in {counted(rows, 'row')}, by {type(self.model).__name__}>"

    def _repr_html_(self) -> str:
        return self._record.page(self._findings, self.summary, framed=True)

    @classmethod
    def _opened(cls, findings: Findings, model_file: Path) -> Self:
        home = model_file.parent if model_file.name == folder.MODEL else None
        analysis = cls(findings, Record.stored(findings, home))
        analysis._own_files.add(folder.digest(model_file))
        analysis._resumable_in = home and home.resolve()
        return analysis

    def _check_own(self, output: Path, force: bool) -> None:
        model_file = output / folder.MODEL
        ours = model_file.is_file() and folder.digest(model_file) in self._own_files
        folder.check_output(output, force or ours)

    def _of_kind(self, kind: str) -> Findings:
        if kind != self.kind:
            raise AttributeError(f"This analysis found {plural(self.kind)}, and no {plural(kind)}.")
        return self._findings

    def _tables(self) -> dict[str, pd.DataFrame]:
        stems = ("topics", "clusters", "classes", "words")
        tables = {stem: table for stem in stems if (table := getattr(self, stem, None)) is not None}
        if self.kind == "class":
            actual = pd.Series(self._findings.names, name="actual")
            tables["confusion"] = pd.concat([actual, self.confusion.reset_index(drop=True)], axis=1)
        if (documents := self._record.documents()) is not None:
            tables["documents"] = documents
        return tables
