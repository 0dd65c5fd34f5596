"""The tables that only a classifier has."""

from typing import Any

import pandas as pd

from stickbreak.analysis import vocabularies
from stickbreak.analysis.findings import Findings
from stickbreak.models.base import fitted_model


def confusion(findings: Findings) -> pd.DataFrame:
    actual = pd.Index(findings.names, name="actual")
    return pd.DataFrame(findings.model.confusion_, actual, actual.rename("predicted"))


def class_topics(findings: Findings) -> pd.DataFrame:
    rows = [
        (id, findings.names[id], share, words)
        for id, part in enumerate(findings.model.estimators_)
        for share, words in zip(
            part.weights_,
            vocabularies.spelled(
                vocabularies.likeliest(fitted_model(part).word_profile.counts),
                findings.encoder.vocabulary,
            ),
            strict=True,
        )
    ]
    return pd.DataFrame(rows, columns=["id", "name", "share", "words"])


def report_parts(findings: Findings) -> dict[str, Any]:
    counts = confusion(findings).stack().rename("rows").reset_index()  # type: ignore[call-overload]
    return {
        "accuracy": float(findings.model.cv_results_["accuracy"].iloc[0]),
        "confusion": counts[counts["rows"] > 0],
        "class_topics": None if findings.encoder.columns else class_topics(findings),
    }
