"""From a batch to what a model takes. It is kept with the model, so new rows go the same way."""

from dataclasses import dataclass
from typing import Any, Self

from stickbreak import validation
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.projection import Projection
from stickbreak.storage import Archive, nested, within
from stickbreak.text import Preparation


@dataclass(frozen=True)
class Encoder:
    """Text has a preparation, numbers have columns, and text with embeddings has both."""

    preparation: Preparation | None = None
    columns: tuple[str, ...] = ()
    shared_unit: bool = False  # As the nameless columns of an array have.
    reduction: Projection | None = None  # Of wide columns, to those that are modelled.
    plane: Projection | None = None  # Of those that are modelled, to two that are drawn.

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.preparation.vocabulary if self.preparation else ()

    @property
    def n_features(self) -> int:
        if self.reduction:
            return len(self.reduction.axes)
        return len(self.columns or self.vocabulary)

    def model_input(self, batch: Batch, model: Any) -> Any:
        """Points for the usable rows, or else the words of every passage."""
        if batch.values is not None:
            values = batch.values[batch.usable]
            return self.reduction(values) if self.reduction else values
        assert batch.corpus is not None
        if hasattr(model, "order"):  # An N-gram model reads the words in order.
            return batch.corpus
        return validation.word_counts(batch.corpus.counts())

    def to_archive(self) -> Archive:
        manifest = {
            "preparation": self.preparation and self.preparation.to_json(),
            "columns": self.columns,
            "shared_unit": self.shared_unit,
        }
        arrays = nested("reduction", self.reduction._asdict() if self.reduction else {})
        return Archive(
            manifest, arrays | nested("plane", self.plane._asdict() if self.plane else {})
        )

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        columns, stored = tuple(map(str, manifest["columns"])), manifest["preparation"]
        preparation = Preparation.from_json(stored) if stored or not columns else None
        reduction = plane = None
        if parts := within("reduction", arrays):
            reduction = Projection.from_arrays(parts, len(columns))
        if parts := within("plane", arrays):
            plane = Projection.from_arrays(parts, len(reduction.axes if reduction else columns))
        return cls(preparation, columns, bool(manifest["shared_unit"]), reduction, plane)
