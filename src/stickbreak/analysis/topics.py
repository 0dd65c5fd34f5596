"""Topics: several in each document, by the HDP or by LDA."""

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
from stickbreak.analysis.seeds import Seeds, read_seeds, seed_columns
from stickbreak.analysis.session import working
from stickbreak.inference.topics.counts import KERNELS, MAX_TOPICS
from stickbreak.models.hdp import HDP
from stickbreak.models.lda import LDA, METHODS
from stickbreak.models.topic_model import TopicModel

PASSAGE_WORDS = 300
DETAIL = {"coarse": 0.8, "normal": 0.2, "fine": 0.05}  # The HDP's topic_word_prior.

_SHORT = 12  # Tokens. So few can hardly show a mixture of topics.


class TopicOptions(given.Fitting, total=False):
    detail: str | float | None
    method: str | None
    max_components: int | None
    seed_words: Seeds | None
    chains: int
    kernel: str | None
    scheduler: Any
    shards: int | None


@overload
def topics(
    source: Any, *, dry_run: Literal[False] = False, **options: Unpack[TopicOptions]
) -> Analysis: ...
@overload
def topics(
    source: Any, *, dry_run: Literal[True], **options: Unpack[TopicOptions]
) -> dict[str, Any]: ...
@given.spelled_out
def topics(
    source: Any, *, dry_run: bool = False, **options: Unpack[TopicOptions]
) -> Analysis | dict[str, Any]:
    """Find the topics of files, a folder of text files, a DataFrame or some strings.

    Without `k` the HDP finds their number; with it, LDA finds that many. Each keyword is the
    option of the same name of `stickbreak topics`. With `output`, the fit keeps checkpoints in
    that folder and is saved there. A dry run returns what was read and removed, and fits nothing.
    """
    model, output = _choose_model(options), None if dry_run else folder.checked_output(options)
    seeds = read_seeds(seeded) if (seeded := options.get("seed_words")) is not None else {}
    with working(options, output) as narrator:
        intake = Intake.of("topics", source, options, narrator, passage_words=PASSAGE_WORDS)
        if (usual := np.median(intake.batch.tokens[intake.batch.usable])) < _SHORT:
            narrator.say(
                f"These documents are short, with a median of {usual:g} words kept; "
                "`stickbreak cluster` suits such texts better."
            )
        assert intake.encoder.preparation is not None
        model.set_params(seed_words=seed_columns(seeds, intake.encoder.preparation) or None)
        if dry_run:
            return intake.described()
        plan = Findings("topic", model, intake.encoder, intake.origin, tuple(seeds))
        return carry_out(Job(plan, intake.batch), output, narrator)


def _choose_model(options: TopicOptions) -> TopicModel[Any]:
    method, cap = options.get("method"), options.get("max_components")
    model: TopicModel[Any]
    if "k" in options:
        given.refuse(options, ["detail", "max_components"], "-k fixes the number of topics")
        model = LDA(
            validation.whole_number("-k", options["k"], most=MAX_TOPICS),
            method=validation.one_of("With -k, --method", method or "gibbs", METHODS),
        )
    else:
        model = HDP(
            topic_word_prior=given.detail(options.get("detail"), DETAIL),
            method=validation.one_of(
                "Without -k, --method", method or "direct", ("direct", "franchise")
            ),
            max_components=None
            if cap is None
            else validation.whole_number("--max-components", cap, most=MAX_TOPICS),
        )
    if "scheduler" not in options:
        given.refuse(options, ["shards"], "Shards are for a cluster, and there is no --scheduler")
    model.set_params(
        n_chains=validation.whole_number("--chains", options.get("chains", 1), most=100),
        kernel=validation.one_of("--kernel", options.get("kernel", "auto"), KERNELS),
        scheduler=options.get("scheduler"),
        n_shards=options.get("shards"),
        random_state=given.random_state(options),
        **given.run_parameters(options),
    )
    return model
