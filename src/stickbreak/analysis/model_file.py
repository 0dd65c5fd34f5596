"""All that model.sbk holds: a fitted model, and what is needed to feed it and to read it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak._version import __version__
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.reading import stored_kind
from stickbreak.analysis.describe.areas import Areas, area_name
from stickbreak.analysis.describe.description import Description
from stickbreak.analysis.describe.survey import Survey, passage_shares
from stickbreak.analysis.documents import LEAST_SHARE, AnswerColumns
from stickbreak.analysis.edits import Edit, Pools
from stickbreak.analysis.options import AreaOptions
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.tasks.task import Task, task_that_finds
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.fitted.items import Items
from stickbreak.fitted.novelty import NoveltyScale, learn_scale
from stickbreak.fitted.protocol import FittedModel
from stickbreak.models import catalogue
from stickbreak.models.base import AnyEstimator, Outcome, fitted_model
from stickbreak.models.support.seed_words import checked_seeds
from stickbreak.parallel.threads import Threads
from stickbreak.sources import match_column
from stickbreak.storage import Archive, checked, nested, within
from stickbreak.wording import counted, plural


@dataclass(frozen=True)
class ModelFile:
    task: Task[Any]
    estimator: AnyEstimator  # For users, and to update from.
    data: DataKind
    provenance: Provenance
    names: tuple[str, ...]  # By id, which is a component's index in the model.
    novelty: NoveltyScale  # Of whole rows, which may have several passages and unknown words.
    coherence: tuple[float, ...] = ()  # Of each component's words, when they last changed.
    survey: Survey | None = None  # Only topics have one, and not those saved in format 1.
    edits: tuple[Edit, ...] = ()
    areas: Areas | None = None  # Only topics and clusters of text have them, from format 2 on.
    row_counts: Ints | None = None  # Of the rows whose answer each is. Not for classes or format 1.

    @property
    def model(self) -> FittedModel:
        """It has every id that was ever in use; `pools` says which still are."""
        return fitted_model(self.estimator)

    @cached_property
    def pools(self) -> Pools:
        return Pools.after(self.edits, self.model)

    @cached_property
    def columns(self) -> AnswerColumns:
        areas = self.areas.cut(self.pools.live) if self.areas else None
        columns = replace(self.task.answer_columns(self.names), live=self.pools.live, areas=areas)
        if self.areas and self.areas.is_name_taken:
            columns = replace(columns, area="broad_area")
        if not self.pooled_survey:
            return columns
        return replace(columns, apart=self.pooled_survey.apart, seeds=self.seeds)

    @property
    def seeds(self) -> list[list[int]]:
        """The words of each seeded topic, as vocabulary indices. One that was merged has none."""
        given = self.estimator.get_params(deep=False).get("seed_words")
        seeds = checked_seeds(given, len(self.data.vocabulary))
        is_alone = self.pools.live & (self.pools.n_members == 1)
        return [words if is_alone[id] else [] for id, words in enumerate(seeds)]

    @cached_property
    def pooled_survey(self) -> Survey | None:
        return self.survey and self.survey.pooled(self.pools)

    @cached_property
    def pooled_row_counts(self) -> Ints | None:
        """A component that is newer than the latest count has no rows yet."""
        if (counts := self.row_counts) is None:
            return None
        padded = np.pad(counts, (0, self.model.n_components - len(counts)))
        return self.pools.summed(padded).astype(np.int64)

    @cached_property
    def description(self) -> Description:
        return self.data.describe(self.pools, (self.pooled_survey or self.task).rank_words)

    def components(self) -> pd.DataFrame:
        """One row a component, largest first."""
        pools = self.pools
        table = {"id": range(len(self.names)), "name": self.names, "share": pools.weights}
        table |= {"major": pools.major, **self.description.columns()}
        if (stability := self.model.stability) is not None:
            table["stability"] = np.where(pools.n_members == 1, stability, np.nan)
        table |= self.pooled_survey.columns() if self.pooled_survey else {}
        if (counts := self.pooled_row_counts) is not None:
            table["documents" if self.data.vocabulary else "rows"] = counts
            if not self.columns.mixed_membership:  # The sampler's own counts differ a little.
                table["share"] = counts / max(counts[pools.live].sum(), 1)
        live = self.with_areas(self.of_live(pd.DataFrame(table)))
        if pools.dropped.any():  # A description may bring shares of its own.
            live["share"] /= live["share"].sum() or 1
        return live.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def of_live(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of a table whose `id` is still in use."""
        return table[table["id"].isin(np.flatnonzero(self.pools.live))].reset_index(drop=True)

    def with_areas(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the area of each row's `id`, if there are areas."""
        areas = self.columns.areas
        return table if areas is None else table.assign(area=areas[table["id"].to_numpy(int)])

    @cached_property
    def area_table(self) -> pd.DataFrame | None:
        """One row an area, largest first. It is described as if its members were merged."""
        if not (self.areas and (preparation := self.data.text_preparation)):
            return None
        members = self.components().groupby("area").agg({"id": tuple, "name": tuple})
        merges = (Edit("merge", ids) for ids in members["id"])
        pooled = replace(self, edits=(*self.edits, *merges)).components()
        own = members.loc[pooled["area"]]
        names = map(partial(area_name, language=preparation.language), pooled["words"], own["name"])
        table = {"id": pooled["area"], "name": list(names), "share": pooled["share"]}
        table[plural(self.task.kind)] = [" ".join(map(str, ids)) for ids in own["id"]]
        return pd.DataFrame(table).join(pooled.filter(["words", "documents"]))

    def area_doubts(self) -> Iterator[str]:
        live, kinds = self.pools.live, plural(self.task.kind)
        if self.areas and (n := len(set(self.areas.cut(live)[live]))) < self.areas.wanted:
            yield f"The major {kinds} make only {counted(n, 'area')}, each on its own."

    def words(self) -> pd.DataFrame | None:
        table = self.description.words_table()
        return None if table is None else self.with_areas(self.of_live(table))

    def profiles(self) -> pd.DataFrame | None:
        if (table := self.description.profiles_table()) is None:
            return None
        table.insert(1, "name", table["id"].map(pd.Series(self.names)))
        return self.of_live(table)

    def column_roles(self) -> pd.DataFrame | None:
        """How each column of a table is used, from the one that best separates the components."""
        if not (uses := self.provenance.facts.get("column_roles")):
            return None
        table = pd.DataFrame(uses)
        table.insert(3, "separation", table["column"].map(self.description.separations()))
        return table.sort_values("separation", ascending=False, kind="stable", ignore_index=True)

    def explain(self, batch: Batch, threads: Threads) -> Iterator[ExplainedRows]:
        """As the edits have it. A row that holds little but what was dropped gets NaN."""
        pools = self.pools
        for rows, by_row, by_passage, surprises in self.data.explain(batch, self.model, threads):
            by_row, by_passage = pools.summed(by_row.T).T, pools.summed(by_passage.T).T
            if pools.dropped.any():
                kept = by_row * pools.live
                is_lost = (kept.max(axis=1) < LEAST_SHARE) & (kept.sum(axis=1) < 0.5)
                # Shares fill the gap. A cluster's probability stays, or it would look certain.
                totals = kept.sum(axis=1) if self.columns.mixed_membership else 1
                by_row = kept / np.where(is_lost, np.nan, totals)[:, None]
                surprises = np.where(is_lost, np.nan, surprises)
            yield ExplainedRows(rows, by_row, by_passage, surprises)

    def answers(self, batch: Batch, threads: Threads) -> pd.DataFrame:
        return self.columns.table(batch, self.explain(batch, threads), self.novelty)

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
        labels = None if labels is None else self.pools.leaders[labels]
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
        elif self.task.answer_columns(()).mixed_membership and is_first:
            file = replace(
                file, survey=Survey.first(batch.corpus, shares(), model, len(self.names))
            )
        if self.areas and (counts := file.description.word_counts()) is not None:
            file = replace(file, areas=self.areas.adding(counts))
        elif is_first and self.task.has_areas:
            file = file.growing_areas(batch, shares)
        new_ids = range(len(self.coherence), model.n_components)
        return file.naming(batch, shares).measuring(batch, new_ids)

    def growing_areas(self, batch: Batch, shares: Callable[[], CountMatrix]) -> Self:
        """Only a model with words gets any."""
        if (counts := self.description.word_counts()) is None:
            return self
        areas = Areas.grow(self.pools, counts, batch.corpus, shares())
        wanted = AreaOptions.among(self.provenance.options).areas
        is_taken = bool(match_column(batch.rows.columns, "area"))
        return replace(self, areas=replace(areas, wanted=wanted, is_name_taken=is_taken))

    def passage_shares(self, batch: Batch, threads: Threads) -> CountMatrix:
        return passage_shares(run.by_passage for run in self.explain(batch, threads))

    def naming(self, batch: Batch, shares: Callable[[], CountMatrix]) -> Self:
        """Name the components that have no name, each differently from all others."""
        names = [*self.names, *[""] * (self.model.n_components - len(self.names))]
        if all(names):
            return self
        for id, name in enumerate(self.description.names(names, batch, shares)):
            while not names[id] and (not name or name in names):
                name = f"{name} ({id})" if name else f"{self.task.kind} {id}"
            names[id] = name
        return replace(self, names=tuple(names))

    def measuring(self, batch: Batch, ids: Sequence[int]) -> Self:
        """Measure the coherence of some components afresh. Any that are new must be among them."""
        found = zip(ids, self.description.coherence(batch, ids), strict=False)
        return replace(
            self, coherence=tuple((dict(enumerate(self.coherence)) | dict(found)).values())
        )

    def recounted(self, batch: Batch, threads: Threads) -> Self:
        """Count afresh what describes the clusters of numbers, given all of the model's rows."""
        if not batch.values.size:
            return self
        ids = self.columns.ids(self.answers(batch, threads))
        ids = np.where(ids < 0, self.pools.dropped.argmax(), ids)  # They stay part of the whole.
        return replace(self, data=self.data.recounted(batch, ids, self.model.n_components))

    def having_answered(self, documents: pd.DataFrame, afresh: bool = False) -> Self:
        """Count the answers of the rows that were fitted last, or else of all rows."""
        earlier = 0 if afresh else self.pooled_row_counts
        if earlier is None or self.task.kind == "class":
            return self
        ids = self.columns.ids(documents)
        counts = np.bincount(ids[ids >= 0], minlength=self.model.n_components)
        return replace(self, row_counts=earlier + counts)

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
            "edits": [edit.to_json() for edit in self.edits],
        }
        arrays = model.arrays | data.arrays | {"novelty": self.novelty.to_array()}
        arrays |= nested("survey", self.survey.to_arrays() if self.survey else {})
        arrays |= nested("areas", self.areas.to_arrays() if self.areas else {})
        arrays |= {} if self.row_counts is None else {"row_counts": self.row_counts}
        return Archive(manifest, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """Rebuild what `to_archive` returned, or raise ValueError."""
        manifest, arrays = archive
        model = catalogue.read_model(Archive(manifest["model"], arrays))
        survey, areas = within("survey", arrays), within("areas", arrays)
        counts = arrays.get("row_counts", survey.get("documents"))  # Topics once kept them there.
        file = cls(
            task_that_finds(manifest["finds"]),
            catalogue.holding(model),
            stored_kind(archive),
            Provenance.from_json(manifest["origin"]),
            tuple(map(str, manifest["names"])),
            NoveltyScale.from_array(arrays["novelty"]),
            tuple(map(float, manifest["coherence"])),
            Survey.from_arrays(survey, model.n_components, model.n_features) if survey else None,
            tuple(Edit.from_json(edit, model.n_components) for edit in manifest.get("edits", ())),
            Areas.from_arrays(areas, model.n_components) if areas else None,
            None if counts is None else checked(counts, np.int64, (model.n_components,)),
        )
        n = len(file.description.terms())  # Describing it checks the model against the data.
        if len(file.names) != n or len(file.coherence) != (n if file.data.vocabulary else 0):
            raise ValueError("the parts of the model do not fit each other")
        if not file.pools.live.any():
            raise ValueError("the edits leave nothing")
        return file
