"""How many topics to ask for, from a source."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.options import input_paths, level
from stickbreak.analysis.output import folder, locks, spreadsheet
from stickbreak.analysis.output.commits import write_text
from stickbreak.analysis.tasks.screening import TopicTextOptions, read_for_topics
from stickbreak.analysis.tasks.topics import DETAIL, word_prior
from stickbreak.analysis.workspace import working
from stickbreak.errors import InputError
from stickbreak.evaluation.choose_k import search
from stickbreak.fitted.items import as_corpus

TABLE, CURVES = "choose_k.csv", "choose_k.svg"

_SPAN = re.compile(r"(\d{1,9})(?:(?:-|–|\.\.|:)(\d{1,9})(?::([1-9]\d{0,8}))?)?")


def _spans(name: str, ks: str | Iterable[int]) -> Iterable[int]:
    if not isinstance(ks, str):
        return ks
    matches = [_SPAN.fullmatch(part) for part in re.split(r"[,;\s]+", ks.strip())]
    if not all(matches):
        raise InputError(f"{name} must be like 5,10,20 or 2-12 or 10-100:10, not {ks!r}.")
    spans = (range(int(m[1]), int(m[2] or m[1]) + 1, int(m[3] or 1)) for m in matches if m)
    return chain.from_iterable(spans)


@dataclass(frozen=True, kw_only=True)
class ChoiceOptions(TopicTextOptions):
    k: Annotated[Iterable[int] | None, _spans] = None
    detail: Annotated[float, partial(level, DETAIL)] = DETAIL["normal"]


@ChoiceOptions.shown_on
def choose_k(source: Any, **options: Any) -> search.Choice:
    """Compare LDA at several numbers of topics, beside the HDP, and recommend a range.

    `k` lists the numbers, or spells them as "5,10,20", "2-12" or "10-100:10"; by default they are
    searched for. The texts are cut and thinned as `topics` would, and perplexities are of the
    tokens that are left. With `output`, the table and its curves are written to that folder.

    The result has `table`, `recommended`, `basis`, `hdp_major`, `hdp_topics`, `explanation` and
    `to_svg()`.
    """
    asked = ChoiceOptions.parse(options)
    inputs = input_paths(source, options)
    if output := asked.output:
        _check_output(output, asked.force, inputs)
    with working(asked.machine, output) as work:
        intake = read_for_topics("choose_k", *open_source(source, asked, work))
        corpus = as_corpus(intake.data.encode(intake.batch.distinct())[0])
        choice = search.choose_k(
            corpus.counts(),
            asked.k,
            groups=corpus.passage_rows,
            hdp_word_prior=word_prior(asked.detail, asked, intake),
            seed=asked.seed,
            n_jobs=asked.machine.jobs,
            on_progress=work.say,
            **asked.limits.parsed(),
        )
    if output:
        table, curves = partial(spreadsheet.write_csv, choice.table), choice.to_svg()
        with locks.writing(output):
            _check_output(output, asked.force, inputs)
            folder.write_files(output, {TABLE: table, CURVES: partial(write_text, curves)})
    return choice


def _check_output(output: Path, force: bool, inputs: list[Path]) -> None:
    folder.check_writable(output)
    folder.check_names(output, [TABLE, CURVES], inputs)
    if (output / TABLE).exists() and not force:
        raise InputError(f"{output / TABLE} already exists; choose another folder, or add --force.")
