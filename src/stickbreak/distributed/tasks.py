"""What runs on a worker. Dask may run a task twice, so none changes its arguments."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints, TopicIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.threads import Threads
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.token_state import DocumentRange, SplitProposal, TokenState
from stickbreak.inference.topics.word_tables import DenseTable, count_word_topics
from stickbreak.kernels.topics.dense_sweep import Priors


class Shared(NamedTuple):
    """What a shard is told of the whole, beside the table."""

    doc_prior: Floats
    word_prior: float
    topic_totals: Counts
    n_threads: int


class Changes(NamedTuple):
    """All that comes back from a step. The topics stay on the worker."""

    counts: CountMatrix
    opened_priors: Floats
    result: Any


def placed(_: Tokens, topics: TopicIds) -> tuple[TopicIds, None]:
    return topics, None


def relabelled(shard: tuple[TopicIds, Any], new_ids: TopicIds) -> tuple[TopicIds, None]:
    return new_ids[shard[0]], None


def caught_up(table: DenseTable | None, changes: CountMatrix) -> DenseTable:
    if table is None:
        return DenseTable.of(changes)
    table = table.copy()
    table.add(changes)
    return table


def passed_over(
    function: Callable[..., Array],
    stream: int,
    tokens: Tokens,
    shard: tuple[TopicIds, Any],
    *arguments: Any,
) -> Array:
    # Kernels are compiled for arrays that can be written to, which those off the wire are not.
    arguments = tuple(a.layout if isinstance(a, DenseTable) else _own(a) for a in arguments)
    return function(
        DocumentRange(_own(tokens.doc_starts), _own(tokens.words), _own(shard[0]), stream),
        *arguments,
    )


def stepped(
    function: Callable[..., Any],
    tokens: Tokens,
    shard: tuple[TopicIds, Any],
    table: DenseTable,
    shared: Shared,
    *arguments: Any,
) -> tuple[TopicIds, Changes]:
    """Run `function(state, threads, *arguments)` on copies, and note what it changed."""
    own, anchors = table.copy(), Anchors.none(len(tokens.frequencies))
    prior, totals = shared.doc_prior.copy(), shared.topic_totals.copy()
    tokens = Tokens(*map(_own, vars(tokens).values()))
    state = TokenState(tokens, shard[0].copy(), prior, shared.word_prior, own, totals, anchors)
    with Threads(shared.n_threads) as threads:
        result = function(state, threads, *arguments)
    return state.topics, Changes(
        own.since(_own(table.layout)), state.doc_prior - shared.doc_prior, result
    )


def sweep(
    state: TokenState, threads: Threads, spare: Ints, unused: float, concentration: float, seed: int
) -> float:
    """Resample a shard, which may open topics in its `spare` slots; return the unused weight."""
    for number in range(state.tokens.n_blocks):
        priors = Priors(state.doc_prior, state.word_prior, state.n_words, unused, concentration)
        free = spare[state.doc_prior[spare] == 0]
        left = state.run_blocks(state.tokens.round(number), priors, free, 0, seed, threads)[1]
        unused = left or max(unused - state.doc_prior[free].sum(), 0.0)
    return unused


def halve(
    state: TokenState, threads: Threads, proposals: list[SplitProposal], guide: CountMatrix | None
) -> CountMatrix | None:
    """Without a guide, return one: this shard's own counts of the halves, by slot."""
    state.move_halves(proposals, threads, guide)
    if guide is not None:
        return None
    slots = [slot for proposal in proposals for slot in proposal[:2]]
    held, shape = np.isin(state.topics, slots), (state.n_words, state.width)
    return sparse.csr_array(
        count_word_topics(state.tokens.words[held], state.topics[held], shape).T
    )


def _own(value: Any) -> Any:
    return np.require(value, requirements="W") if isinstance(value, np.ndarray) else value
