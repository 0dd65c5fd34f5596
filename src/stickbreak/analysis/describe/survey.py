"""What the fitted rows show of each topic, beyond its word counts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.analysis.describe.by_words import LISTED_WORDS, by_count, by_divergence
from stickbreak.analysis.edits import Pools
from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.fitted.division import divided_counts, divided_values
from stickbreak.fitted.documents.word_counts import enlarged
from stickbreak.fitted.protocol import FittedModel
from stickbreak.storage import checked, counts_from_arrays, counts_to_arrays
from stickbreak.text import Preparation

_LEAST_SHARE = 0.05  # Of a passage. Smaller ones are many, and say nothing.
_LEAST_COUNT = 0.5
_LEAST_PASSAGES = 5

# A word's score rises with the share p of a topic's passages that hold it, as p / (p + this),
_SATURATION = 0.25
_LIFT_POWER = 0.4  # and with this power of its log lift. So among usual words the rarest wins.
_LEAST_LIFT = 1.3  # Lift is counted from here, or a word that is everywhere would score.

# A topic is general if the mean log lift of its listed words is under this many nats,
_MOST_LOG_LIFT = 1.6
_MOST_OF_POSSIBLE = 0.58  # and under this share of what a topic of its size can have,
_MOST_CARRIED = 0.25  # unless those few words are more than this share of its tokens.
_MOST_GENERAL = 0.2  # Of the major topics. In a coarse fit all are broad, and only the vaguest go.

_HANDFUL, _HANDFUL_SHARE = 5, 0.001  # Rows: so many, or this share of them.
_NEARLY_ALL, _LEAST_ROWS = 0.8, 50
_LONG = 3  # Times the median row.


def passage_shares(parts: Iterable[Floats]) -> CountMatrix:
    """Stack dense shares into a sparse (n_passages, n_components), without the small ones."""
    kept = (np.where(shares >= _LEAST_SHARE, shares, 0).astype(np.float32) for shares in parts)
    return sparse.csr_array(sparse.vstack(list(map(sparse.csr_array, kept))))


@dataclass(frozen=True)
class Survey:
    """Every array is by id. Passages count by their shares, and counts add up over updates."""

    holders: CountMatrix  # (n_topics, n_words) a topic's passages that hold a word
    n_passages: Floats
    general: Flags  # Even its best words are found in all kinds of passage.
    narrow: Flags  # It lives in a handful of long rows.

    @classmethod
    def first(cls, corpus: Corpus, shares: CountMatrix, model: FittedModel, n_named: int) -> Self:
        """Topics that the user named are never set apart."""
        n_topics = model.n_components
        nothing: CountMatrix = sparse.csr_array((n_topics, corpus.n_words))
        unmarked = np.zeros(n_topics, bool)
        empty = cls(nothing, np.zeros(n_topics), unmarked, unmarked)
        return empty.adding(corpus, shares).marking(_is_narrow(corpus, shares), model, n_named)

    def marking(self, narrow: Flags, model: FittedModel, n_named: int) -> Self:
        counts, lifts = model.word_profile.counts, self._log_lifts()
        means, carried = np.zeros((2, len(narrow)))
        for id, ranked in enumerate(self._telling(counts)):
            if model.major[id] and len(words := ranked[:LISTED_WORDS]):
                means[id] = lifts[[id]][:, words].mean()
                carried[id] = counts[[id]][:, words].sum() / counts[[id]].sum()
        of_possible = means / -np.log(model.weights.clip(1e-12, 1 - 1e-12))
        is_vague = (means < _MOST_LOG_LIFT) & (of_possible < _MOST_OF_POSSIBLE)
        vague = np.flatnonzero(model.major & is_vague & (carried < _MOST_CARRIED))
        vaguest = vague[np.argsort(means[vague])][: round(_MOST_GENERAL * model.major.sum())]
        general = np.isin(np.arange(len(narrow)), vaguest)
        may_be = (np.arange(len(narrow)) >= n_named) & ~(general | narrow)[model.major].all()
        return replace(self, general=general & may_be, narrow=narrow & may_be)

    def adding(self, corpus: Corpus, shares: CountMatrix) -> Self:
        """The marks stay. One batch cannot show that a new topic is general, so none is."""
        n_topics = shares.shape[1]
        holders, first = enlarged(self.holders, n_topics, corpus.n_words), 0
        for part in corpus.parts():
            held = part.counts().sign().astype(np.float32)
            holders = sparse.csr_array(holders + shares[first : first + held.shape[0]].T @ held)
            first += held.shape[0]
        holders.data[holders.data < _LEAST_COUNT] = 0
        holders.eliminate_zeros()

        def widened(by_id: Array) -> Array:
            return np.pad(by_id, (0, n_topics - len(by_id)))

        n_passages = widened(self.n_passages) + (corpus.passage_lengths > 0) @ shares.astype(float)
        others = map(widened, (self.general, self.narrow))
        return type(self)(holders.sorted_indices(), n_passages, *others)

    def pooled(self, pools: Pools) -> Self:
        """A pool is set apart only if all of its members are."""
        general, narrow = (
            pools.summed(marks) >= pools.n_members.clip(1) for marks in (self.general, self.narrow)
        )
        sums = pools.summed_counts(self.holders), pools.summed(self.n_passages)
        return type(self)(*sums, general, narrow)

    def divided(self, id: int, corpus: Corpus, shares: CountMatrix) -> Self:
        """Share a topic out by its parts' shares of some passages. No part is set apart.

        Every word's total stays, and with it the ranking of the other topics' words.
        """
        evidence = sparse.csr_array(shares.T @ corpus.counts().sign())
        n_passages = divided_values(self.n_passages, id, shares.sum(axis=0).astype(float) + 1e-9)
        room, others = (0, shares.shape[1] - 1), np.arange(len(self.general)) != id
        marks = np.pad(self.general & others, room), np.pad(self.narrow & others, room)
        holders = divided_counts(self.holders, id, evidence)
        return type(self)(holders, n_passages, *marks)

    @property
    def apart(self) -> Flags:
        return self.general | self.narrow

    def columns(self) -> dict[str, Array]:
        return {"general": self.general, "narrow": self.narrow}

    def rank_words(self, counts: CountMatrix, preparation: Preparation) -> list[Ints]:
        """Rank each topic's own words by how well their presence marks out its passages.

        A topic with too few passages to tell, or with nothing to be told from, goes by its counts.
        """
        usual = by_divergence(counts, preparation)
        return [
            np.r_[first, rest[~np.isin(rest, first)]][: len(rest)] if n >= _LEAST_PASSAGES else rest
            for first, rest, n in zip(self._telling(counts), usual, self.n_passages, strict=True)
        ]

    def _log_lifts(self) -> CountMatrix:
        """How much more of a topic's passages' words each word is than of all passages'."""
        lifts = self.holders.astype(float)
        by_topic = lifts.sum(axis=1).repeat(np.diff(lifts.indptr))
        lifts.data = np.log(lifts.data * lifts.sum() / by_topic / lifts.sum(axis=0)[lifts.indices])
        return lifts

    def _telling(self, counts: CountMatrix) -> list[Ints]:
        scores, n_passages = self._log_lifts(), np.maximum(self.n_passages, _LEAST_COUNT)
        held = self.holders.data / n_passages.repeat(np.diff(scores.indptr))
        excess = np.maximum(scores.data - np.log(_LEAST_LIFT), 0)
        scores.data = held / (held + _SATURATION) * excess**_LIFT_POWER
        return by_count(sparse.csr_array(scores.multiply(counts >= _LEAST_COUNT)))

    def to_arrays(self) -> dict[str, Array]:
        return counts_to_arrays(self.holders) | {"passages": self.n_passages, **self.columns()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_topics: int, n_words: int) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        holders, shape = counts_from_arrays(arrays, n_words), (n_topics,)
        if holders.shape[0] != n_topics or not holders.data.all():
            raise ValueError("the survey is of other topics")
        return cls(
            holders,
            checked(arrays["passages"], np.float64, shape),
            checked(arrays["general"], np.bool_, shape),
            checked(arrays["narrow"], np.bool_, shape),
        )


def _is_narrow(corpus: Corpus, shares: CountMatrix) -> Flags:
    narrow, lengths = np.zeros(shares.shape[1], bool), corpus.row_lengths
    if np.count_nonzero(lengths) >= _LEAST_ROWS:
        handful = max(_HANDFUL, round(_HANDFUL_SHARE * len(lengths)))
        is_long = lengths >= _LONG * np.median(lengths[lengths > 0])
        cells = corpus.passage_lengths, (corpus.passage_rows, np.arange(shares.shape[0]))
        by_row = sparse.csc_array(sparse.csr_array(cells) @ shares)
        for topic in range(len(narrow)):
            own = slice(*by_row.indptr[topic : topic + 2])
            tokens = by_row.data[own]
            in_handful = np.sort(tokens[is_long[by_row.indices[own]]])[-handful:].sum()
            narrow[topic] = in_handful > _NEARLY_ALL * tokens.sum()
    return narrow
