"""Rows that a model makes up, by its own generative story."""

from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.findings import Findings
from stickbreak.analysis.rows import source_rows
from stickbreak.errors import InputError
from stickbreak.models.base import fitted_model


def sample(findings: Findings, n: int, length: float | None, seed: int) -> pd.DataFrame:
    model, encoder, layout = findings.model, findings.encoder, findings.layout
    if encoder.columns:
        if length is not None:
            raise InputError("This model makes numbers, which have no length; drop --length.")
        points, found = model.sample(n, random_state=seed)
        values = encoder.reduction.restore(points) if encoder.reduction else points
        made, ids = pd.DataFrame(values, columns=encoder.columns), found.tolist()
    else:
        corpus: Any
        corpus, found = fitted_model(model).generate(n, length, np.random.default_rng(seed))
        words = np.split(
            np.array(encoder.vocabulary, object)[corpus.words], corpus.passage_starts[1:-1]
        )
        made = pd.DataFrame({"text": list(map(" ".join, words))})
        ids = [id if len(part) else None for id, part in zip(found, words, strict=True)]

    answers = pd.Series(ids, dtype="Int64")
    if layout.classes:
        answers = answers.map(pd.Series(layout.classes))
    rows = source_rows([str(row) for row in range(1, n + 1)], made)
    return layout.joined(rows, answers.to_frame(layout.answer))
