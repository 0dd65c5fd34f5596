"""What every analysis can do, whatever its model finds."""

import hashlib
import json
import platform
from abc import ABC, abstractmethod
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from stickbreak._version import __version__
from stickbreak.analysis import folder, options
from stickbreak.analysis.folder import PathLike, Writer
from stickbreak.analysis.job import Job
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.reading import announce
from stickbreak.analysis.rows import column_type, documents_table, source_rows
from stickbreak.analysis.spreadsheet import read_csv, write_csv
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.models.base import Model
from stickbreak.models.catalogue import MODELS
from stickbreak.sources import Source, read_documents
from stickbreak.storage import Archive, reporting_damage, write_archive
from stickbreak.text import Preparation

_Model = TypeVar("_Model", bound=Model)


class Analysis(ABC, Generic[_Model]):
    """A fitted model, with the preparation that feeds it and the tables that describe it."""

    kind: ClassVar[str]  # What the model finds, as a singular noun.

    def __init__(
        self, model: _Model, preparation: Preparation, names: list[str], origin: dict[str, Any]
    ) -> None:
        self.model = model
        self._preparation, self._names, self._origin = preparation, names, origin
        self._documents: pd.DataFrame | Path | None = None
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
    def _name_new_components(self) -> None: ...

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
        documents = read_documents(
            source,
            text=text,
            id=id,
            encoding=encoding,
            usual_text=self._origin["text_column"],
            usual_id=self._origin["id_column"],
        )
        announce(documents, narrator)
        with narrator.working(), self.model._using(n_jobs=options.n_jobs(jobs)):
            answers = self._answers(self._preparation.encode(documents.texts))
        return documents_table(source_rows(documents), answers)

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
            analysis = cls(model, job.preparation, [], job.origin)
            analysis._name_new_components()
            analysis._documents = documents_table(job.rows, analysis._answers(job.corpus))
        analysis._job = job
        if output:
            analysis.save(output, force=True)
        return analysis

    def _to_archive(self) -> Archive:
        model = self.model._to_archive()
        manifest = {
            "finds": self.kind,
            "written_by": __version__,
            "model": model.manifest,
            "preparation": self._preparation.to_json(),
            "names": self._names,
            "origin": self._origin,
        }
        return Archive(manifest, model.arrays)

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
        analysis._own_files.add(_digest(model_file))
        documents = model_file.with_name(folder.DOCUMENTS)
        if model_file.name == folder.MODEL and documents.is_file():
            analysis._documents = documents
        return analysis


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
