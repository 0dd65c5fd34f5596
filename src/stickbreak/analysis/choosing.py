"""How many topics to ask for, from a source."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from stickbreak.analysis import folder
from stickbreak.analysis import options as given
from stickbreak.analysis.intake import Intake
from stickbreak.analysis.session import working
from stickbreak.analysis.spreadsheet import write_csv
from stickbreak.analysis.topics import DETAIL, PASSAGE_WORDS
from stickbreak.errors import InputError
from stickbreak.evaluation.choose_k import search

TABLE, CURVES = "choose_k.csv", "choose_k.svg"

_SPAN = re.compile(r"(\d{1,9})(?:(?:-|–|\.\.|:)(\d{1,9})(?::([1-9]\d{0,8}))?)?")


class ChoosingOptions(given.Learning, total=False):
    k: str | Iterable[int] | None
    detail: str | float | None


@given.spelled_out
def choose_k(source: Any, **options: Unpack[ChoosingOptions]) -> search.Choice:
    """Compare LDA at several numbers of topics, beside the HDP, and recommend a range.

    `k` lists the numbers, or spells them as "5,10,20", "2-12" or "10-100:10"; by default they are
    searched for. With `output`, the table and its curves are written to that folder.
    """
    ks, parameters = options.get("k"), given.run_parameters(options)
    ks = _spelled(ks) if isinstance(ks, str) else ks
    prior, seed = given.detail(options.get("detail"), DETAIL), given.random_state(options)
    output = None if (place := options.get("output")) is None else Path(place).expanduser()
    if output:
        folder.check_output(output, force=True)
        if (output / TABLE).exists() and not options.get("force"):
            raise InputError(
                f"{output / TABLE} already exists; choose another folder, or add --force."
            )

    with working(options, output) as narrator:
        corpus = Intake.of(
            "choose_k", source, options, narrator, passage_words=PASSAGE_WORDS
        ).batch.corpus
        assert corpus is not None
        choice = search.choose_k(
            corpus.counts(),
            ks,
            groups=corpus.passage_rows,
            hdp_word_prior=prior,
            seed=seed,
            n_jobs=parameters["n_jobs"],
            sweeps=options.get("sweeps"),
            max_time=parameters["max_time"],
            on_progress=narrator.say,
        )
    if output:
        drawing = choice.to_svg().encode()
        writers: dict[str, folder.Writer] = {
            TABLE: partial(write_csv, choice.table),
            CURVES: lambda path: path.write_bytes(drawing),
        }
        folder.write_files(output, writers)
    return choice


def _spelled(ks: str) -> Iterable[int]:
    matches = [_SPAN.fullmatch(part) for part in re.split(r"[,;\s]+", ks.strip())]
    if not all(matches):
        raise InputError(f"-k must be like 5,10,20 or 2-12 or 10-100:10, not {ks!r}.")
    spans = (range(int(m[1]), int(m[2] or m[1]) + 1, int(m[3] or 1)) for m in matches if m)
    return chain.from_iterable(spans)
