"""Rows that a model makes up, by its own generative story."""

import numpy as np
import pandas as pd

from stickbreak.analysis.findings import Findings
from stickbreak.analysis.rows import source_rows
from stickbreak.errors import InputError


def sample(findings: Findings, n: int, length: float | None, seed: int) -> pd.DataFrame:
    model, encoder, layout = findings.model, findings.encoder, findings.layout
    if encoder.columns:
        if length is not None:
            raise InputError("This model makes numbers, which have no length; drop --length.")
        points, found = model.sample(n, random_state=seed)
        values = encoder.reduction.restore(points) if encoder.reduction else points
        made, ids = pd.DataFrame(values, columns=encoder.columns), found.tolist()
    else:
        lengths, words, sources = model._generate(n, length, seed)[:3]
        cuts, vocabulary = lengths.cumsum()[:-1], np.array(encoder.vocabulary, object)
        made = pd.DataFrame({"text": [" ".join(p) for p in np.split(vocabulary[words], cuts)]})
        ids = [
            np.bincount(part).argmax() if len(part) else None for part in np.split(sources, cuts)
        ]

    answers = pd.Series(ids, dtype="Int64")
    if layout.classes:
        answers = answers.map(pd.Series(layout.classes))
    rows = source_rows([str(row) for row in range(1, n + 1)], made)
    return layout.joined(rows, answers.to_frame(layout.answer))
