"""The HDP's search: making two topics of one, and the evidence that two are not one."""

import math

from numba import cuda, float64, int32, int64

from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, Kernel, device_function
from stickbreak.kernels.cuda.documents import clear, count_topics
from stickbreak.kernels.cuda.tables import move_token
from stickbreak.kernels.randomness import uniform

UNITS_A_NAT = 2**24  # Evidence is summed in whole units, so that the order cannot matter.


@Kernel
def scatter(
    words: DeviceArray,
    topics: DeviceArray,
    table: DeviceArray,
    targets: DeviceArray,
    chances: DeviceArray,
    seed: int,
) -> None:
    """Move each token to its topic's target, with its topic's chance."""
    for i in range(cuda.grid(1), len(words), cuda.gridsize(1)):
        if uniform(seed, i) < chances[topics[i]]:
            move_token(table, words, topics, i, targets[topics[i]])


@Kernel
def halve(
    doc_starts: DeviceArray,
    words: DeviceArray,
    topics: DeviceArray,
    table: DeviceArray,
    weights: DeviceArray,
    totals: DeviceArray,
    partners: DeviceArray,
    doc_prior: float,
    word_prior: float,
    seed: int,
) -> None:
    """Let each token choose between its topic and that one's partner, if it has another.

    All choose at once, against the counts as they were, which is an APPROXIMATION.
    """
    doc, in_doc, mass = cuda.blockIdx.x, cuda.shared.array(0, int32), len(weights) * word_prior
    count_topics(topics, doc_starts[doc], doc_starts[doc + 1], in_doc)
    for i in range(doc_starts[doc] + cuda.threadIdx.x, doc_starts[doc + 1], WARP):
        word, k = words[i], topics[i]
        j = partners[k]
        if j != k:
            stay = (in_doc[k] - 1 + doc_prior) * (float64(weights[word, k]) - 1 + word_prior)
            leave = (in_doc[j] + doc_prior) * (float64(weights[word, j]) + word_prior)
            stay, leave = stay * (totals[j] + mass), leave * (totals[k] - 1 + mass)
            if uniform(seed, i) * (stay + leave) > stay:
                move_token(table, words, topics, i, j)


@device_function
def _units(ratio: float) -> int64:
    return int64(math.floor(math.log(ratio) * UNITS_A_NAT + 0.5))


@Kernel
def token_terms(
    doc_starts: DeviceArray,
    words: DeviceArray,
    topics: DeviceArray,
    table: DeviceArray,
    masses: DeviceArray,
    prior: DeviceArray,
    word_prior: float,
    link_starts: DeviceArray,
    partners: DeviceArray,
    units: DeviceArray,
) -> None:
    """The sums of `kernels.topics.topic_pairs.token_terms`, spread over the rows of `units`.

    A pair's sum is the same in any order of the tokens, so here its lower slot's all come first.
    It takes two shared cells for each topic.
    """
    doc, cells = cuda.blockIdx.x, cuda.shared.array(0, int32)
    in_doc, ranks = cells[: len(prior)], cells[len(prior) :]
    count_topics(topics, doc_starts[doc], doc_starts[doc + 1], in_doc)
    clear(ranks)
    for i in range(doc_starts[doc] + cuda.threadIdx.x, doc_starts[doc + 1], WARP):
        word, k = words[i], int64(topics[i])
        earlier = prior[k] + cuda.atomic.add(ranks, k, 1)
        stay = (in_doc[k] - 1 + prior[k]) * (table[word, k] - 1 + word_prior) / (masses[k] - 1)
        for link in range(link_starts[k], link_starts[k + 1]):
            j = partners[link]
            leave = (in_doc[j] + prior[j]) * (table[word, j] + word_prior) / masses[j]
            picked = earlier / (earlier + prior[j] + (in_doc[j] if j < k else 0))
            # Rounded apart, since only the first depends on the rank.
            terms = _units(picked) + _units((stay + leave) / stay)
            cuda.atomic.add(units, (doc % len(units), link), terms)
