"""The standard normal distribution within an interval, either end of which may be infinite."""

import math

from stickbreak.kernels.compiler import inlined, subroutine
from stickbreak.kernels.randomness import uniform

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

_FAR, _NARROW = 30.0, 1e-5  # Past either, a difference of two tails is lost to rounding.
_WIDE = 2.5  # Beyond this many decay lengths, a uniform proposal is rejected too often.


@subroutine
def truncated_moments(low: float, high: float) -> tuple[float, float, float]:
    """Return the interval's log probability, and the mean and variance within it."""
    sign, low, high = _reflected(low, high)
    if low > _FAR:
        log_mass = math.log(-math.expm1(-low * max(high - low, 1e-300)) / low)
        return log_mass - low * low / 2 - LOG_ROOT_TWO_PI, sign * low, 0.0
    if high - low < _NARROW:
        return math.log(max(high - low, 1e-300)) - low * low / 2 - LOG_ROOT_TWO_PI, sign * low, 0.0
    low, high = max(low, -2 * _FAR), min(high, 2 * _FAR)
    mass = (math.erfc(low / math.sqrt(2)) - math.erfc(high / math.sqrt(2))) / 2
    at_low = math.exp(-low * low / 2 - LOG_ROOT_TWO_PI) / mass
    at_high = math.exp(-high * high / 2 - LOG_ROOT_TWO_PI) / mass
    mean = at_low - at_high
    variance = 1 + low * at_low - high * at_high - mean * mean
    return math.log(mass), sign * mean, min(max(variance, 0.0), 1.0)


@subroutine
def draw_truncated(low: float, high: float, random: int) -> float:
    """Draw exactly, by rejection from a uniform, a normal or an exponential (Robert 1995)."""
    sign, low, high = _reflected(low, high)
    if not (low < high and low < 1e6):  # The draw cannot be told from the end.
        return sign * low
    nearest = max(low, 0.0)
    rate, position = (nearest + math.sqrt(nearest * nearest + 4)) / 2, 0
    while True:
        first, second = 1 - uniform(random, position), uniform(random, position + 1)
        if (high - low) * rate <= _WIDE:
            draw = high - first * (high - low)
            accepted = second < math.exp((nearest * nearest - draw * draw) / 2)
        elif low < 0:
            draw = math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)
            accepted = low <= draw <= high
        else:
            draw = low - math.log(first) / rate
            accepted = draw <= high and second < math.exp(-((draw - rate) ** 2) / 2)
        if accepted:
            return sign * draw
        position += 2


@inlined
def _reflected(low: float, high: float) -> tuple[float, float, float]:
    """Turn an interval so that most of it is above zero, where tails are precise."""
    return (-1.0, -high, -low) if high < -low else (1.0, low, high)
