"""How well a model does on rows that it was not fitted to."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis import options as given
from stickbreak.analysis.answering import answer
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.focus import user_column
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.evaluation import quality
from stickbreak.evaluation.comparisons.contrasts import encode
from stickbreak.inference.calibration import calibration_error
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.models.base import fitted_model
from stickbreak.sources.cells.columns import folded, listed, match_column
from stickbreak.wording import counted, plural


def evaluate(findings: Findings, batch: Batch, options: Any) -> dict[str, Any]:
    if findings.kind != "topic":
        given.refuse(
            options, ["estimator", "effort"], "Only topic models have a choice of estimator"
        )
    if not batch.usable.any():
        raise InputError("No row has anything that the model can score; check the columns.")
    labels = _labels(findings, batch, options.get("label"))

    scores: dict[str, Any] = {"rows": len(batch), "scored_rows": int(batch.usable.sum())}
    data = findings.encoder.model_input(batch, findings.model)
    if findings.encoder.columns:
        scores |= _density(findings.model.score_samples(data))
    else:
        scores |= _perplexity(findings, batch, data, options)
    if batch.corpus is not None:
        scores |= _words(findings, batch)
    if labels is None:
        return scores
    table = answer(findings, batch)
    if findings.kind == "class":
        return scores | _accuracy(labels, table, findings.names)
    agreement = quality.agreement(labels, table["name"])
    return scores | {
        "labelled_rows": agreement.n_rows,
        "nmi": agreement.nmi,
        "adjusted_rand": agreement.adjusted_rand,
    }


def read_labels(batch: Batch, column: str, id_column: str | None) -> pd.Series:
    """Labels as text, with one spelling for those that differ in case or spacing; blank is none."""
    codes, names = encode(user_column(batch.rows, column, id_column).convert_dtypes())
    return pd.Series(np.array([*names, None], object)[codes], dtype="string")


def _labels(findings: Findings, batch: Batch, column: str | None) -> pd.Series | None:
    column = column or match_column(batch.rows.columns[1:], findings.origin["options"].get("label"))
    return None if column is None else read_labels(batch, column, findings.origin["id_column"])


def _density(logs: np.ndarray) -> dict[str, Any]:
    mean, error = quality.per_token(logs, np.ones(len(logs), int))
    return {"log_density": mean, "log_density_error": error}


def _perplexity(findings: Findings, batch: Batch, data: Any, options: Any) -> dict[str, Any]:
    model, corpus = findings.model, batch.corpus
    assert corpus is not None
    if findings.kind == "topic":
        estimator, effort = options.get("estimator", "left-to-right"), options.get("effort")
        found = model.log_likelihood(
            data, estimator, effort=effort, seed=given.random_state(options)
        )
    else:
        n_tokens = corpus.row_lengths
        name = "posterior predictive, with counts averaged over samples"
        if findings.kind == "class":
            name = "left-to-right"
        elif data is corpus:
            n_tokens, name = n_tokens + batch.usable, "exact, with each end counted as a token"
        logs = np.where(batch.usable, model.score_samples(data), 0)
        found = Likelihoods(logs, np.zeros(len(logs)), n_tokens, name)
    log_probabilities, variances, n_tokens = (
        corpus.sum_by_row(part) for part in (found[0], np.square(found[1]), found[2])
    )
    result = quality.perplexity(
        Likelihoods(log_probabilities, np.sqrt(variances), n_tokens, found[3])
    )
    n_unknown = int(corpus.unknown.sum())
    return {
        "perplexity": result.value,
        "perplexity_error": result.error,
        "estimator": result.estimator,
        "tokens": result.n_tokens,
        "log_likelihood": float(log_probabilities.sum()),
        "unknown_share": n_unknown / (n_unknown + len(corpus.words)),
    }


def _words(findings: Findings, batch: Batch) -> dict[str, Any]:
    """The quality of each component's listed words, and its mean over the major ones."""
    counts, ranked = findings.word_counts, [w[: quality.TOP_WORDS] for w in findings.ranked_words()]
    assert counts is not None
    assert batch.corpus is not None
    table = findings.components().filter(["id", "name", "share", "major", "words"])
    rows = counts.toarray() / np.maximum(counts.sum(axis=1), 1e-30)[:, None]
    major = fitted_model(findings.model).major
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
        coherence = quality.npmi(
            ranked, batch.corpus.counts()
        )  # Minor ones' words are often absent.
    measures = {
        "coherence": coherence,
        "exclusivity": quality.exclusivity_of(ranked, rows, major),
        "diversity": quality.diversity_of(ranked, major),
    }
    table = table.assign(**{name: values[table["id"]] for name, values in measures.items()})
    means = {name: float(values[major].mean()) for name, values in measures.items()}
    return {**means, plural(findings.kind): table}


def _accuracy(labels: pd.Series, table: pd.DataFrame, classes: tuple[str, ...]) -> dict[str, Any]:
    both = labels.notna() & table["label"].notna()
    if not both.any():
        raise InputError("No row has both a label and an answer, so there is nothing to compare.")
    actual, predicted = labels[both].map(folded), table["label"][both].map(folded)
    if len(unknown := labels[both][~actual.isin(list(map(folded, classes)))]):
        message = (
            f"The model has no class {listed(sorted(set(unknown)))}, so "
            f"{counted(len(unknown), 'row')} must count as wrong."
        )
        warnings.warn(message, StickbreakWarning, stacklevel=5)
    right = np.asarray(actual == predicted, float)
    return {
        "labelled_rows": len(right),
        "accuracy": float(right.mean()),
        "calibration_error": calibration_error(table["probability"][both].to_numpy(), right),
    }
