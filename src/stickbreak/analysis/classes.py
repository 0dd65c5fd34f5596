"""Classes: one generative model for each label."""

from typing import Any, Literal, Unpack, overload

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak.analysis import folder
from stickbreak.analysis import options as given
from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.finishing import finish
from stickbreak.analysis.intake import Intake
from stickbreak.analysis.scoring import read_labels
from stickbreak.analysis.session import working
from stickbreak.errors import InputError
from stickbreak.fitted.history import plain
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import learn
from stickbreak.models.classifier import USUAL_CANDIDATES, GenerativeClassifier, usual_estimator
from stickbreak.models.dp_gaussian import DPGaussianMixture
from stickbreak.models.gaussian_mixture import GaussianMixture
from stickbreak.models.support.labels import MAX_CLASSES
from stickbreak.sources.cells.columns import listed
from stickbreak.wording import counted


class ClassOptions(given.Fitting, given.Measuring, total=False):
    label: str
    folds: int
    dimensions: int | None


@overload
def classify(
    source: Any, *, dry_run: Literal[False] = False, **options: Unpack[ClassOptions]
) -> Analysis: ...
@overload
def classify(
    source: Any, *, dry_run: Literal[True], **options: Unpack[ClassOptions]
) -> dict[str, Any]: ...
@given.spelled_out
def classify(
    source: Any, *, dry_run: bool = False, **options: Unpack[ClassOptions]
) -> Analysis | dict[str, Any]:
    """Learn the labels in the column `label`, and predict one for every row.

    Each class gets LDA for text, or an infinite Gaussian mixture for numbers. Held-out folds
    choose the topics a class, unless `k` fixes them, and calibrate the probabilities. The rest is
    as for `cluster`.
    """
    if "label" not in options:
        raise InputError("A classifier needs labels; name their column with --label.")
    parameters, seed = given.run_parameters(options), given.random_state(options)
    k = validation.whole_number("-k", options["k"], most=1000) if "k" in options else None
    folds = validation.whole_number("--folds", options.get("folds", 3), 2, 100)
    output = None if dry_run else folder.checked_output(options)
    with working(options, output) as narrator:
        intake = Intake.of("classify", source, options, narrator)
        labels = read_labels(intake.batch, options["label"], intake.origin["id_column"])
        rows = np.flatnonzero(labels.notna() & intake.batch.usable)
        codes, classes = pd.factorize(labels.iloc[rows], sort=True)
        _check(list(classes), set(labels.dropna()), options["label"])
        narrator.say(
            f"Learning {counted(len(classes), 'class')} from {counted(len(rows), 'labelled row')}."
        )
        if dry_run:
            return intake.described() | {"classes": list(classes)}

        model = GenerativeClassifier(cv=folds, n_jobs=parameters.pop("n_jobs"), random_state=seed)
        _choose_estimator(model, bool(intake.encoder.columns), k, parameters, len(classes))
        labelled = intake.batch.take(rows)
        data = intake.encoder.model_input(labelled, model)
        with narrator.following("class") as show:
            outcome = learn(model, data, codes, hooks=Hooks(show))
        asked = intake.origin["options"] | given.among(options, given.Running, given.Machine)
        origin = intake.origin | {"labelled_rows": len(rows), "options": plain(asked)}
        plan = Findings("class", model, intake.encoder, origin, tuple(classes))
        return finish(
            plan.after_fitting(labelled, data, outcome.left_out_fits), intake.batch, output
        )


def _check(classes: list[str], labels: set[str], column: str) -> None:
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"The column {column!r} holds {counted(len(labels), 'class')}, and a classifier needs "
            f"from 2 to {MAX_CLASSES:,}; choose another with --label."
        )
    if lacking := sorted(labels.difference(classes)):
        raise InputError(
            f"No row labelled {listed(lacking)} has usable words or numbers; "
            "add one that has, lower --min-count, or clear the label."
        )


def _choose_estimator(
    model: GenerativeClassifier,
    numbers: bool,
    k: int | None,
    parameters: dict[str, Any],
    n_classes: int,
) -> None:
    candidates = USUAL_CANDIDATES if k is None and not numbers else {}
    if numbers:
        estimator = DPGaussianMixture() if k is None else GaussianMixture(k)
    else:
        estimator = usual_estimator().set_params(**{"n_components": k} if k else {})
    if parameters["max_time"] is not None:  # Numbers are tried in two scalings.
        n_trials = max(map(len, candidates.values()), default=1 + numbers)
        parameters["max_time"] /= n_classes * (n_trials * model.cv + 1)
    model.set_params(estimator=estimator.set_params(**parameters), candidates=candidates)
