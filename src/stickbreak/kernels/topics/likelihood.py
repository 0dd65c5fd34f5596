"""Estimates of a document's probability under frozen topics (Wallach et al. 2009).

Each lane of a vector is a particle or a run of its own, with its own topic counts. `word_topic`
has shape (n_words, n_topics). A document's random numbers are seeded from its content.
"""

import math

import numpy as np
from numpy import float32

from stickbreak.arrays import Counts, Floats, Ints, Singles
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.randomness import random_bits, uniform, uniform_pair
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    broadcast,
    count_at_most,
    load,
    multiply_add,
    store,
    total,
)


@inlined
def _derive(seed: int, position: int) -> int:
    return signed(random_bits(seed, signed(position)))


@inlined
def _content_seed(seed: int, words: Counts, repeats: Counts) -> int:
    for cell in range(len(words)):
        seed = _derive(_derive(seed, words[cell]), repeats[cell])
    return seed


@inlined
def _shuffle(tokens: Counts, seed: int) -> None:
    for i in range(1, len(tokens)):
        j = int(uniform(seed, i) * (i + 1))
        tokens[i], tokens[j] = tokens[j], tokens[i]


@inlined
def _weigh(counts: Singles, start: int, prior: Singles, word: Singles, running: Singles) -> None:
    """Sum (count + prior) × P(word | topic) over the topics, in each lane."""
    sums = broadcast(float32(0))
    for k in range(len(prior)):
        share = load(counts, start + k * LANES) + broadcast(prior[k])
        sums = multiply_add(share, broadcast(word[k]), sums)
        store(running, k * LANES, sums)


@inlined
def _draw(counts: Singles, start: int, running: Singles, uniforms: Singles, lane: int) -> None:
    """Count a topic drawn in each lane. `uniforms` from `lane` on become the topics drawn."""
    zeros = broadcast(float32(0))
    target = load(uniforms, lane) * load(running, len(running) - LANES)
    reached, topics = broadcast(float32(1)), zeros
    for k in range(0, len(running), LANES):
        passed = count_at_most(zeros, load(running, k), target)
        store(counts, start + k, load(counts, start + k) + (reached - passed))
        reached, topics = passed, topics + passed
    store(uniforms, lane, topics)


@kernel
def _resample(counts: Singles, weights: Singles, offset: float) -> None:
    """Systematic resampling, in place: copies of heavy particles replace those that die."""
    n, n_topics = len(weights), len(counts) // len(weights)
    copies, step = np.zeros(n, np.int64), weights.astype(np.float64).sum() / n
    parent, reach = 0, np.float64(weights[0])
    for child in range(n):
        while reach <= (child + offset) * step and parent < n - 1:
            parent += 1
            reach += weights[parent]
        copies[parent] += 1
    parent = 0
    for child in range(n):
        if copies[child] == 0:
            while copies[parent] < 2:
                parent += 1
            copies[parent] -= 1
            source = parent // LANES * LANES * n_topics + parent % LANES
            target = child // LANES * LANES * n_topics + child % LANES
            for k in range(0, n_topics * LANES, LANES):
                counts[target + k] = counts[source + k]
    weights[:] = 1


@kernel
def _filter(
    tokens: Counts, n_given: int, word_topic: Singles, prior: Singles, n_particles: int, seed: int
) -> float:
    """Run one particle filter; return its log P(the later tokens | the first `n_given`)."""
    n_topics, mass = len(prior), prior.astype(np.float64).sum()
    counts, running = aligned_floats(n_particles * n_topics), aligned_floats(n_topics * LANES)
    weights, uniforms = aligned_floats(n_particles), aligned_floats(n_particles)
    weights[:] = 1
    log_probability, mean = 0.0, float32(1)
    for i in range(len(tokens)):
        # Points of a random line: uniform and independent in pairs, which is all that the mean
        # and the variance depend on, for the price of one draw.
        bits = _derive(seed, 2 * i)
        intercept, slope = np.uint32(bits), np.uint32(bits >> 32)
        for particle in range(n_particles):
            point = np.int32(np.uint32(intercept + slope * np.uint32(particle)) >> np.uint32(8))
            uniforms[particle] = float32(point) * float32(2.0**-24)
        word, sums = word_topic[tokens[i]], broadcast(float32(0))
        squares, rescale = sums, broadcast(float32(1 / (mean * (i + mass))))
        for lane in range(0, n_particles, LANES):
            _weigh(counts, lane * n_topics, prior, word, running)
            _draw(counts, lane * n_topics, running, uniforms, lane)
            weight = load(weights, lane) * rescale * load(running, len(running) - LANES)
            store(weights, lane, weight)
            sums, squares = sums + weight, multiply_add(weight, weight, squares)
        mean = total(sums) / float32(n_particles)
        if i >= n_given:
            log_probability += math.log(np.float64(mean))
        if total(squares) > 2 * n_particles * mean * mean:  # Under half the effective size.
            _resample(counts, weights, uniform(seed, 2 * i + 1))
            mean = float32(1)
    return log_probability


@kernel
def _left_to_right(
    words: Counts,
    repeats: Counts,
    n_given: int,
    word_topic: Singles,
    prior: Singles,
    n_particles: int,
    seed: int,
    runs: Floats,
) -> None:
    """Fill `runs` with independent estimates, given the same `n_given` tokens taken at random."""
    tokens = np.repeat(words, repeats)
    _shuffle(tokens, _derive(seed, 0))
    for run in range(len(runs)):
        _shuffle(tokens[:n_given], _derive(seed, 3 * run + 1))
        _shuffle(tokens[n_given:], _derive(seed, 3 * run + 2))
        stream = _derive(seed, 3 * run + 3)
        runs[run] = _filter(tokens, n_given, word_topic, prior, n_particles, stream)


@kernel
def _anneal(
    words: Counts,
    repeats: Counts,
    word_topic: Singles,
    prior: Singles,
    n_steps: int,
    seed: int,
    runs: Floats,
) -> None:
    """Add to each of `LANES` runs its log weight in annealed importance sampling (Neal 2001).

    The power rises as the square of the step, because the posterior changes fastest at first.
    """
    n_topics, zeros = len(prior), broadcast(float32(0))
    counts, running = aligned_floats(n_topics * LANES), aligned_floats(n_topics * LANES)
    # No token has a topic yet, so the first sweep is the urn's own draw from the prior.
    topics = np.full(repeats.sum() * LANES, n_topics, np.float32)
    tempered, word = np.ones((len(words), n_topics)), np.empty(n_topics, np.float32)
    logs, growth = np.empty_like(tempered), np.empty_like(tempered)
    for cell in range(len(words)):
        for k in range(n_topics):
            logs[cell, k] = math.log(np.float64(word_topic[words[cell], k])) / n_steps**2
            growth[cell, k] = math.exp(logs[cell, k])
    acceleration = growth * growth
    for step in range(n_steps):
        stream, token = _derive(seed, step), 0
        for cell in range(len(words)):
            for k in range(n_topics):
                word[k] = tempered[cell, k]
                tempered[cell, k] *= growth[cell, k]
                growth[cell, k] *= acceleration[cell, k]
            for _ in range(repeats[cell]):
                old, before = load(topics, token), zeros
                for k in range(n_topics):
                    upto = count_at_most(zeros, old, broadcast(float32(k)))
                    store(counts, k * LANES, load(counts, k * LANES) - (upto - before))
                    before = upto
                for lane in range(token, token + LANES, 2):
                    topics[lane], topics[lane + 1] = uniform_pair(stream, lane)
                _weigh(counts, signed(0), prior, word, running)
                _draw(counts, signed(0), running, topics, signed(token))
                for lane in range(LANES):
                    runs[lane] += (2 * step + 1) * logs[cell, int(topics[token + lane])]
                token += LANES


@kernel
def estimate(
    row_starts: Ints,
    columns: Counts,
    vocabulary: Counts,
    counts: Counts,
    n_given: Ints,
    word_topic: Singles,
    prior: Singles,
    annealed: bool,
    effort: int,
    seed: int,
    runs: Floats,
) -> None:
    """Fill `runs` (n_docs, n_runs) for the rows of a sparse matrix.

    `columns` are rows of `word_topic`, and `vocabulary` holds the same words' lasting ids.
    """
    for doc in range(len(row_starts) - 1):
        cells = slice(row_starts[doc], row_starts[doc + 1])
        words, repeats = columns[cells], counts[cells]
        own = _content_seed(seed, vocabulary[cells], repeats)
        if annealed:
            _anneal(words, repeats, word_topic, prior, effort, own, runs[doc])
        else:
            _left_to_right(words, repeats, n_given[doc], word_topic, prior, effort, own, runs[doc])
