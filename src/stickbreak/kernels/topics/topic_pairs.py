"""Making two topics of one, how alike two are, and the evidence that they are two and not one."""

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.randomness import uniform
from stickbreak.kernels.vectors import prefetch

_TINY, _HUGE = 1e-200, 1e200  # A running product is turned into a logarithm beyond these.
_AHEAD = 4  # Tokens between fetching a count and using it.


@kernel
def halve(
    doc_starts: Ints,
    words: WordIds,
    sides: TopicIds,
    word_weights: Floats,
    totals: Floats,
    doc_prior: float,
    n_sweeps: int,
    seed: int,
) -> None:
    """Sweep an LDA of two topics, for which vectors would be wasted. `sides` holds the start.

    `word_weights` (n_words, 2) and `totals` (2,) hold the prior, and get the counts.
    """
    for i in range(len(words)):
        word_weights[words[i], sides[i]] += 1
        totals[sides[i]] += 1
    first_total, second_total = totals[0], totals[1]
    for sweep in range(n_sweeps):
        for doc in range(len(doc_starts) - 1):
            start, end, n_second = doc_starts[doc], doc_starts[doc + 1], 0.0
            for i in range(uint64(start), uint64(end)):
                n_second += sides[i]
            for i in range(start, end):
                word, side = words[uint64(i)], np.float64(sides[uint64(i)])
                n_second -= side
                first_total, second_total = first_total - (1 - side), second_total - side
                in_first = word_weights[word, 0] - (1 - side)
                in_second = word_weights[word, 1] - side
                first = (end - start - 1 + doc_prior - n_second) * (in_first * second_total)
                second = (n_second + doc_prior) * (in_second * first_total)
                side = np.float64(uniform(seed, sweep * len(words) + i) * (first + second) > first)
                word_weights[word, 0], word_weights[word, 1] = in_first + 1 - side, in_second + side
                first_total, second_total = first_total + (1 - side), second_total + side
                sides[uint64(i)], n_second = side, n_second + side


@kernel
def word_overlaps(starts: Ints, slots: Counts, counts: Counts, width: int) -> Singles:
    """Return, for each pair of slots, the sum over words of the geometric mean of their counts.

    The counts are a sorted, sparse row for each word. Only the lower triangle is filled.
    """
    overlaps, roots = np.zeros((width, width), np.float32), np.empty(width, np.float32)
    for word in range(len(starts) - 1):
        own = slots[starts[word] : starts[word + 1]]
        for n in range(len(own)):
            roots[n] = np.sqrt(np.float32(counts[starts[word] + n]))
            for other in range(n):
                overlaps[uint64(own[n]), uint64(own[other])] += roots[n] * roots[other]
    return overlaps


@kernel
def shared_word_terms(
    starts: Ints, slots: Counts, counts: Counts, link_starts: Ints, partners: Ints, terms: Floats
) -> Floats:
    """Sum over words, for each link, `terms` of the two counts less that of their sum.

    The counts are a sparse row for each word, and the links are as below. `terms` starts with a
    zero, so a word that either lacks adds nothing.
    """
    sums, row = np.zeros(len(partners)), np.zeros(len(link_starts), np.uint32)
    for word in range(len(starts) - 1):
        first, end = uint64(starts[word]), uint64(starts[word + 1])
        for cell in range(first, end):
            row[uint64(slots[cell])] = counts[cell]
        for cell in range(first, end):
            k = slots[cell]
            for link in range(uint64(link_starts[k]), uint64(link_starts[k + 1])):
                own, other = row[uint64(k)], row[uint64(partners[link])]
                sums[link] += terms[own] + terms[other] - terms[own + other]
        for cell in range(first, end):
            row[uint64(slots[cell])] = 0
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
            ahead = min(i + uint64(_AHEAD), uint64(len(words) - 1))
            row, k = (words[ahead] - first_word) * word_topic_counts.shape[1], topics[ahead]
            prefetch(word_topic_counts, row + k)
            word, k = uint64(words[i] - first_word), topics[i]
            if word >= len(word_topic_counts) or link_starts[k] == link_starts[k + 1]:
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
