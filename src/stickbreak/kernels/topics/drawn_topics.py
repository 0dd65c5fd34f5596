"""Topics drawn from their Dirichlet posterior, as a gamma variate for each word and topic.

There can be more cells than tokens, so the first attempt at each has no branch and no call, and
a row of them compiles to vector instructions. That is why the elementary functions are written
out, to single precision, and why each step has a loop of its own.
"""

import math

import numpy as np
from numpy import float32, int32, uint64

from stickbreak.arrays import Counts, Floats
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.randomness import random_bits, stream

PIN = 1 << 30  # Added to a cell whose word must take its topic.
ROUNDING = 0.5  # What a drawn weight lost, on average, in being made a whole number.
LEAST_TOTAL = 1e-15  # Of a topic's weights, so that its inverse is finite.

_LARGEST = 2.0**30
_ONE, _LN_2 = float32(1), float32(math.log(2))
_FRACTION_BITS, _BIAS = 23, 127  # The layout of a single.
_ROOT_HALF = 0x3F3504F3  # The bits of √½.


@kernel
def draw_weights(
    counts: Counts, first_word: int, end_word: int, word_prior: Floats, weights: Counts, seed: int
) -> Floats:
    """Fill some rows of `weights` with Gamma(count + prior) variates; return their sums by topic.

    Only a row's proportions matter to its tokens, so it is scaled to whole numbers, and the
    kernel that reads counts can read it too.
    """
    width = weights.shape[1]
    totals, shapes, row = np.zeros(width), np.empty(width, float32), np.empty(width, float32)
    normals, angles, waits = np.empty_like(row), np.empty_like(row), np.empty_like(row)
    for word in range(first_word, end_word):
        random, own, out = stream(seed, word), counts[word], weights[word]
        prior = float32(word_prior[word])
        for k in range(width):
            shapes[k] = float32(own[k] & int32(PIN - 1)) + prior
        for k in range(width):
            normals[k], angles[k], waits[k] = _uniforms(random, k)
        for k in range(width):
            normals[k] = _normal(normals[k], angles[k])
        for k in range(width):
            row[k], waits[k] = _propose(shapes[k], normals[k], waits[k])
        for k in range(width):
            position = k
            while waits[k] < 0:
                position += width
                radius, angle, test = _uniforms(random, position)
                row[k], waits[k] = _propose(shapes[k], _normal(radius, angle), test)
        for k in range(width):
            row[k] *= _exp(-waits[k] / shapes[k])
        bits, largest = row.view(int32), int32(1)  # Bits are in the order of their numbers.
        for k in range(width):
            totals[k] += row[k]
            row[k] *= float32(PIN) if own[k] >= PIN else _ONE
        for k in range(width):
            largest = max(largest, bits[uint64(k)])
        scale = float32(_LARGEST) / max(int32(largest).view(float32), float32(1e-20))
        for k in range(width):
            out[k] = int32(row[k] * scale)
    return totals


@kernel
def gamma_variate(shape: float32, seed: int, word: int, k: int, width: int) -> float32:
    """One cell of `draw_weights`, for a GPU, where each has a thread of its own."""
    random, position = stream(seed, word), signed(k)
    while True:
        radius, angle, test = _uniforms(random, position)
        variate, wait = _propose(shape, _normal(radius, angle), test)
        if wait >= 0:
            return variate * _exp(-wait / shape)
        position += width


@inlined
def _uniforms(seed: int, position: int) -> tuple[float32, float32, float32]:
    """The second has only 16 bits, which for an angle is ample. None is zero."""
    bits = random_bits(seed, position)
    first, third = int32(bits >> uint64(40)), int32(bits & uint64(0xFFFFFF))
    second, unit = int32(bits >> uint64(24) & uint64(0xFFFF)), float32(2.0**-24)
    angle = (float32(second) + float32(0.5)) * float32(2.0**-16)
    return (float32(first) + _ONE) * unit, angle, (float32(third) + _ONE) * unit


@inlined
def _normal(radius: float32, angle: float32) -> float32:
    """From two uniforms (Box and Muller 1958)."""
    return float32(math.sqrt(float32(-2) * _log(radius)) * _sine(angle - float32(0.5)))


@inlined
def _propose(shape: float32, normal: float32, test: float32) -> tuple[float32, float32]:
    """Propose a Gamma(shape + 1) variate (Marsaglia and Tsang 2000), and give its margin.

    A negative margin rejects it. Any other is a fresh exponential variate E, and a factor of
    exp(-E / shape) then lowers the shape by one.
    """
    d = shape + float32(2 / 3)
    step = normal / float32(math.sqrt(float32(9) * d))
    margin = float32(3) * d * _beyond_cubic(step) - _log(test)
    return d * (_ONE + step) * (_ONE + step) * (_ONE + step), margin if step > -1 else -_ONE


@inlined
def _beyond_cubic(x: float32) -> float32:
    """ln(1 + x), less the first three terms of its series. Near 0 that would be all rounding."""
    difference = _log(_ONE + x) - x * (_ONE - x * (float32(1 / 2) - x * float32(1 / 3)))
    return difference if abs(x) > 1 / 64 else x * x * x * x * (x * float32(1 / 5) - float32(1 / 4))


@inlined
def _log(x: float32) -> float32:
    """For x > 0, as 2^n m with m near 1, and ln m = 2 artanh((m - 1) / (m + 1))."""
    bits = float32(x).view(int32)
    n = int32(int32(bits - _ROOT_HALF) >> _FRACTION_BITS)
    m = int32(bits - int32(n << _FRACTION_BITS)).view(float32)
    s = (m - _ONE) / (m + _ONE)
    series = float32(2 / 9)
    for term in (float32(2 / 7), float32(2 / 5), float32(2 / 3), float32(2)):
        series = series * (s * s) + term
    return float32(n) * _LN_2 + s * series


@inlined
def _exp(x: float32) -> float32:
    """For x <= 0. It stops at e⁻⁶⁰, since arithmetic on still smaller singles is slow."""
    x = x if x > -60 else float32(-60)
    n = int32(x * float32(1 / _LN_2) - float32(0.5))
    rest, series = x - float32(n) * _LN_2, _ONE
    for order in range(7, 0, -1):
        series = _ONE + series * rest * float32(1 / order)
    return series * int32(int32(n + _BIAS) << _FRACTION_BITS).view(float32)


@inlined
def _sine(half_turns: float32) -> float32:
    """For at most a quarter of a turn either way."""
    x, series = half_turns * float32(math.pi), _ONE
    for order in range(10, 0, -2):
        series = _ONE - series * (x * x) * float32(1 / (order * (order + 1)))
    return x * series
