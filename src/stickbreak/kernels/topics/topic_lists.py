"""The sparse table of counts, in which each word lists only the topics that hold it."""

from typing import NamedTuple

from numpy import float32, uint64

from stickbreak.arrays import Counts, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.topics.draws import draw
from stickbreak.kernels.topics.tallies import Moves
from stickbreak.kernels.vectors import (
    LANES,
    broadcast,
    equal,
    gather,
    lanes_above,
    load,
    lowest_bit,
    multiply_add,
    positive,
    prefetch,
    store,
)


class TopicLists(NamedTuple):
    """Each word's topics and counts, in room of whole vectors. Past its end, counts are zero.

    A sweep appends topics and leaves emptied ones in place; `tidy` sorts them again.
    """

    starts: Ints  # (n_words + 1,)
    lengths: Counts  # (n_words,)
    topics: TopicIds
    counts: Counts


@inlined
def look_ahead(lists: TopicLists, words: WordIds, token: int) -> None:
    near = words[uint64(min(token + 2, len(words) - 1))]
    far = words[uint64(min(token + 6, len(words) - 1))]
    prefetch(lists.starts, far)
    prefetch(lists.lengths, far)
    prefetch(lists.topics, lists.starts[near])
    prefetch(lists.counts, lists.starts[near])
    prefetch(lists.counts, lists.starts[near] + LANES)


@inlined
def weigh_list(
    lists: TopicLists, start: int, size: int, factors: Singles, own: int, running: Singles
) -> int:
    """Sum factor × count down each lane, without the token's `own` count; return its place."""
    zeros, owns, place = broadcast(float32(0)), broadcast(float32(own)), 0
    sums = zeros
    for k in range(0, size, LANES):
        counts = load(lists.counts, start + k)
        others = positive(counts - equal(load(lists.topics, start + k), owns))
        found = lanes_above(counts, others)
        place = k + lowest_bit(found) if found else place
        sums = multiply_add(gather(factors, lists.topics, start + k), others, sums)
        store(running, k, sums)
    return place


@inlined
def draw_factor(factors: Singles, running: Singles, uniforms: tuple[float32, float32]) -> int:
    sums = broadcast(float32(0))
    for k in range(0, len(factors), LANES):
        sums = sums + load(factors, k)
        store(running, k, sums)
    return draw(running, len(factors), uniforms)[0]


@inlined
def listed_place(lists: TopicLists, word: int, topic: int) -> int:
    """Return a topic's place in a word's list, after adding it if it is missing."""
    start, length = lists.starts[word], signed(lists.lengths[word])
    wanted, zeros = broadcast(float32(topic)), broadcast(float32(0))
    for k in range(0, length, LANES):
        found = lanes_above(equal(load(lists.topics, start + k), wanted), zeros)
        if found and k + lowest_bit(found) < length:
            return signed(k + lowest_bit(found))
    lists.topics[start + length], lists.lengths[word] = topic, length + 1
    return length


@kernel
def make_moves(lists: TopicLists, moves: Moves, first_group: int, end_group: int) -> None:
    """As `tallies.make_moves`."""
    for bounds in moves.bounds:
        for i in range(bounds[first_group], bounds[end_group]):
            word = moves.words[i]
            lists.counts[lists.starts[word] + listed_place(lists, word, moves.before[i])] -= 1
            lists.counts[lists.starts[word] + listed_place(lists, word, moves.after[i])] += 1


@kernel
def tidy(lists: TopicLists, first_word: int, end_word: int) -> None:
    """Sort the lists and drop emptied topics, so that they follow from the counts alone."""
    topics, counts = lists.topics, lists.counts
    for word in range(first_word, end_word):
        start = end = lists.starts[word]
        for cell in range(start, start + lists.lengths[word]):
            topic, count, place = topics[uint64(cell)], counts[uint64(cell)], end
            counts[uint64(cell)] = 0
            if count:
                while place > start and topics[uint64(place - 1)] > topic:
                    topics[uint64(place)] = topics[uint64(place - 1)]
                    counts[uint64(place)] = counts[uint64(place - 1)]
                    place -= 1
                topics[uint64(place)], counts[uint64(place)], end = topic, count, end + 1
        lists.lengths[word] = end - start
