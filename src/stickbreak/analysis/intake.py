"""The first batch of a fit, from which it learns how to prepare all later ones."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from stickbreak import validation
from stickbreak.analysis import invocation
from stickbreak.analysis import options as given
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.encoder import Encoder
from stickbreak.analysis.focus import Focus
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.projection import Projection
from stickbreak.analysis.reading import Contents, read_first
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.sources import read_word_list
from stickbreak.text import Removed, describe, learn_preparation
from stickbreak.text_store import Texts
from stickbreak.wording import counted

# A full covariance has d²/2 entries, so past some width few clusters have the rows to fill one.
_WIDE, _REDUCED = 40, 20


@dataclass(frozen=True)
class Intake:
    batch: Batch
    encoder: Encoder
    origin: dict[str, Any]  # How the input was read and prepared, as plain data.
    texts: Texts | BagsOfWords = ()

    @classmethod
    def of(cls, command: str, source: Any, options: Any, narrator: Narrator, **rules: Any) -> Self:
        """`rules` are the keywords of `learn_preparation` that the command settles."""
        preparing = given.among(options, given.Preparing)
        for name in ("stop_words", "keep_words"):
            if isinstance(preparing.get(name), str | os.PathLike):
                preparing[name] = read_word_list(preparing[name])

        contents = read_first(source, options, narrator, command in ("cluster", "classify"))
        batch, table = contents.batch(), contents.table
        origin = {
            **invocation.record(command, source, options),
            "text_column": contents.documents and contents.documents.text_column,
            "id_column": table.id_column,
            "encoding": table.encoding,
            "rows": len(batch),
            "updates": [],
        }
        Focus(**given.among(options, given.Focusing)).check(batch.rows, table.id_column)

        intake = cls(batch, Encoder(), origin)
        if contents.documents:
            intake = intake._with_words(contents.documents.texts, narrator, preparing | rules)
        else:
            given.refuse(options, preparing, "These rows are numbers")
        if contents.numbers:
            return intake._with_numbers(contents, options.get("dimensions"), narrator)
        given.refuse(options, ["dimensions", "decimal"], "These rows are text")
        return intake

    def described(self) -> dict[str, Any]:
        """What a dry run shows."""
        account = {
            name: self.origin[name] for name in ("rows", "text_column", "id_column", "encoding")
        }
        if self.encoder.columns:
            account |= {
                name: self.origin[name] for name in ("columns", "invalid_rows", "dimensions")
            }
        if self.encoder.preparation and self.batch.corpus:
            removed = Removed(**self.origin["removed"])
            account |= describe(self.encoder.preparation, self.batch.corpus, removed, self.texts)
        return account

    def _with_words(
        self, texts: Texts | BagsOfWords, narrator: Narrator, rules: dict[str, Any]
    ) -> Self:
        preparation, corpus, removed = learn_preparation(texts, **rules)
        n_passages, n_empty = len(corpus.passage_lengths), int((corpus.row_lengths == 0).sum())
        narrator.say(
            f"Language: {preparation.language}. Kept {counted(len(corpus.words), 'token')} of "
            f"{counted(corpus.n_words, 'distinct word')}."
            + f" Long texts were cut, into {n_passages:,} passages." * (n_passages > corpus.n_rows)
            + f" No word is left in {counted(n_empty, 'row')}." * (n_empty > 0)
        )
        origin = self.origin | {
            "language": preparation.language,
            "rows_without_words": n_empty,
            "passages": n_passages,
            "tokens": len(corpus.words),
            "removed": asdict(removed),
        }
        return type(self)(replace(self.batch, corpus=corpus), Encoder(preparation), origin, texts)

    def _with_numbers(self, contents: Contents, dimensions: Any, narrator: Narrator) -> Self:
        assert contents.numbers is not None
        names, shared_unit = contents.numbers.names, contents.numbers.is_array
        values = contents.numbers.values[self.batch.usable]
        if not len(values):
            raise InputError("No row has a number in every column; choose fewer with --columns.")
        if n_invalid := len(self.batch) - len(values):
            narrator.say(f"A value is missing or is not a number in {counted(n_invalid, 'row')}.")

        usual = _REDUCED if len(names) > _WIDE else len(names)
        width = validation.whole_number("--dimensions", usual if dimensions is None else dimensions)
        reduction = plane = None
        if width < len(names):
            reduction = Projection.principal(values, width, shared_unit)
            kept, values = reduction.kept_variance(values), reduction(values)
            narrator.say(
                f"Reduced {len(names):,} columns to their first {values.shape[1]:,} principal "
                f"components, with {kept:.0%} of the variance; --dimensions changes that."
            )
        if values.shape[1] == 2:
            plane = Projection.identity(2)
        elif min(values.shape) >= 2:
            plane = Projection.principal(values, 2, shared_unit or reduction is not None)

        encoder = Encoder(self.encoder.preparation, tuple(names), shared_unit, reduction, plane)
        sizes = {"columns": len(names), "dimensions": values.shape[1], "invalid_rows": n_invalid}
        return replace(self, encoder=encoder, origin=self.origin | sizes)
