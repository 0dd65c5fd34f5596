"""A model's answers for a batch. Fitting, `apply` and `update` all get theirs here."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from stickbreak.analysis.batch import Batch
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.rows import DECIMALS
from stickbreak.arrays import Floats
from stickbreak.memory import scratch

Witness = Callable[[slice, Batch, Floats], None]  # Sees each part, and its passages' shares.


def answer(findings: Findings, batch: Batch, witness: Witness | None = None) -> pd.DataFrame:
    """Return the documents table. Only `ok` rows get an answer."""
    assert findings.scale is not None
    layout, n_components, n = findings.layout, len(findings.names), len(batch)
    columns = layout.spread(n_components)
    spread = scratch((len(columns), n), np.float64)
    best, probability, novelty = np.zeros(n, np.int64), np.zeros(n), np.zeros(n)
    for rows, part in batch.parts(n_components):
        shares, log_fits = _explain(findings, part)
        if witness:
            witness(rows, part, shares)
        shares = _by_row(part, shares)
        best[rows], probability[rows] = shares.argmax(axis=1), shares.max(axis=1)
        novelty[rows] = findings.scale(findings.surprises(part, log_fits))
        if columns:
            spread[:, rows] = shares.round(DECIMALS).T

    ids = pd.Series(best, dtype="Int64").where(batch.usable)
    names = named(ids, findings.names)
    answers = {
        "status": pd.Series(batch.status.tolist()),
        "tokens": batch.tokens,
        layout.answer: names if layout.classes else ids,
        "probability": probability.round(DECIMALS),
        "novelty": novelty.round(DECIMALS),
        **({} if layout.classes else {"name": names}),
    }
    table = [pd.DataFrame(answers), pd.DataFrame(spread.T, columns=columns, copy=False)]
    return layout.joined(batch.rows, pd.concat(table, axis=1))


def named(ids: pd.Series, names: tuple[str, ...]) -> pd.Series:
    return ids.map(pd.Series(names, dtype=object)).astype("string")


def _explain(findings: Findings, batch: Batch) -> tuple[Floats, Floats]:
    """Each passage's or point's weights over the components, and a log score of how it fits."""
    model = findings.model
    data = findings.encoder.model_input(batch, model)
    if batch.values is None:
        shares, log_fits = findings.explain(data)
        return shares, log_fits
    shares = np.full((len(batch), model.n_components_), np.nan)
    log_fits = np.full(len(batch), np.nan)
    if len(data):
        shares[batch.usable], log_fits[batch.usable] = findings.explain(data)
    return shares, log_fits


def _by_row(batch: Batch, shares: Floats) -> Floats:
    if batch.corpus is None or batch.values is not None:
        return shares
    totals = batch.corpus.sum_by_row(shares * batch.corpus.passage_lengths[:, None])
    return np.asarray(totals / np.where(batch.usable, batch.tokens, np.nan)[:, None])
