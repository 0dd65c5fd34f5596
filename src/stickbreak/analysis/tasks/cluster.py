"""Clusters: one for each row, of text or of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, overload

import numpy as np
import pandas as pd

from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.data.reading import Intake, read_any
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.tables import TableColumns
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import (
    AreaOptions,
    CleaningOptions,
    EncoderOptions,
    FitOptions,
    NumberOptions,
    RoleOptions,
    level,
)
from stickbreak.analysis.run import run
from stickbreak.analysis.tasks.screening import structure_doubts, with_structure, with_weighing
from stickbreak.analysis.tasks.task import Task
from stickbreak.fitted.items import as_points
from stickbreak.inference.dp_mixture.compiling import expect_word_mixture
from stickbreak.inference.em.ngram_models import MAX_ORDER
from stickbreak.inference.held_out.groups import LEAST_TESTED_ROWS
from stickbreak.models.base import AnyEstimator
from stickbreak.models.dp_embedded import DPEmbeddedMixture
from stickbreak.models.dp_gaussian import DPGaussianMixture
from stickbreak.models.dp_multinomial import DPMultinomialMixture
from stickbreak.models.dp_table import DPTableMixture
from stickbreak.models.gaussian_mixture import GaussianMixture
from stickbreak.models.ngram_mixture import NGramMixture
from stickbreak.report.methods import groups_doubt
from stickbreak.validation import whole_number

DETAIL = {"coarse": 3.0, "normal": 1.0, "fine": 0.4}  # For text, times the usual word prior.


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(FitOptions):
    k: Annotated[int | None, partial(whole_number, most=100_000)] = None
    numbers: NumberOptions
    encoder: EncoderOptions
    roles: RoleOptions
    grouping: AreaOptions
    cleaning: CleaningOptions
    detail: Annotated[float, partial(level, DETAIL)] = DETAIL["normal"]
    order: Annotated[int, partial(whole_number, most=MAX_ORDER)] = 1
    hard: bool = False
    dimensions: Annotated[int | None, whole_number] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.encoder.embed is not False or self.numbers.embeddings is not None:
            self.refuse("A model with embeddings is not one of N-grams", "order", "hard")
        if self.k:
            self.refuse("-k fixes the number of clusters", "detail")
        else:
            self.refuse("Without -k the model is not one of N-grams", "order", "hard")


class FindClusters(Task[ClusterOptions]):
    kind = "cluster"

    def read(self, reader: Reader, options: ClusterOptions) -> Intake:
        in_order = options.order > 1
        rules = options.cleaning.rules() | {"keep_function_words": in_order}
        intake = read_any("cluster", reader, options, options.dimensions, **rules)
        if options.grouping.given:
            self.check_areas(intake.data)
        if isinstance(intake.data, NumberColumns):
            is_tested = int(intake.batch.usable.sum()) >= LEAST_TESTED_ROWS
            return intake if options.k else intake.noting(groups_tested=is_tested)
        # The test for structure is blind to word order, and to groups of one-word answers.
        if in_order:
            return intake
        if type(intake.data) is Text and not (options.k or reader.is_dry_run):
            expect_word_mixture()
        tokens = intake.batch.tokens
        if np.median(tokens[tokens > 0]) > 1:
            intake = with_structure(intake, reader.work)
        return (
            with_weighing(intake, reader.work) if isinstance(intake.data, EmbeddedText) else intake
        )

    def estimator(self, intake: Intake, options: ClusterOptions) -> AnyEstimator:
        data, k, scale = intake.data, options.k, None
        if isinstance(data, EmbeddedText):
            weighing = {n: intake.provenance.facts[n] for n in ("signal", "use_words")}
            return DPEmbeddedMixture(k, word_prior_scale=options.detail, **weighing)
        if isinstance(data, NumberColumns):
            options.refuse("The model is of numbers", "order", "hard")
            if isinstance(data, TableColumns):
                return DPTableMixture(k, detail=options.detail)
            if data.reduction:  # Scaling each component would blow the least up to the most.
                points = as_points(data.encode(intake.batch)[0])
                scale = float(np.sqrt(points.var(axis=0).mean())) or None
            return (
                GaussianMixture(k, scale=scale)
                if k
                else DPGaussianMixture(scale=scale, detail=options.detail)
            )
        if k:
            return NGramMixture(
                k, order=options.order, assignment="hard" if options.hard else "soft"
            )
        return DPMultinomialMixture(word_prior_scale=options.detail)

    def divider(self, intake: Intake, k: int | None) -> AnyEstimator:
        return self.estimator(intake, ClusterOptions.parse({"k": k}))

    def doubts(self, file: ModelFile) -> Iterator[str]:
        yield from structure_doubts(file)
        summary = {"input": file.provenance.to_json(), "n_major": int(file.model.major.sum())}
        if doubt := groups_doubt(summary, file.column_roles()):
            yield doubt

    def doubts_of_answers(self, file: ModelFile, documents: pd.DataFrame) -> Iterator[str]:
        n_wanted = file.estimator.get_params().get("n_components") or len(file.names)
        if n_empty := n_wanted - documents["cluster"].nunique():
            yield (
                f"No row falls in {n_empty:,} of the {n_wanted:,} clusters, so the rows "
                "hold fewer than that; try a smaller number with -k."
            )


TASK = FindClusters()


@overload
def cluster(source: Any, *, dry_run: Literal[False] = False, **options: Any) -> Analysis: ...
@overload
def cluster(source: Any, *, dry_run: Literal[True], **options: Any) -> dict[str, Any]: ...
@ClusterOptions.shown_on
def cluster(source: Any, *, dry_run: bool = False, **options: Any) -> Analysis | dict[str, Any]:
    """Put each text, or each row of a table or an array, in one cluster.

    Without `k` a Dirichlet-process mixture finds their number. What a table's columns hold decides
    how they are used, unless `text`, `columns`, `ignore` or `categories` say. Texts are clustered
    by their meaning too if they come with `embeddings`, or with `embed`: True, an encoder's name or
    folder, or an object with `encode`. The rest is as for `topics`.
    """
    return run(TASK, source, ClusterOptions.parse(options), dry_run)
