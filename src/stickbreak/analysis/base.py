"""What every analysis can do, whatever its model finds."""

import copy
import hashlib
import json
import platform
from abc import ABC, abstractmethod
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak._version import __version__
from stickbreak.analysis import folder, options
from stickbreak.analysis.changes import compare
from stickbreak.analysis.folder import PathLike, Writer
from stickbreak.analysis.job import Job
from stickbreak.analysis.narrator import Narrator, counted
from stickbreak.analysis.reading import announce
from stickbreak.analysis.rows import DECIMALS, appended, column_type, documents_table, source_rows
from stickbreak.analysis.spreadsheet import read_csv, write_csv
from stickbreak.arrays import Floats
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.models.catalogue import MODELS
from stickbreak.models.count_model import CountModel
from stickbreak.novelty import NoveltyScale, reference_rows
from stickbreak.sources import Documents, Source, read_documents
from stickbreak.storage import Archive, reporting_damage, write_archive
from stickbreak.text import Preparation

_Model = TypeVar("_Model", bound=CountModel)


class Analysis(ABC, Generic[_Model]):
    """A fitted model, with the preparation that feeds it and the tables that describe it."""

    kind: ClassVar[str]  # What the model finds, as a singular noun.

    def __init__(
        self, model: _Model, preparation: Preparation, names: list[str], origin: dict[str, Any]
    ) -> None:
        self.model = model
        self._preparation, self._names, self._origin = preparation, names, origin
        self._documents: pd.DataFrame | Path | None = None
        self._scale: NoveltyScale | None = None
        self._job: Job | None = None
        self._own_files: set[bytes] = set()  # Digests of model files that it may replace.

    @staticmethod
    @abstractmethod
    def _model_input(corpus: Corpus) -> Any: ...

    @abstractmethod
    def _answers(self, corpus: Corpus) -> pd.DataFrame:
        """The model's columns of the documents table."""

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]:
        """The tables that describe the model, by the stem of their file."""

    @abstractmethod
    def _default_names(self) -> list[str]: ...

    def _components(self) -> pd.DataFrame:
        return self._tables()[f"{self.kind}s"]

    @property
    def documents(self) -> pd.DataFrame:
        """One row for each input row, as in documents.csv."""
        if isinstance(self._documents, Path):
            with reporting_damage(self._documents):
                self._documents = read_csv(self._documents, column_type)
        if self._documents is None:
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}; apply it to the documents."
            )
        return self._documents

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The word of each column of the model."""
        return self._preparation.vocabulary

    @property
    def summary(self) -> dict[str, Any]:
        """Settings, versions, sizes, fitted priors and the trace, as in summary.json."""
        recipe = self.model._recipe()
        libraries = {name: version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")}
        return {
            "model": recipe["class"],
            "settings": recipe["parameters"],
            "versions": {
                "stickbreak": __version__,
                "python": platform.python_version(),
                **libraries,
            },
            "input": self._origin,
            **self.model._summary(),
        }

    def apply(
        self,
        source: Source,
        *,
        text: str | None = None,
        id: str | None = None,
        encoding: str | None = None,
        jobs: int | None = None,
        quiet: bool = False,
    ) -> pd.DataFrame:
        """Return the documents table for new input, prepared as the fitted input was."""
        narrator = Narrator(quiet)
        documents = self._read(source, text, id, encoding, narrator)
        with narrator.working(), self.model._using(n_jobs=options.n_jobs(jobs)):
            answers = self._answers(self._preparation.encode(documents.texts))
        return documents_table(source_rows(documents), answers)

    def update(
        self,
        source: Source,
        *,
        text: str | None = None,
        id: str | None = None,
        encoding: str | None = None,
        seed: int = options.DEFAULT_SEED,
        jobs: int | None = None,
        sweeps: int | None = None,
        max_time: float | None = None,
        quiet: bool = False,
    ) -> pd.DataFrame:
        """Learn from more documents, in place; return what is new, what grew and what changed.

        Ids and names stay. The new rows join `documents`, where the old ones keep the answers
        that they had. If the update fails or is interrupted, nothing changes.
        """
        narrator, usual = Narrator(quiet), type(self.model)()
        parameters = {
            "max_iter": usual.max_iter,
            "tol": usual.tol,
            "random_state": options.random_state(seed),
            **options.run_parameters(sweeps, max_time, jobs),
        }
        documents = self._read(source, text, id, encoding, narrator)
        preparation, corpus = self._preparation.extend(documents.texts)
        if not len(corpus.words):
            raise InputError("The new texts hold no word that the model knows or could add.")
        n_new_words = corpus.n_words - len(self.vocabulary)
        narrator.say(
            f"Adding {counted(len(corpus.words), 'token')} and {counted(n_new_words, 'new word')}."
        )
        earlier = None if self._documents is None else self.documents

        new = copy.copy(self)
        new.model, new._preparation, new._job = copy.copy(self.model), preparation, None
        with narrator.working(), new.model._using(**parameters):
            new.model.extend_vocabulary(n_new_words)
            with narrator.following(self.kind) as show:
                new.model._partial_fit(self._model_input(corpus), Hooks(show))
            new._take_in(corpus)
            rows = source_rows(documents, n_before=self._n_rows)
            table = documents_table(rows, new._answers(corpus))
        new._documents = table if earlier is None else appended(earlier, table)
        changes = compare(self._components(), new._components())
        record = {
            "rows": corpus.n_rows,
            "tokens": len(corpus.words),
            "new_words": n_new_words,
            "sweeps": new.model.n_iter_,
            **{kind: ids.tolist() for kind, ids in changes.groupby("change")["id"]},
        }
        new._origin = self._origin | {"updates": [*self._origin["updates"], record]}
        vars(self).update(vars(new))
        return changes

    def sample(
        self, n: int = 5, *, length: float | None = None, seed: int = options.DEFAULT_SEED
    ) -> pd.DataFrame:
        """Generate documents by the model's own story, by default of the fitted mean length."""
        n = validation.whole_number("-n", n)
        if length is not None:
            length = validation.number("--length", length, 0, 1e9)
        lengths, words, sources, _ = self.model._generate(n, length, options.random_state(seed))
        cuts, vocabulary = lengths.cumsum()[:-1], np.array(self.vocabulary, object)
        main = [
            np.bincount(part).argmax() if len(part) else None for part in np.split(sources, cuts)
        ]
        texts = [" ".join(part) for part in np.split(vocabulary[words], cuts)]
        return pd.DataFrame(
            {"id": range(1, n + 1), self.kind: pd.array(main, "Int64"), "text": texts}
        )

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Write the output folder. Another model in it is replaced only with `force`."""
        output = Path(output)
        model_file = output / folder.MODEL
        ours = model_file.is_file() and _digest(model_file) in self._own_files
        folder.check_output(output, force or ours)
        tables = {f"{stem}.csv": table for stem, table in self._tables().items()}
        if self._documents is not None:
            tables[folder.DOCUMENTS] = self.documents
        summary = json.dumps(self.summary, indent=1, ensure_ascii=False) + "\n"
        writers: dict[str, Writer | None] = {
            folder.MODEL: partial(write_archive, kind="model", archive=self._to_archive()),
            folder.CHECKPOINT: self._job.write if self._job else None,
            folder.DOCUMENTS: None,
            "summary.json": lambda path: path.write_text(summary, "utf-8"),
            **{name: partial(write_csv, table) for name, table in tables.items()},
        }
        folder.write_files(output, writers)
        self._own_files.add(_digest(model_file))

    @classmethod
    def _from_job(cls, job: Job, output: Path | None, narrator: Narrator) -> Self:
        with narrator.working():
            job = job.run(cls._model_input(job.corpus), output, narrator)
            model: Any = job.model
            analysis = cls(model, job.preparation, job.names, job.origin)
            analysis._take_in(job.corpus)
            analysis._documents = documents_table(job.rows, analysis._answers(job.corpus))
        analysis._job = job
        if output:
            analysis.save(output, force=True)
        return analysis

    @property
    def _n_rows(self) -> int:
        return sum(int(batch["rows"]) for batch in (self._origin, *self._origin["updates"]))

    def _read(
        self,
        source: Source,
        text: str | None,
        id: str | None,
        encoding: str | None,
        narrator: Narrator,
    ) -> Documents:
        usual = {"usual_text": self._origin["text_column"], "usual_id": self._origin["id_column"]}
        documents = read_documents(source, text=text, id=id, encoding=encoding, **usual)
        announce(documents, narrator)
        return documents

    def _take_in(self, corpus: Corpus) -> None:
        """Name new components, and widen the scale of novelty, after the model fitted a corpus."""
        self._names = self._names + self._default_names()[len(self._names) :]
        lengths = corpus.row_lengths + corpus.sum_by_row(corpus.unknown)
        rows, fits = reference_rows(lengths), np.zeros(len(corpus.unknown))
        passages = np.flatnonzero(
            np.isin(np.arange(corpus.n_rows), rows).repeat(np.diff(corpus.row_starts))
        )
        fits[passages] = self.model._held_out_fits(self._model_input(corpus), passages)
        scale = NoveltyScale.of(self._surprises(corpus, fits)[rows], int(np.count_nonzero(lengths)))
        self._scale = scale if self._scale is None else self._scale.pooled(scale)

    def _surprises(self, corpus: Corpus, log_fits: Floats) -> Floats:
        """Nats a word, by row. An unknown word counts as one that was fitted just once."""
        n_fitted = self.model._mean_length * self.model._n_docs
        nats = corpus.sum_by_row(
            corpus.unknown * np.log(n_fitted + len(self.vocabulary)) - log_fits
        )
        n_words = corpus.row_lengths + corpus.sum_by_row(corpus.unknown)
        return np.asarray(nats / np.where(n_words > 0, n_words, np.nan))

    def _novelty(self, corpus: Corpus, log_fits: Floats) -> pd.Series:
        assert self._scale is not None
        return pd.Series(
            self._scale(self._surprises(corpus, log_fits)).round(DECIMALS), name="novelty"
        )

    def _to_archive(self) -> Archive:
        model = self.model._to_archive()
        assert self._scale is not None
        manifest = {
            "finds": self.kind,
            "written_by": __version__,
            "model": model.manifest,
            "preparation": self._preparation.to_json(),
            "names": self._names,
            "origin": self._origin,
        }
        return Archive(manifest, model.arrays | {"novelty": self._scale.to_array()})

    @classmethod
    def _from_archive(cls, archive: Archive, model_file: Path) -> Self:
        manifest = archive.manifest
        model_class: Any = MODELS[manifest["model"]["class"]]
        model = model_class._from_archive(Archive(manifest["model"], archive.arrays))
        preparation = Preparation.from_json(manifest["preparation"])
        names, origin = [str(name) for name in manifest["names"]], dict(manifest["origin"])
        if (len(names), len(preparation.vocabulary)) != (model.n_components_, model.n_features_in_):
            raise ValueError("the names or the vocabulary do not fit the model")
        if not all(isinstance(origin[key], str | None) for key in ("text_column", "id_column")):
            raise ValueError("a column's name is not text")
        analysis = cls(model, preparation, names, origin)
        analysis._scale = NoveltyScale.from_array(archive.arrays["novelty"])
        if analysis._n_rows < 1 or not analysis.summary:
            raise ValueError("the record of the fit is incomplete")
        analysis._own_files.add(_digest(model_file))
        documents = model_file.with_name(folder.DOCUMENTS)
        if model_file.name == folder.MODEL and documents.is_file():
            analysis._documents = documents
        return analysis


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
