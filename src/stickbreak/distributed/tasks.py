"""What runs on a worker. Dask may run a task twice, so none changes its arguments."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints, TopicIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.threads import Threads
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal, split_tokens
from stickbreak.inference.topics.sweeper import DocumentRange
from stickbreak.inference.topics.token_sweep import NewTopics, resample_blocks
from stickbreak.inference.topics.word_tables import DenseTable, count_word_topics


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
    """Run `function(counts, topics, threads, *arguments)` on copies, and note what it changed."""
    own, topics = table.copy(), shard[0].copy()
    counts = TopicCounts(
        Tokens(*map(_own, vars(tokens).values())),
        shared.doc_prior.copy(),
        shared.word_prior,
        own,
        shared.topic_totals.copy(),
        Anchors.none(len(tokens.frequencies)),
    )
    with Threads(shared.n_threads) as threads:
        result = function(counts, topics, threads, *arguments)
    opened_priors = counts.doc_prior - shared.doc_prior
    return topics, Changes(own.since(_own(table.layout)), opened_priors, result)


def sweep(
    counts: TopicCounts, topics: TopicIds, threads: Threads, spare: Ints, new: NewTopics, seed: int
) -> None:
    """Resample a shard. It may open topics in its `spare` slots alone, and so never pauses."""
    for number in range(counts.tokens.n_blocks):
        blocks, free = counts.tokens.round(number), spare[counts.doc_prior[spare] == 0]
        _, left = resample_blocks(counts, topics, blocks, new, free, 0, seed, threads)
        # A block that runs out of slots reports no unused weight, though others may have slots.
        unused = left.unused or max(new.unused - counts.doc_prior[free].sum(), 0.0)
        new = new._replace(unused=unused)


def split(
    counts: TopicCounts,
    topics: TopicIds,
    threads: Threads,
    proposals: list[SplitProposal],
    guide: CountMatrix | None,
) -> CountMatrix | None:
    """Without a guide, return one: this shard's own counts of the halves, by slot."""
    split_tokens(counts, topics, proposals, threads, guide)
    if guide is not None:
        return None
    held = np.isin(topics, [(proposal.slot, proposal.spare) for proposal in proposals])
    shape = counts.n_words, counts.width
    return sparse.csr_array(count_word_topics(counts.tokens.words[held], topics[held], shape).T)


def _own(value: Any) -> Any:
    return np.require(value, requirements="W") if isinstance(value, np.ndarray) else value
