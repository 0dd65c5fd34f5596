"""Which kind of data a source holds, or a saved model takes."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.described_vectors import DescribedVectors, with_words
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.first_table import read_table
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.tables import TableColumns
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.options import CleaningOptions, LearnOptions
from stickbreak.analysis.provenance import Provenance
from stickbreak.arrays import Ints
from stickbreak.inference.held_out.structure import Structure
from stickbreak.sources import Documents
from stickbreak.storage import Archive


class Intake(NamedTuple):
    """The first batch of a fit, with what was learned from reading it."""

    data: DataKind
    batch: Batch
    provenance: Provenance
    names: tuple[str, ...] = ()  # Of the first components, if the task knows them already.
    labels: Ints | None = None  # Each row's class, or -1.

    @property
    def structure(self) -> Structure | None:
        """None if it was not tested."""
        found = self.provenance.facts.get("structure")
        return None if found is None else Structure(found)

    def noting(self, **facts: Any) -> Self:
        provenance = replace(self.provenance, facts=self.provenance.facts | facts)
        return self._replace(provenance=provenance)


def read_text(
    command: str, reader: Reader, options: LearnOptions, documents: Documents, **rules: Any
) -> Intake:
    """`rules` are the keywords of `Text.learn` that the task settles."""
    text, batch, facts = Text.learn(documents, reader.work, **options.preparing.parsed(), **rules)
    options.refuse("These rows are text", "dimensions", "decimal")
    return Intake(text, batch, reader.provenance(command, documents, facts))


def read_any(
    command: str, reader: Reader, options: LearnOptions, dimensions: int | None, **rules: Any
) -> Intake:
    """Read text with embeddings, text alone, or else a table."""
    given = options.given.keys()
    if "text" in given:
        options.refuse("With --text, only that is modelled", "ignore", "categories")
    may_be_text = not (given & {"columns", "categories"} or reader.table.is_array)
    if may_be_text and ("embeddings" in given or reader.embed is not False):
        return _read_embedded(command, reader, options, dimensions, **rules)
    if may_be_text and not given & {"text", "ignore", "decimal", "dimensions"}:
        reader = reader.with_wide_counts_as_bags()
    if may_be_text and ("text" in given or reader.tokenised or reader.holds_text()):
        return read_text(command, reader, options, reader.documents(), **rules)
    options.refuse(
        "These rows are not text",
        "tokenised",
        *options.preparing.given,
        *CleaningOptions.keywords(),
    )
    data, batch, table, facts = read_table(reader, dimensions)
    return Intake(data, batch, reader.provenance(command, table, facts))


def _read_embedded(
    command: str, reader: Reader, options: LearnOptions, dimensions: int | None, **rules: Any
) -> Intake:
    options.refuse("These rows are text", "ignore")
    if not (is_given := "embeddings" in options.given):
        options.refuse("--embed uses the whole of each vector", "dimensions")
    documents, vectors = reader.embedded() if is_given else (reader.documents(), None)
    data, batch, facts = Text.learn(documents, reader.work, **options.preparing.parsed(), **rules)
    if vectors and dimensions:
        points, numbers, sizes = NumberColumns.learn(vectors, dimensions, reader.work)
        provenance = reader.provenance(command, documents, facts | sizes)
        return Intake(DescribedVectors.of(points, data), with_words(numbers, batch), provenance)
    if vectors or not reader.is_dry_run:  # A dry run fetches and embeds nothing.
        data, batch, more = EmbeddedText.of(data, batch, vectors, reader)
        facts |= more
    return Intake(data, batch, reader.provenance(command, documents, facts))


def stored_kind(archive: Archive) -> DataKind:
    if not archive.manifest["columns"]:
        return Text.from_archive(archive)
    if "schema" in archive.manifest:
        return TableColumns.from_archive(archive)
    if "encoder" in archive.manifest:  # It is null if the vectors were given.
        return EmbeddedText.from_archive(archive)
    kind = DescribedVectors if archive.manifest["preparation"] else NumberColumns
    return kind.from_archive(archive)
