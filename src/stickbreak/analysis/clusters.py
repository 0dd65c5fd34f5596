"""Clusters: one for each row, of text or of numbers."""

from typing import Any, Literal, Unpack, overload

import numpy as np

from stickbreak import validation
from stickbreak.analysis import folder
from stickbreak.analysis import options as given
from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.finishing import carry_out
from stickbreak.analysis.intake import Intake
from stickbreak.analysis.job import Job
from stickbreak.analysis.session import working
from stickbreak.inference.em.ngram_models import MAX_ORDER
from stickbreak.models.dp_gaussian import DPGaussianMixture
from stickbreak.models.dp_multinomial import DPMultinomialMixture
from stickbreak.models.gaussian_mixture import GaussianMixture
from stickbreak.models.ngram_mixture import NGramMixture

DETAIL = {"coarse": 3.0, "normal": 1.0, "fine": 0.4}  # Times the usual word prior.


class ClusterOptions(given.Fitting, given.Measuring, total=False):
    detail: str | float | None
    order: int | None
    hard: bool
    dimensions: int | None


@overload
def cluster(
    source: Any, *, dry_run: Literal[False] = False, **options: Unpack[ClusterOptions]
) -> Analysis: ...
@overload
def cluster(
    source: Any, *, dry_run: Literal[True], **options: Unpack[ClusterOptions]
) -> dict[str, Any]: ...
@given.spelled_out
def cluster(
    source: Any, *, dry_run: bool = False, **options: Unpack[ClusterOptions]
) -> Analysis | dict[str, Any]:
    """Put each text, or each row of numbers, in one cluster.

    Without `k` a Dirichlet-process mixture finds their number; with it, a finite mixture finds
    that many. Numbers are an array, a .npy file, the `columns` of a table, or `embeddings`
    beside its text. The rest is as for `topics`.
    """
    parameters = given.run_parameters(options) | {"random_state": given.random_state(options)}
    k = validation.whole_number("-k", options["k"], most=100_000) if "k" in options else None
    order = validation.whole_number("--order", options.get("order", 1), most=MAX_ORDER)
    detail = given.detail(options.get("detail"), DETAIL)
    if k is None:
        given.refuse(options, ["order", "hard"], "Without -k the model is not one of N-grams")
    else:
        given.refuse(options, ["detail"], "-k fixes the number of clusters")

    output = None if dry_run else folder.checked_output(options)
    with working(options, output) as narrator:
        intake = Intake.of("cluster", source, options, narrator, keep_function_words=order > 1)
        if dry_run:
            return intake.described()
        model: Any
        if intake.encoder.columns:
            given.refuse(options, ["detail", "order", "hard"], "The model is of numbers")
            model = DPGaussianMixture() if k is None else GaussianMixture(k)
            parameters["scale"] = _shared_scale(intake)
        elif k is None:
            model = DPMultinomialMixture(word_prior_scale=detail)
        else:
            model = NGramMixture(
                k, order=order, assignment="hard" if options.get("hard") else "soft"
            )
        plan = Findings("cluster", model.set_params(**parameters), intake.encoder, intake.origin)
        return carry_out(Job(plan, intake.batch), output, narrator)


def _shared_scale(intake: Intake) -> float | None:
    """Principal components share a unit, and scaling each would blow the least up to the most."""
    if intake.encoder.reduction is None:
        return None
    points = intake.encoder.model_input(intake.batch, None)
    return float(np.sqrt(points.var(axis=0).mean())) or None
