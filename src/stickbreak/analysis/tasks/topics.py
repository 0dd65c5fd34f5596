"""Topics: several in each document, by the HDP or by LDA."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, overload

import numpy as np

from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_words import by_count
from stickbreak.analysis.documents import AnswerColumns
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import AreaOptions, Device, FitOptions, Options, level
from stickbreak.analysis.run import run
from stickbreak.analysis.tasks.screening import (
    TopicTextOptions,
    mean_length,
    read_for_topics,
    structure_doubts,
)
from stickbreak.analysis.tasks.seed_words import (
    check_seeds,
    favouring_seeds,
    read_seeds,
    seed_columns,
    strayed_seeds,
)
from stickbreak.analysis.tasks.task import Task
from stickbreak.inference.topics.compiling import expect_sampling
from stickbreak.inference.topics.counts import KERNELS, MAX_TOPICS
from stickbreak.models.hdp import HDP
from stickbreak.models.lda import LDA, METHODS
from stickbreak.validation import one_of, whole_number
from stickbreak.wording import counted

DETAIL = {"coarse": 0.8, "normal": 0.2, "fine": 0.05}  # The HDP's topic_word_prior.

_DIVIDING_SWEEPS = 200  # A topic's few large parts are clear long before its tail settles.
_SHORT = 12  # Tokens. So few can hardly show a mixture of topics.
_TOLERANCE = 3e-3  # The major topics go on gaining less than this for hundreds of sweeps.
_AMPLE_LENGTH, _LEAST_FACTOR = 20, 0.2  # Of a passage, in tokens; and of a named level of detail.


@dataclass(frozen=True, kw_only=True)
class TopicOptions(TopicTextOptions, FitOptions):
    k: Annotated[int | None, partial(whole_number, most=MAX_TOPICS)] = None
    detail: Annotated[float, partial(level, DETAIL)] = DETAIL["normal"]
    method: str | None = None
    max_components: Annotated[int | None, partial(whole_number, most=MAX_TOPICS)] = None
    seed_words: Annotated[dict[str, list[str]], read_seeds] = field(default_factory=dict)
    grouping: AreaOptions
    chains: Annotated[int, partial(whole_number, most=100)] = 1
    kernel: Annotated[str, partial(one_of, choices=KERNELS)] = "auto"
    scheduler: Any = None
    shards: int | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k:
            self.refuse("-k fixes the number of topics", "detail", "max_components")
            one_of("With -k, --method", self.method or "gibbs", METHODS)
        else:
            one_of("Without -k, --method", self.method or "direct", ("direct", "franchise"))
        if self.scheduler is None:
            self.refuse("Shards are for a cluster, and there is no --scheduler", "shards")


class FindTopics(Task[TopicOptions]):
    kind = "topic"
    rank_words = staticmethod(by_count)  # For a model without a survey.

    def read(self, reader: Reader, options: TopicOptions) -> Intake:
        is_on_threads = options.method in (None, "gibbs", "direct") and options.device == "cpu"
        if is_on_threads and not reader.is_dry_run:
            expect_sampling(is_hierarchical=not options.k)
        intake = read_for_topics("topics", reader, options)
        if (usual := np.median(intake.batch.tokens[intake.batch.usable])) < _SHORT:
            reader.work.say(
                f"These documents are short, with a median of {counted(int(usual), 'word')} kept; "
                "`stickbreak cluster` suits such texts better."
            )
        check_seeds(options.seed_words, intake.data)
        data = favouring_seeds(options.seed_words, intake.data)
        return intake._replace(data=data, names=tuple(options.seed_words))

    def estimator(self, intake: Intake, options: TopicOptions) -> LDA | HDP:
        estimator: LDA | HDP
        if options.k:
            estimator = LDA(options.k)
        else:
            estimator = HDP(
                topic_word_prior=word_prior(options.detail, options, intake),
                max_components=options.max_components,
                stop_on="major",
                tol=_TOLERANCE,
            )
        estimator.set_params(
            method=options.method or estimator.method,
            seed_words=seed_columns(options.seed_words, intake.data) or None,
            n_chains=options.chains,
            kernel=options.kernel,
            scheduler=options.scheduler,
            n_shards=options.shards,
            device=options.device,
        )
        return estimator

    def divider(self, intake: Intake, k: int | None) -> LDA | HDP:
        if k:
            return LDA(k, max_iter=_DIVIDING_SWEEPS)
        return HDP(
            topic_word_prior=DETAIL["normal"], n_components_init=10, max_iter=_DIVIDING_SWEEPS
        )

    def answer_columns(self, names: tuple[str, ...]) -> AnswerColumns:
        shares = tuple(f"topic_{id}" for id in range(len(names)))
        return AnswerColumns(names, "topic", shares=shares, mixed_membership=True)

    def doubts(self, file: ModelFile) -> Iterator[str]:
        if file.model.n_components > 1:  # Of a single topic the HDP itself has warned.
            yield from structure_doubts(file)
        yield from strayed_seeds(file)


def word_prior(detail: float, options: Options, intake: Intake) -> float:
    """A named level is finer for short passages, whose few pairs of words part few topics."""
    if str(options.given.get("detail", "normal")).strip().lower() not in DETAIL:
        return detail
    factor = (mean_length(intake.batch.distinct().corpus) / _AMPLE_LENGTH) ** 1.5
    return round(detail * min(max(factor, _LEAST_FACTOR), 1), 4)


TASK = FindTopics()


@overload
def topics(source: Any, *, dry_run: Literal[False] = False, **options: Any) -> Analysis: ...
@overload
def topics(source: Any, *, dry_run: Literal[True], **options: Any) -> dict[str, Any]: ...
@TopicOptions.shown_on
def topics(source: Any, *, dry_run: bool = False, **options: Any) -> Analysis | dict[str, Any]:
    """Find the topics of files, a folder of text files, a DataFrame or some strings.

    Without `k` the HDP finds their number; with it, LDA finds that many. Each keyword is the
    option of the same name of `stickbreak topics`. With `output`, the fit keeps checkpoints in
    that folder and is saved there. A dry run returns what was read and removed, and fits nothing.
    """
    return run(TASK, source, TopicOptions.parse(options), dry_run)
