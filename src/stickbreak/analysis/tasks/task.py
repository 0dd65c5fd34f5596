"""What the runner and an analysis ask of a task. The defaults suit those without labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_words import by_divergence
from stickbreak.analysis.documents import AnswerColumns
from stickbreak.analysis.options import FitOptions, Limits
from stickbreak.arrays import Ints
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.models.base import AnyEstimator
from stickbreak.wording import plural

if TYPE_CHECKING:
    from stickbreak.analysis.job import Job
    from stickbreak.analysis.model_file import ModelFile

TaskOptions = TypeVar("TaskOptions", bound=FitOptions)

Change: TypeAlias = Literal["update", "rename", "edit"]

_MODULES = {"topic": "topics", "cluster": "cluster", "class": "classify"}  # Each has a `TASK`.


class Task(ABC, Generic[TaskOptions]):
    kind: ClassVar[Literal["topic", "cluster", "class"]]  # What it finds.
    step = "sweep"  # What its checkpoints count.
    has_areas = True
    rank_words = staticmethod(by_divergence)

    @abstractmethod
    def read(self, reader: Reader, options: TaskOptions) -> Intake: ...

    @abstractmethod
    def estimator(self, intake: Intake, options: TaskOptions) -> AnyEstimator: ...

    def divider(self, intake: Intake, k: int | None) -> AnyEstimator:
        """What finds the parts of one component, given its rows."""
        raise InputError(f"A {self.kind} cannot be split.")

    def answer_columns(self, names: tuple[str, ...]) -> AnswerColumns:
        return AnswerColumns(names, self.kind)

    def account(self, intake: Intake) -> dict[str, Any]:
        """What a dry run shows."""
        data, batch, provenance, *_ = intake
        read = {n: getattr(provenance, n) for n in ("rows", "text_column", "id_column", "encoding")}
        return read | data.account(batch, provenance.facts)

    def training_rows(self, intake: Intake) -> tuple[Batch, Ints | None]:
        return intake.batch, None

    def limited(self, job: "Job", limits: Limits) -> "Job":
        """Give a new or resumed job its limits."""
        done = job.finished_at or (job.checkpoint.position.iteration if job.checkpoint else 0)
        if limits.sweeps and limits.sweeps < done:
            raise InputError(f"This fit has run {done:,} sweeps; give --sweeps a larger total.")
        job.estimator.set_params(**limits.parameters())
        return job

    def doubts(self, file: "ModelFile") -> Iterator[str]:
        """Say why not to trust a model that was just fitted or updated."""
        return iter(())

    def doubts_of_answers(self, file: "ModelFile", documents: pd.DataFrame) -> Iterator[str]:
        """The same, given the answers for all the rows that it was fitted to."""
        return iter(())

    def check_change(self, change: Change) -> None:
        """Refuse what cannot be done to this task's models."""

    def check_areas(self, data: DataKind) -> None:
        if not self.has_areas:
            raise InputError(f"Only topics and clusters form areas, not {plural(self.kind)}.")
        if not data.vocabulary:
            raise InputError(
                "Areas come from shared words, and these rows are numbers; for broader clusters "
                "give --detail coarse or -k, or merge some."
            )

    def table_names(self, intake: Intake) -> list[str]:
        """The keys that `tables` will have."""
        return []

    def tables(self, file: "ModelFile") -> dict[str, pd.DataFrame]:
        """Any beside the components, words and documents, by the stem of their file."""
        return {}

    def for_report(self, file: "ModelFile") -> dict[str, Any]:
        """Its parts of `report.Content`."""
        return {}

    def agreement(
        self, labels: pd.Series, answers: pd.DataFrame, names: tuple[str, ...]
    ) -> dict[str, Any]:
        nmi, adjusted_rand, n_rows = quality.agreement(labels, answers["name"])
        return {"labelled_rows": n_rows, "nmi": nmi, "adjusted_rand": adjusted_rand}


def task_that_finds(kind: str) -> Task[FitOptions]:
    task: Task[FitOptions] = import_module(f"stickbreak.analysis.tasks.{_MODULES[kind]}").TASK
    return task
