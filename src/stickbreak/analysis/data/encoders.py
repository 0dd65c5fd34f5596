"""A model's encoder: remembering it, finding it again, and giving it each text just once."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array
from stickbreak.embedding import (
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    Encoder,
    EncoderMissingError,
    open_encoder,
)
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.parallel.threads import Threads
from stickbreak.text import Preparation
from stickbreak.text.languages import LANGUAGES, NO_LANGUAGE

_PROBE = "The same encoder gives this sentence the same vector, on any day and any computer."
_SAME = 0.995  # The cosine of two probes. Arithmetic differs a little from machine to machine.
_CURES = {
    "hub": "which is not on this computer; give --embed to fetch it",
    "folder": "a folder that is not there now; say where it is with --embed",
    "object": "a Python object, which a model cannot hold; give it again as embed=",
}


@dataclass(frozen=True)
class KnownEncoder:
    name: str
    origin: str  # As `Encoder.origin`.
    revision: str | None
    probe: tuple[float, ...]  # Its vector for one sentence, by which it is recognised.
    opened: list[Encoder] = field(default_factory=list, compare=False, repr=False)

    @classmethod
    def open(cls, given: Any, work: Workspace) -> Self:
        """`given` is the value of the option `embed`."""
        return cls._of(open_encoder(DEFAULT_ENCODER if given is True else given, work.say))

    @classmethod
    def _of(cls, encoder: Encoder) -> Self:
        try:
            probe = encoder.embed([_PROBE], Threads(), lambda _: None)[0].astype(float).round(4)
        except LookupError:  # The user's object only looks up the texts that it knows.
            probe = np.zeros(0)
        return cls(encoder.name, encoder.origin, encoder.revision, tuple(probe.tolist()), [encoder])

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        if data["origin"] not in _CURES:
            raise ValueError("the encoder is of no known kind")
        revision, probe = data["revision"] and str(data["revision"]), map(float, data["probe"])
        return cls(str(data["name"]), data["origin"], revision, tuple(probe))

    def to_json(self) -> dict[str, Any]:
        return self.identity | {"probe": self.probe}

    @property
    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "origin": self.origin, "revision": self.revision}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"opened": []}

    def reopened(self, given: Any, work: Workspace) -> Self:
        """Find it, or check that `given` is the same. Only that option allows a download."""
        if not (isinstance(given, bool) or (isinstance(given, str) and given == self.name)):
            found = self.open(given, work)
        elif self.opened:
            return self
        else:
            found = self._of(self._found(work, may_fetch=given is not False))
        if self.probe and not self.is_same(found):
            raise InputError(
                f"The encoder {found.name} does not give the vectors of the {self.name} that this "
                "model was fitted with; give that one with --embed, or fit again."
            )
        if found.identity == self.identity and self.origin != "object":
            self.opened[:] = found.opened
        return found

    def is_same(self, other: Self) -> bool:
        return 0 < len(self.probe) == len(other.probe) and (
            self.probe == other.probe or bool(np.dot(self.probe, other.probe) > _SAME)
        )

    def _found(self, work: Workspace, may_fetch: bool) -> Encoder:
        missing = f"This model embeds texts with {self.name}, {_CURES[self.origin]}."
        if self.origin == "object":
            raise EncoderMissingError(missing)
        try:
            return open_encoder(self.name, work.say, revision=self.revision, may_fetch=may_fetch)
        except EncoderMissingError:
            raise EncoderMissingError(missing) from None

    def check_language(self, preparation: Preparation) -> None:
        if not (known := self.opened[0].languages):
            return
        codes = {name: code for code, name in LANGUAGES.items()}
        languages = [name for name in preparation.language.split(",") if name != NO_LANGUAGE]
        foreign = [name.title() for name in languages if codes.get(name) not in known]
        is_ascii = np.mean([word.isascii() for word in preparation.vocabulary]) > 0.8
        if not languages and known == ("en",) and not is_ascii:
            foreign = ["the language of these texts"]
        if foreign and self.name != MULTILINGUAL_ENCODER:
            message = (
                f"The encoder {self.name} was not trained on {' or '.join(foreign)}, so it will "
                f"miss much of the meaning; try --embed {MULTILINGUAL_ENCODER}."
            )
            warnings.warn(message, StickbreakWarning, stacklevel=2)

    def vectors(
        self, texts: Sequence[str], work: Workspace, kept: Iterable["KeptVectors"] = ()
    ) -> Array:
        """Embed the texts that no fit has `kept` a vector for. An empty one gets NaN."""
        places, distinct = pd.factorize(np.array(texts, object))
        is_missing, parts = distinct != "", list[tuple[Array, Array]]()
        for rows, vectors in self._reusable(distinct, kept):
            parts.append((rows[is_missing[rows]], vectors[is_missing[rows]]))
            is_missing[rows] = False
        if n_kept := sum(len(rows) for rows, _ in parts):
            work.say(f"Reusing the vectors that the folder holds for {n_kept:,} of the texts.")
        if len(rows := np.flatnonzero(is_missing)):
            with work.counting("Embedding text", len(rows)) as advance:
                new = distinct[rows].tolist()
                parts.append((rows, self.opened[0].embed(new, work.threads, advance)))
        width = parts[0][1].shape[1] if parts else len(self.probe)
        result = np.full((len(distinct), width), np.nan, np.float16)
        for rows, vectors in parts:
            result[rows] = vectors
        return np.asarray(result[places])

    def _reusable(
        self, texts: Array, kept: Iterable["KeptVectors"]
    ) -> Iterator[tuple[Array, Array]]:
        for earlier in kept:
            if self.is_same(earlier.encoder):
                rows = {text: row for row, text in enumerate(earlier.texts)}
                places = np.array([rows.get(text, -1) for text in texts])
                yield np.flatnonzero(places >= 0), earlier.vectors[places[places >= 0]]


class KeptVectors(NamedTuple):
    """Those of an earlier fit."""

    encoder: KnownEncoder
    texts: Sequence[str]  # As the encoder was given them.
    vectors: Array
