"""What the words and the embeddings of some texts are each worth, by held-out prediction.

Each source is judged on itself, since words need not foretell what a good embedding adds to them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Floats, unit_length
from stickbreak.inference.dp_mixture.embedded.frame import WIDE, VectorFrame
from stickbreak.inference.held_out.structure import LEVEL, Structure, p_value, word_halves

_COMPARED_ROWS = 1500
_HALVINGS = 4
_LEAST_ROWS = 10
_NOISE, _RELIABLE = 0.05, 0.75  # Sentence encoders reach 0.8 or more.
_AMPLE_TEXTS = 100  # That have two words which other texts use.
_LEAST_COHERENCE = 0.05  # A cosine. Words that are written together, as in "and/or", give less.
_NEIGHBOURS = 4


class Weighing(NamedTuple):
    signal: float  # The share of the vectors' variance that is not noise, roughly.
    use_words: bool
    structure: Structure | None  # In the two together; None if it could not be tested.
    are_unrelated: bool = False  # Each has structure, and neither says anything of the other.


def weigh(counts: CountMatrix, vectors: Array, in_words: Structure | None) -> Weighing:
    """`in_words` is what the test for structure says of the words alone."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(vectors))
    standard = VectorFrame.of(vectors)(vectors[rows])[:, : vectors.shape[1]]
    # A copy would predict its original.
    distinct = np.sort(list({row.tobytes(): n for n, row in enumerate(standard)}.values()))
    counts, standard = counts[rows[distinct]], standard[distinct]
    reliability = _reliability(standard[:_COMPARED_ROWS], rng)
    if reliability < _NOISE:
        return Weighing(0.0, True, in_words)
    signal = round(min(reliability / _RELIABLE, 1) ** 1.5, 2)

    coherence, agreement = _through_words(counts, standard, rng)
    is_ample, agree = len(coherence) >= _AMPLE_TEXTS, p_value(agreement) < LEVEL
    cohere = p_value(coherence) < LEVEL and coherence.mean() > _LEAST_COHERENCE
    if in_words is Structure.FOUND or cohere:
        return Weighing(signal, True, Structure.FOUND, is_ample and not agree)
    if in_words is None:
        return Weighing(signal, True, None)
    if not is_ample:
        return Weighing(signal, True, Structure.UNDECIDED)
    # An encoder gives even shuffled words vectors that seem to cluster, since they restate those.
    return Weighing(signal, True, Structure.NONE) if agree else Weighing(signal, False, None)


def _reliability(vectors: Array, rng: np.random.Generator) -> float:
    """How much of their likeness in half of the columns nearest neighbours keep in the rest.

    It is 0 if chance could explain that.
    """
    if vectors.shape[1] < WIDE or len(vectors) < _LEAST_ROWS:  # There is too little to judge by.
        return float(len(vectors) > 1)
    seen, hidden = np.zeros((2, len(vectors)))
    for _ in range(_HALVINGS):
        halves = np.array_split(rng.permutation(vectors.shape[1]), 2)
        first, second = (unit_length(vectors[:, half]) for half in halves)
        cosines = first @ first.T
        np.fill_diagonal(cosines, -1)
        seen += cosines.max(axis=1)
        hidden += np.sum(second * second[cosines.argmax(axis=1)], axis=1)
    error = hidden.std() / np.sqrt(len(hidden))
    return float(hidden.sum() / max(seen.sum(), 1e-9)) if hidden.mean() > 3 * error else 0.0


def _through_words(
    counts: CountMatrix, vectors: Array, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Give each word the mean vector of the other texts that use it, and test two things.

    Returns, for each text, how much better than other texts' its one half of the words matches its
    other half; and how much better its words match its own vector.
    """
    uses = sparse.csr_array(counts > 0).astype(np.float32)
    uses = uses[:, np.flatnonzero(uses.sum(axis=0) > 1)]
    texts = np.flatnonzero(np.diff(uses.indptr) > 1)
    if len(texts) <= _NEIGHBOURS:
        return np.zeros(0), np.zeros(0)
    sums, shares = uses.T @ vectors, sparse.diags_array(1 / (uses.sum(axis=0) - 1))
    halves = (half @ shares for half in word_halves(uses[texts], rng))
    first, second = (half @ sums - half.sum(axis=1)[:, None] * vectors[texts] for half in halves)
    return _gains(first, second), _gains(first + second, vectors[texts])


def _gains(own: Array, partners: Array) -> Floats:
    own, partners = unit_length(own), unit_length(partners)
    others = sum(np.roll(partners, shift + 1, axis=0) for shift in range(_NEIGHBOURS))
    return np.asarray(np.sum(own * (partners - others / _NEIGHBOURS), axis=1), float)
