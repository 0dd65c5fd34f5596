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
from scipy.special import pdtrc

from stickbreak.arrays import Array, Flags, Ints
from stickbreak.storage import Archive, checked

_CHANCE = 1e-3  # The most at which a coincidence is ruled out.
_TIMES_EXPECTED, _LEAST_SCATTERED = 3, 1 / 3  # Fewer scattered rows are duplicates, as a fit has.
_NEARLY_ALL = 0.9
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
        if has_ids and self._ids_identify(batch, same):
            return same
        # Good–Turing: how often a fresh row equals any earlier row, or one that stood alone.
        counts, n = np.unique(self.contents, return_counts=True)[1], len(self.contents) + 1
        any_chance, lone_chance = 1 - np.sum(counts == 1) / n, (2 * np.sum(counts == 2) + 1) / n
        if same.all() and any_chance ** len(same) < _CHANCE:
            return same
        in_order = same & self.in_repeated_stretches(batch)
        lone, n_rest = same & ~in_order & (self._uses(batch) == 1), int(np.sum(~in_order))
        if lone.sum() > _LEAST_SCATTERED * n_rest and _is_many(lone, lone_chance * n_rest):
            return np.asarray(in_order | lone)
        return np.asarray(in_order)

    def places_in(self, batch: Self) -> Ints:
        """Where each of these rows is in a batch, or -1. Its content alone will do at need."""
        places = np.full(len(self.contents), -1)
        for ours, theirs in ((self.contents, batch.contents), (self.keys, batch.keys)):
            order = np.argsort(theirs, kind="stable")
            found = order[theirs[order].searchsorted(ours).clip(max=len(order) - 1)]
            places = np.where(theirs[found] == ours, found, places)
        return np.arange(len(places)) if np.array_equal(self.contents, batch.contents) else places

    def in_repeated_stretches(self, batch: Self) -> Flags:
        """Which rows repeat a stretch of these rows' contents that is too unlikely for chance."""
        earlier, later = self.contents.astype(np.uint64), batch.contents.astype(np.uint64)
        # A row that is like the one before it shows nothing, since a file may be sorted.
        differs, n = np.r_[True, later[1:] != later[:-1]], len(earlier) + 1
        nats = np.r_[0, np.cumsum(differs * np.log(n / np.maximum(self._uses(batch), 1)))]
        least, edges = np.log(n * len(later) / _CHANCE), np.zeros(len(later) + 1, np.int64)
        for half in 2 ** np.arange(_DOUBLINGS):
            earlier, later = (_mixed(sums[:-half]) + sums[half:] for sums in (earlier, later))
            is_unlikely = nats[2 * half :] - nats[: -2 * half] > least
            starts = np.flatnonzero(np.isin(later, earlier) & is_unlikely)
            edges[starts] += 1
            edges[starts + 2 * half] -= 1
        return edges[:-1].cumsum() > 0

    def _ids_identify(self, batch: Self, same: Flags) -> bool:
        """They do not if each file counts from the start, so that rows agree only by chance."""
        known = np.isin(batch.contexts, self.contexts)
        expected = self._uses(batch)[known].sum() / len(self.contents)
        return bool(same.sum() >= _NEARLY_ALL * known.sum()) or _is_many(same, expected)

    def _uses(self, batch: Self) -> Ints:
        """How many of these rows have the content of each row of a batch."""
        ordered = np.sort(self.contents)
        return ordered.searchsorted(batch.contents, "right") - ordered.searchsorted(batch.contents)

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


def _is_many(matches: Flags, expected: float) -> bool:
    n = int(matches.sum())
    return bool(n > _TIMES_EXPECTED * expected and pdtrc(n - 1, expected) < _CHANCE)


def _mixed(keys: Array) -> Array:
    return np.asarray((keys ^ keys >> np.uint64(29)) * _MIXER)
