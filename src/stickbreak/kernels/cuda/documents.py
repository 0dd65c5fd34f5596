"""Passes that count something, with a warp for each document and a shared cell for each topic.

A token's rank is how many tokens of its topic were counted before it. Which token gets which rank
is a race, so whatever uses a rank must use nothing else of that token.
"""

from numba import cuda, float32, int32

from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, Kernel, device_function
from stickbreak.kernels.randomness import uniform


@device_function
def clear(in_doc: DeviceArray) -> None:
    for k in range(cuda.threadIdx.x, len(in_doc), WARP):
        in_doc[k] = 0
    cuda.syncthreads()


@device_function
def count_topics(topics: DeviceArray, start: int, end: int, in_doc: DeviceArray) -> None:
    clear(in_doc)
    for i in range(start + cuda.threadIdx.x, end, WARP):
        cuda.atomic.add(in_doc, topics[i], 1)
    cuda.syncthreads()


@Kernel
def add_doc_counts(doc_starts: DeviceArray, topics: DeviceArray, sums: DeviceArray) -> None:
    doc, in_doc = cuda.blockIdx.x, cuda.shared.array(0, int32)
    count_topics(topics, doc_starts[doc], doc_starts[doc + 1], in_doc)
    for k in range(cuda.threadIdx.x, len(in_doc), WARP):
        if in_doc[k]:
            sums[doc, k] += float32(in_doc[k])


@Kernel
def largest_doc_counts(doc_starts: DeviceArray, topics: DeviceArray, largest: DeviceArray) -> None:
    doc, in_doc = cuda.blockIdx.x, cuda.shared.array(0, int32)
    count_topics(topics, doc_starts[doc], doc_starts[doc + 1], in_doc)
    for k in range(cuda.threadIdx.x, len(in_doc), WARP):
        if in_doc[k] > largest[k]:
            cuda.atomic.max(largest, k, in_doc[k])


@Kernel
def doc_count_histogram(
    doc_starts: DeviceArray, topics: DeviceArray, topic_starts: DeviceArray, histogram: DeviceArray
) -> None:
    """Count, at `topic_starts[k] + n`, the documents with more than n tokens of topic k."""
    doc, in_doc = cuda.blockIdx.x, cuda.shared.array(0, int32)
    clear(in_doc)
    for i in range(doc_starts[doc] + cuda.threadIdx.x, doc_starts[doc + 1], WARP):
        rank = cuda.atomic.add(in_doc, topics[i], 1)
        cuda.atomic.add(histogram, topic_starts[topics[i]] + rank, 1)


@Kernel
def count_tables(
    doc_starts: DeviceArray, topics: DeviceArray, prior: DeviceArray, seed: int, tables: DeviceArray
) -> None:
    """A token opens a table with odds prior : rank."""
    doc, in_doc = cuda.blockIdx.x, cuda.shared.array(0, int32)
    clear(in_doc)
    for i in range(doc_starts[doc] + cuda.threadIdx.x, doc_starts[doc + 1], WARP):
        k = topics[i]
        rank = cuda.atomic.add(in_doc, k, 1)
        if uniform(seed, (doc_starts[doc] + rank) * len(prior) + k) * (prior[k] + rank) <= prior[k]:
            cuda.atomic.add(tables, k, 1)
