"""All that model.sbk holds: a fitted model, and what is needed to feed it and to read it."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak._version import __version__
from stickbreak.analysis import profiles, vocabularies
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.encoder import Encoder
from stickbreak.analysis.rows import Layout
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import StickbreakWarning
from stickbreak.evaluation import quality
from stickbreak.fitted.novelty import NoveltyScale, learn_scale, surprises
from stickbreak.fitted.word_counts import enlarged
from stickbreak.inference.threads import Threads
from stickbreak.models import catalogue
from stickbreak.models.base import fitted_model
from stickbreak.storage import Archive, counts_from_arrays, counts_to_arrays, nested, within
from stickbreak.validation import n_threads

KINDS = "topic", "cluster", "class"

_COHERENCE_TOKENS = 3_000_000  # A larger corpus is sampled.


@dataclass(frozen=True)
class Findings:
    kind: str
    model: Any
    encoder: Encoder
    origin: dict[str, Any]
    names: tuple[str, ...] = ()
    scale: NoveltyScale | None = None
    coherence: tuple[float, ...] = ()
    described_counts: CountMatrix | None = None  # The words of each cluster of embeddings.
    n_jobs: int = -1

    def explain(self, data: Any) -> Any:
        with Threads(n_threads(self.n_jobs)) as threads:
            return fitted_model(self.model).explain(data, threads)

    @property
    def layout(self) -> Layout:
        return Layout(self.kind, self.names if self.kind == "class" else ())

    @property
    def n_rows(self) -> int:
        return sum(int(batch["rows"]) for batch in (self.origin, *self.origin["updates"]))

    @property
    def word_counts(self) -> CountMatrix | None:
        return (
            self.described_counts
            if self.encoder.columns
            else fitted_model(self.model).word_profile.counts
        )

    def ranked_words(self) -> list[Ints]:
        """A topic's likeliest words; for a cluster or class, those that set it apart."""
        counts, preparation = self.word_counts, self.encoder.preparation
        assert counts is not None
        assert preparation is not None
        if self.kind == "topic":
            return vocabularies.likeliest(counts)
        return vocabularies.distinguishing(counts, preparation)

    def components(self) -> pd.DataFrame:
        """One row a component, largest first. Its id is its index in the model."""
        model, encoder = self.model, self.encoder
        table = {"id": range(len(self.names)), "name": self.names, "share": model.weights_}
        table["major"] = fitted_model(model).major
        if encoder.preparation:
            table["words"] = vocabularies.spelled(self.ranked_words(), encoder.vocabulary)
        else:
            table |= profiles.columns(model, encoder)
        if getattr(model, "stability_", None) is not None:
            table["stability"] = model.stability_
        return pd.DataFrame(table).sort_values(
            "share", ascending=False, kind="stable", ignore_index=True
        )

    def surprises(self, batch: Batch, log_fits: Floats) -> Floats:
        """By row: minus the log density, or nats a word. An unknown word counts as seen once."""
        items = batch.corpus if batch.values is None else batch.values
        assert items is not None
        return surprises(fitted_model(self.model), items, log_fits)

    def after_fitting(self, batch: Batch, data: Any, left_out: Any) -> Self:
        """Take in a batch that the model has just fitted, as `data`."""
        fitted = batch if batch.values is None else batch.take(np.flatnonzero(batch.usable))
        found = replace(self, scale=self._widened_scale(fitted, left_out))
        if fitted.corpus is None:
            return found._named(profiles.names(self.model, self.encoder))
        if fitted.values is not None:
            found = replace(found, described_counts=self._described(fitted, data))
        ranked, counts = found.ranked_words(), found.word_counts
        assert counts is not None
        coherence = self.coherence + _coherence(ranked[len(self.coherence) :], fitted)
        names = vocabularies.names(ranked, counts, self.encoder.vocabulary)
        return replace(found, coherence=coherence)._named(names)

    def _named(self, defaults: list[str]) -> Self:
        """Name the new components. Names must differ, since like ones are reported together."""
        names = dict.fromkeys(self.names)
        fresh = []
        for id, name in list(enumerate(defaults))[len(self.names) :]:
            while not name or name in names:
                name = f"{name} ({id})" if name else f"{self.kind} {id}"
            names[name] = None
            fresh.append(name)
        return replace(self, names=(*self.names, *fresh))

    def _widened_scale(self, batch: Batch, left_out: Any) -> NoveltyScale:
        items = batch.corpus if batch.values is None else batch.values
        assert items is not None
        with Threads(n_threads(self.n_jobs)) as threads:
            return learn_scale(
                fitted_model(self.model), items, batch.tokens, left_out, self.scale, threads
            )

    def _described(self, batch: Batch, data: Any) -> CountMatrix:
        assert batch.corpus is not None
        shape = self.model.n_components_, batch.corpus.n_words
        labels = self.model.predict_proba(data).argmax(axis=1)
        members = sparse.csr_array(
            (np.ones(len(labels)), (labels, np.arange(len(labels)))), (shape[0], len(labels))
        )
        counts = sparse.csr_array(members @ batch.corpus.counts()).astype(np.float32)
        if self.described_counts is not None:
            counts = sparse.csr_array(counts + enlarged(self.described_counts, *shape))
        return counts.sorted_indices()

    def to_archive(self) -> Archive:
        assert self.scale is not None
        model, encoder = fitted_model(self.model).to_archive(), self.encoder.to_archive()
        manifest = {
            "finds": self.kind,
            "written_by": __version__,
            "model": model.manifest,
            **encoder.manifest,
            "names": self.names,
            "coherence": self.coherence,
            "origin": self.origin,
        }
        arrays = model.arrays | encoder.arrays | {"novelty": self.scale.to_array()}
        if self.described_counts is not None:
            arrays |= nested("described", counts_to_arrays(self.described_counts))
        return Archive(manifest, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """Rebuild what `to_archive` returned, or raise ValueError."""
        manifest, arrays = archive
        encoder, described = Encoder.from_archive(archive), None
        if encoder.columns and encoder.preparation:
            described = counts_from_arrays(within("described", arrays), len(encoder.vocabulary))
        found = cls(
            manifest["finds"],
            catalogue.holding(catalogue.read_model(Archive(manifest["model"], arrays))),
            encoder,
            checked_origin(manifest["origin"]),
            tuple(map(str, manifest["names"])),
            NoveltyScale.from_array(arrays["novelty"]),
            tuple(map(float, manifest["coherence"])),
            described,
        )
        sizes = {len(found.names), found.model.n_components_}
        if (counts := found.word_counts) is not None:
            sizes |= {counts.shape[0], len(found.coherence)}
        if (
            found.kind not in KINDS
            or len(sizes) > 1
            or found.model.n_features_in_ != encoder.n_features
        ):
            raise ValueError("the parts of the model do not fit each other")
        return found


def checked_origin(origin: dict[str, Any]) -> dict[str, Any]:
    kinds: dict[str, Any] = {"command": str, "sources": list, "options": dict, "updates": list}
    kinds |= {"rows": int, "text_column": str | None, "id_column": str | None}
    if not all(isinstance(origin[name], kind) for name, kind in kinds.items()):
        raise ValueError("the record of the fit is malformed")
    return origin


def _coherence(ranked: list[Ints], batch: Batch) -> tuple[float, ...]:
    assert batch.corpus is not None
    if not ranked:
        return ()
    step = len(batch.corpus.words) // _COHERENCE_TOKENS + 1
    counts = batch.corpus.take(np.arange(0, len(batch), step)).counts()
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
        scores = quality.npmi([words[: quality.TOP_WORDS] for words in ranked], counts)
    return tuple(scores.round(4).tolist())
