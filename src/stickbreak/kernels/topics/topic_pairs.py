"""How alike two topics are, and the evidence that they are two and not one."""

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import kernel

_TINY, _HUGE = 1e-200, 1e200  # A running product is turned into a logarithm beyond these.


@kernel
def word_overlaps(starts: Ints, slots: Counts, counts: Counts, width: int) -> Singles:
    """Return, for each pair of slots, the sum over words of the geometric mean of their counts.

    The counts are a sorted, sparse row for each word. Only the lower triangle is filled.
    """
    overlaps, roots = np.zeros((width, width), np.float32), np.empty(len(counts), np.float32)
    for word in range(len(starts) - 1):
        for cell in range(uint64(starts[word]), uint64(starts[word + 1])):
            roots[cell] = np.sqrt(np.float32(counts[cell]))
            for other in range(uint64(starts[word]), cell):
                overlaps[uint64(slots[cell]), uint64(slots[other])] += roots[cell] * roots[other]
    return overlaps


@kernel
def pooled_word_terms(
    starts: Ints, words: Counts, counts: Counts, n_words: int, pairs: Ints, terms: Floats
) -> Floats:
    """Return, for each pair of slots, the sum over words of `terms[count of both]`.

    The counts are a sparse row for each slot. `terms` starts with a zero.
    """
    sums, pooled = np.zeros(len(pairs)), np.zeros(n_words, np.int32)
    for p in range(len(pairs)):
        for side in range(2):
            for cell in range(starts[pairs[p, side]], starts[pairs[p, side] + 1]):
                pooled[uint64(words[cell])] += counts[cell]
        for side in range(2):
            for cell in range(starts[pairs[p, side]], starts[pairs[p, side] + 1]):
                count, pooled[uint64(words[cell])] = uint64(pooled[uint64(words[cell])]), 0
                sums[p] += terms[count]
    return sums


@kernel
def token_terms(
    doc_starts: Ints,
    words: WordIds,
    topics: TopicIds,
    first_word: int,
    word_topic_counts: Counts,
    denominators: Floats,
    prior: Floats,
    word_prior: float,
    link_starts: Ints,
    partners: Ints,
) -> Floats:
    """Sum, for each link from a topic to a partner, two logarithms over the topic's tokens.

    The first is the probability that the token's document picks the topic and not its partner,
    given the tokens before it. The second is minus that of the token's Gibbs step doing so.
    The links of topic k are `partners[link_starts[k] : link_starts[k + 1]]`. Only the words
    of the table are summed, and it starts at `first_word`.
    """
    logs, products = np.zeros(len(partners)), np.ones(len(partners))
    whole, before = np.empty(len(prior)), np.empty(len(prior))
    inverses, inverses_without = 1 / denominators, 1 / (denominators - 1)
    for doc in range(len(doc_starts) - 1):
        for k in range(len(prior)):
            whole[k] = before[k] = prior[k]
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            whole[topics[i]] += 1
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            word, k = uint64(words[i] - first_word), topics[i]
            if word >= len(word_topic_counts):
                before[k] += 1
                continue
            in_doc = max(whole[k] - 1, prior[k])
            stay = in_doc * (word_topic_counts[word, k] - 1 + word_prior) * inverses_without[k]
            for link in range(uint64(link_starts[k]), uint64(link_starts[k + 1])):
                j = uint64(partners[link])
                leave = whole[j] * (word_topic_counts[word, j] + word_prior) * inverses[j]
                products[link] *= before[k] * (stay + leave) / ((before[k] + before[j]) * stay)
                if not _TINY < products[link] < _HUGE:
                    logs[link] += np.log(products[link])
                    products[link] = 1
            before[k] += 1
    for link in range(len(partners)):
        logs[link] += np.log(products[link])
    return logs
