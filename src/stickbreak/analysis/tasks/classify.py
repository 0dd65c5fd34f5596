"""Classes: one generative model for each label."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, cast, overload

import numpy as np
import pandas as pd

from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.reading import Intake, read_any
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.tables import TableColumns
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.describe.by_words import by_count, spelled
from stickbreak.analysis.documents import AnswerColumns
from stickbreak.analysis.job import Job
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import (
    EncoderOptions,
    FitOptions,
    Limits,
    NumberOptions,
    RoleOptions,
)
from stickbreak.analysis.output.comparisons import user_labels
from stickbreak.analysis.run import run
from stickbreak.analysis.tasks.cluster import DETAIL
from stickbreak.analysis.tasks.task import Change, Task
from stickbreak.arrays import Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.fitted.classes import Classes
from stickbreak.fitted.history import plain, recipe_of
from stickbreak.inference.calibration import calibration_error
from stickbreak.models.classifier import USUAL_CANDIDATES, GenerativeClassifier, usual_estimator
from stickbreak.models.dp_embedded import DPEmbeddedMixture
from stickbreak.models.dp_gaussian import DPGaussianMixture
from stickbreak.models.dp_table import DPTableMixture
from stickbreak.models.gaussian_mixture import GaussianMixture
from stickbreak.models.support.labels import MAX_CLASSES
from stickbreak.sources.cells.columns import folded, listed
from stickbreak.validation import whole_number
from stickbreak.wording import counted

_EFFECTIVE_DIMENSIONS = [5, 30, 100]  # What a vector may count as, beside the words.
_REFUSALS = {
    "update": "A classifier is calibrated on all of its rows at once, so it cannot be updated; "
    "run classify on the old and the new rows together.",
    "rename": "Classes are named by their labels; change those, and classify again.",
    "edit": "Classes come from their labels and are calibrated together, so they take no edits; "
    "change the labels or give --stop-words, and classify again.",
}


@dataclass(frozen=True, kw_only=True)
class ClassOptions(FitOptions):
    k: Annotated[int | None, partial(whole_number, most=1000)] = None
    numbers: NumberOptions
    encoder: EncoderOptions
    roles: RoleOptions
    label: str = ""
    folds: Annotated[int, partial(whole_number, least=2, most=100)] = 3
    dimensions: Annotated[int | None, whole_number] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if "label" not in self.given:
            raise InputError("A classifier needs labels; name their column with --label.")


class Classify(Task[ClassOptions]):
    kind = "class"
    has_areas = False
    step = "round"

    def read(self, reader: Reader, options: ClassOptions) -> Intake:
        data, batch, provenance, *_ = read_any("classify", reader, options, options.dimensions)
        labels = user_labels(batch.rows, options.label, provenance.id_column)
        codes, classes = pd.factorize(labels.where(batch.usable), sort=True)
        if not 2 <= labels.nunique() <= MAX_CLASSES:
            raise InputError(
                f"The column {options.label!r} holds {counted(labels.nunique(), 'class')}, and a "
                f"classifier needs from 2 to {MAX_CLASSES:,}; choose another with --label."
            )
        if lacking := sorted(set(labels.dropna()).difference(classes)):
            raise InputError(
                f"No row labelled {listed(lacking)} has usable words or numbers; "
                "add one that has, lower --min-count, or clear the label."
            )
        n = int(np.count_nonzero(codes >= 0))
        reader.work.say(
            f"Learning {counted(len(classes), 'class')} from {counted(n, 'labelled row')}."
        )
        intake = Intake(data, batch, provenance, tuple(classes), codes.astype(np.int64))
        return intake.noting(labelled_rows=n)

    def estimator(self, intake: Intake, options: ClassOptions) -> GenerativeClassifier:
        k, classifier = options.k, partial(GenerativeClassifier, cv=options.folds, candidates={})
        if isinstance(intake.data, TableColumns):
            return classifier(DPTableMixture(k))
        if isinstance(intake.data, EmbeddedText):
            broad = DPEmbeddedMixture(k, word_prior_scale=DETAIL["coarse"], max_iter=40, tol=0)
            return classifier(broad, candidates={"effective_dimensions": _EFFECTIVE_DIMENSIONS})
        if not isinstance(intake.data, Text):
            return classifier(GaussianMixture(k) if k else DPGaussianMixture())
        if k:
            return classifier(usual_estimator().set_params(n_components=k))
        return classifier(usual_estimator(), candidates=USUAL_CANDIDATES)

    def answer_columns(self, names: tuple[str, ...]) -> AnswerColumns:
        return AnswerColumns(names, "label", "label", tuple(f"probability_{n}" for n in names))

    def account(self, intake: Intake) -> dict[str, Any]:
        return super().account(intake) | {"classes": list(intake.names)}

    def training_rows(self, intake: Intake) -> tuple[Batch, Ints]:
        labels = np.asarray(intake.labels, np.int64)
        return intake.batch.take(np.flatnonzero(labels >= 0)), labels[labels >= 0]

    def limited(self, job: Job, limits: Limits) -> Job:
        """The limits are for each class's fits, so rounds that had other limits are run again."""
        classifier, intake = cast(GenerativeClassifier, job.estimator), job.intake
        assert classifier.estimator is not None
        parameters = limits.parameters()
        if limits.max_time is not None:  # Plain numbers are tried in two scalings.
            n_scalings = 1 if isinstance(intake.data, Text | TableColumns) else 2
            n_tried = max(map(len, (classifier.candidates or {}).values()), default=n_scalings)
            parameters["max_time"] /= len(intake.names) * (n_tried * classifier.cv + 1)
        before = recipe_of(classifier)
        classifier.estimator.set_params(**parameters)
        asked = {n: value for n, value in intake.provenance.options.items() if n != "max_time"}
        provenance = replace(intake.provenance, options=asked | plain(dict(limits.given)))
        job = replace(job, intake=intake._replace(provenance=provenance))
        return job if recipe_of(classifier) == before else replace(job, checkpoint=None)

    def check_change(self, change: Change) -> None:
        raise InputError(_REFUSALS[change])

    def table_names(self, intake: Intake) -> list[str]:
        return ["confusion", "topics"] if isinstance(intake.data, Text) else ["confusion"]

    def tables(self, file: ModelFile) -> dict[str, pd.DataFrame]:
        model, actual = cast(Classes, file.model), pd.Index(file.names, name="actual")
        tables = {"confusion": pd.DataFrame(model.confusion, actual, actual.rename("predicted"))}
        if isinstance(file.data, Text):
            rows = [
                (id, file.names[id], share, words)
                for id, topics in enumerate(model.models)
                for share, words in zip(
                    topics.weights,
                    spelled(by_count(topics.word_profile.counts), file.data.vocabulary),
                    strict=True,
                )
            ]
            tables["topics"] = pd.DataFrame(rows, columns=["id", "name", "share", "words"])
        return tables

    def for_report(self, file: ModelFile) -> dict[str, Any]:
        tables = self.tables(file)
        counts = tables["confusion"].stack().rename("rows").reset_index()  # type: ignore[call-overload]
        return {
            "accuracy": float(cast(Classes, file.model).cross_validation["accuracy"].iloc[0]),
            "confusion": counts[counts["rows"] > 0],
            "class_topics": tables.get("topics"),
        }

    def agreement(
        self, labels: pd.Series, answers: pd.DataFrame, names: tuple[str, ...]
    ) -> dict[str, Any]:
        both = labels.notna() & answers["label"].notna()
        if not both.any():
            raise InputError(
                "No row has both a label and an answer, so there is nothing to compare."
            )
        actual, predicted = labels[both].map(folded), answers["label"][both].map(folded)
        if len(unknown := labels[both][~actual.isin(list(map(folded, names)))]):
            message = (
                f"The model has no class {listed(sorted(set(unknown)))}, so "
                f"{counted(len(unknown), 'row')} must count as wrong."
            )
            warnings.warn(message, StickbreakWarning, stacklevel=4)
        right = np.asarray(actual == predicted, float)
        return {
            "labelled_rows": len(right),
            "accuracy": float(right.mean()),
            "calibration_error": calibration_error(answers["probability"][both].to_numpy(), right),
        }


TASK = Classify()


@overload
def classify(source: Any, *, dry_run: Literal[False] = False, **options: Any) -> Analysis: ...
@overload
def classify(source: Any, *, dry_run: Literal[True], **options: Any) -> dict[str, Any]: ...
@ClassOptions.shown_on
def classify(source: Any, *, dry_run: bool = False, **options: Any) -> Analysis | dict[str, Any]:
    """Learn the labels in the column `label`, and predict one for every row.

    Each class gets LDA for text, or a Dirichlet-process mixture for a table or for texts with
    embeddings. Held-out folds choose the topics a class, unless `k` fixes them, and calibrate the
    probabilities. The rest is as for `cluster`.
    """
    return run(TASK, source, ClassOptions.parse(options), dry_run)
