"""How well a model does on rows that it was not fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ApplyOptions, Seed
from stickbreak.analysis.output.comparisons import user_labels
from stickbreak.errors import InputError
from stickbreak.fitted.protocol import Scoring
from stickbreak.parallel.threads import Threads
from stickbreak.sources.cells.columns import match_column
from stickbreak.wording import plural


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(ApplyOptions):
    label: str | None = None
    estimator: str = "left-to-right"
    effort: int | None = None
    seed: Seed = 0


def evaluate(
    file: ModelFile, batch: Batch, options: EvaluateOptions, threads: Threads
) -> dict[str, Any]:
    if not file.columns.mixed_membership:
        options.refuse("Only topic models have a choice of estimator", "estimator", "effort")
    if not batch.usable.any():
        raise InputError("No row has anything that the model can score; check the columns.")
    fitted_to = file.provenance.options.get("label")
    column = options.label or match_column(batch.rows.columns[1:], fitted_to)
    labels = user_labels(batch.rows, column, file.provenance.id_column) if column else None

    scoring = Scoring(options.estimator, options.effort, options.seed)
    scores: dict[str, Any] = {"rows": len(batch), "scored_rows": int(batch.usable.sum())}
    scores |= file.data.fit_scores(
        batch, file.data.likelihoods(batch, file.model, threads, scoring)
    )
    if measures := file.description.word_scores(batch):
        scores |= {
            name: float(np.mean(by_id[file.pools.major])) for name, by_id in measures.items()
        }
        table = file.components().filter(["id", "name", "share", "major", "words"])
        scores[plural(file.task.kind)] = table.join(pd.DataFrame(measures), on="id")
    if labels is not None:
        scores |= file.task.agreement(labels, file.answers(batch, threads), file.names)
    return scores
