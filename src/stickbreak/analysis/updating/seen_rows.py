"""Recognising rows that a model has already learned from.

A row is known by two checksums: of what is modelled, and of its id or else its other columns.
Without ids, equal rows may be different people's short answers. Such a row counts as sent again
only where chance cannot explain it.
"""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtrc

from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.storage import Archive, checked

_CHANCE = 1e-3  # The most at which a coincidence is ruled out.
_TIMES_EXPECTED, _LEAST_SCATTERED = 3, 1 / 3  # Fewer scattered rows are duplicates, as a fit has.
_SAME_UNDER_AN_ID = 0.9  # With fewer of the known ids on the same rows, each file counts anew.
_DOUBLINGS = 6  # Stretches of up to 64 rows are compared.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class SeenRows:
    contents: Array  # (n_rows,) uint32
    contexts: Array  # Likewise.
    batches: tuple[str, ...]  # A digest of each batch, as it was given.

    @classmethod
    def of(cls, contents: Iterable[bytes], contexts: Iterable[bytes]) -> Self:
        first, second = (np.fromiter(map(zlib.crc32, rows), "<u4") for rows in (contents, contexts))
        return cls(
            first, second, (hashlib.sha256(np.r_[first, second].tobytes()).hexdigest()[:16],)
        )

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.uint32), np.zeros(0, np.uint32), ())

    def adding(self, batch: Self, rows: Ints) -> Self:
        contents = np.r_[self.contents, batch.contents[rows]]
        contexts = np.r_[self.contexts, batch.contexts[rows]]
        return type(self)(contents, contexts, self.batches + batch.batches)

    def sent_again(self, batch: Self, has_ids: bool) -> Flags:
        """Which rows of a batch are among these."""
        same = np.isin(batch.keys, self.keys)
        if not same.any() or batch.batches[0] in self.batches:
            return same
        known_ids = np.isin(batch.contexts, self.contexts)
        if has_ids and same.sum() >= _SAME_UNDER_AN_ID * known_ids.sum():
            return same

        distinct, counts = np.unique(self.contents, return_counts=True)
        uses = np.where(same, counts[distinct.searchsorted(batch.contents) % len(counts)], 0)
        # Good–Turing: how often a fresh row equals any earlier row, or one that stood alone.
        n = len(self.contents) + 1
        any_chance, lone_chance = 1 - np.sum(counts == 1) / n, (2 * np.sum(counts == 2) + 1) / n
        if same.all() and any_chance ** len(same) < _CHANCE:
            return same
        # A row that is like the one before it shows nothing, since a file may be sorted.
        differs = np.r_[True, batch.contents[1:] != batch.contents[:-1]]
        surprises = differs * np.log(n / np.maximum(uses, 1))
        in_order = _in_repeated_stretches(self.keys, batch.keys, surprises)
        lone, n_rest = (uses == 1) & ~in_order, int(np.sum(~in_order))
        n_lone, least = int(lone.sum()), max(_TIMES_EXPECTED * lone_chance, _LEAST_SCATTERED)
        if n_lone > least * n_rest and bdtrc(n_lone - 1, n_rest, lone_chance) < _CHANCE:
            return np.asarray(in_order | lone)
        return in_order

    @property
    def keys(self) -> Array:
        return np.asarray(self.contents.astype(np.uint64) << np.uint64(32) | self.contexts)

    def to_archive(self) -> Archive:
        arrays = {"contents": self.contents, "contexts": self.contexts}
        return Archive({"batches": self.batches}, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        contents = checked(archive.arrays["contents"], np.uint32, (None,))
        contexts = checked(archive.arrays["contexts"], np.uint32, contents.shape)
        return cls(contents, contexts, tuple(map(str, archive.manifest["batches"])))


def _in_repeated_stretches(earlier: Array, later: Array, surprises: Floats) -> Flags:
    """Mark the later rows that lie in a stretch of the earlier ones, too unlikely for chance."""
    nats = np.r_[0, surprises.cumsum()]
    least = np.log(len(earlier) * len(later) / _CHANCE)
    edges = np.zeros(len(later) + 1, np.int64)
    for half in 2 ** np.arange(_DOUBLINGS):
        earlier, later = (_mixed(keys[:-half]) + keys[half:] for keys in (earlier, later))
        is_unlikely = nats[2 * half :] - nats[: -2 * half] > least
        starts = np.flatnonzero(np.isin(later, earlier) & is_unlikely)
        edges[starts] += 1
        edges[starts + 2 * half] -= 1
    return edges[:-1].cumsum() > 0


def _mixed(keys: Array) -> Array:
    return np.asarray((keys ^ keys >> np.uint64(29)) * _MIXER)
