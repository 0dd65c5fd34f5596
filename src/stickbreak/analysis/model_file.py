"""All that model.sbk holds: a fitted model, and what is needed to feed it and to read it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import pandas as pd

from stickbreak._version import __version__
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.reading import stored_kind
from stickbreak.analysis.describe.description import Description
from stickbreak.analysis.describe.survey import Survey, passage_shares
from stickbreak.analysis.documents import AnswerColumns
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.tasks.task import Task, task_that_finds
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.fitted.items import Items
from stickbreak.fitted.novelty import NoveltyScale, learn_scale
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.threads import Threads
from stickbreak.models import catalogue
from stickbreak.models.base import AnyEstimator, Outcome, fitted_model
from stickbreak.models.support.seed_words import checked_seeds
from stickbreak.storage import Archive, nested, within


@dataclass(frozen=True)
class ModelFile:
    task: Task[Any]
    estimator: AnyEstimator  # For users, and to update from.
    data: DataKind
    provenance: Provenance
    names: tuple[str, ...]  # By id, which is a component's index in the model.
    novelty: NoveltyScale  # Of whole rows, which may have several passages and unknown words.
    coherence: tuple[float, ...] = ()  # Of each component's words, when it was found.
    survey: Survey | None = None  # Only topics have one, and not those saved in format 1.

    @property
    def model(self) -> FittedModel:
        return fitted_model(self.estimator)

    @property
    def columns(self) -> AnswerColumns:
        columns = self.task.answer_columns(self.names)
        if not self.survey:
            return columns
        return replace(columns, apart=self.survey.apart, seeds=self.seeds)

    @property
    def seeds(self) -> list[list[int]]:
        """The words of each seeded topic, as indices into the vocabulary."""
        given = self.estimator.get_params(deep=False).get("seed_words")
        return checked_seeds(given, len(self.data.vocabulary))

    @cached_property
    def description(self) -> Description:
        return self.data.describe(self.model, (self.survey or self.task).rank_words)

    def components(self) -> pd.DataFrame:
        """One row a component, largest first."""
        model = self.model
        table = {"id": range(len(self.names)), "name": self.names, "share": model.weights}
        table |= {"major": model.major, **self.description.columns()}
        if model.stability is not None:
            table["stability"] = model.stability
        table |= self.survey.columns() if self.survey else {}
        by_id = pd.DataFrame(table)
        return by_id.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def column_roles(self) -> pd.DataFrame | None:
        """How each column of a table is used, from the one that best separates the components."""
        if not (uses := self.provenance.facts.get("column_roles")):
            return None
        table = pd.DataFrame(uses)
        table.insert(3, "separation", table["column"].map(self.description.separations()))
        return table.sort_values("separation", ascending=False, kind="stable", ignore_index=True)

    def answers(self, batch: Batch, threads: Threads) -> pd.DataFrame:
        return self.columns.table(
            batch, self.data.explain(batch, self.model, threads), self.novelty
        )

    def having_fitted(
        self,
        items: Items,
        batch: Batch,
        outcome: Outcome[FittedModel],
        threads: Threads,
        classes: Ints | None = None,
    ) -> Self:
        """Bring the rest up to date with the rows that the estimator has just learned from."""
        model, left_out = outcome.model, outcome.left_out_fits
        labels, is_first = outcome.row_attributes.get("labels_", classes), not self.novelty.n_items
        data = self.data.after_fit(batch, labels, model.n_components, is_first)
        novelty = learn_scale(model, items, batch.tokens, left_out, self.novelty, threads)
        file = replace(self, data=data, novelty=novelty)

        @cache
        def shares() -> CountMatrix:
            return passage_shares(
                run.by_passage for run in self.data.explain(batch, model, threads)
            )

        if self.survey:
            file = replace(file, survey=self.survey.adding(batch.corpus, shares()))
        elif self.columns.mixed_membership and is_first:
            file = replace(
                file, survey=Survey.first(batch.corpus, shares(), model, len(self.names))
            )
        coherence = (*self.coherence, *file.description.coherence(batch, len(self.coherence)))
        names, defaults = list(self.names), file.description.new_names(self.names, batch, shares)
        for id, name in enumerate(defaults, len(names)):
            while not name or name in names:
                name = f"{name} ({id})" if name else f"{self.task.kind} {id}"
            names.append(name)
        return replace(file, names=tuple(names), coherence=coherence)

    def having_answered(self, documents: pd.DataFrame) -> Self:
        """Count the main topics of the rows that were fitted last."""
        survey = self.survey and self.survey.counting(self.columns.ids(documents))
        return replace(self, survey=survey)

    def to_archive(self) -> Archive:
        model, data = self.model.to_archive(), self.data.to_archive()
        manifest = {
            "finds": self.task.kind,
            "written_by": __version__,
            "model": model.manifest,
            **data.manifest,
            "names": self.names,
            "coherence": self.coherence,
            "origin": self.provenance.to_json(),
        }
        arrays = model.arrays | data.arrays | {"novelty": self.novelty.to_array()}
        return Archive(
            manifest, arrays | nested("survey", self.survey.to_arrays() if self.survey else {})
        )

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """Rebuild what `to_archive` returned, or raise ValueError."""
        manifest, arrays = archive
        model = catalogue.read_model(Archive(manifest["model"], arrays))
        survey = within("survey", arrays)
        file = cls(
            task_that_finds(manifest["finds"]),
            catalogue.holding(model),
            stored_kind(archive),
            Provenance.from_json(manifest["origin"]),
            tuple(map(str, manifest["names"])),
            NoveltyScale.from_array(arrays["novelty"]),
            tuple(map(float, manifest["coherence"])),
            Survey.from_arrays(survey, model.n_components, model.n_features) if survey else None,
        )
        n = len(file.description.terms())  # Describing it checks the model against the data.
        if len(file.names) != n or len(file.coherence) != (n if file.data.vocabulary else 0):
            raise ValueError("the parts of the model do not fit each other")
        return file
