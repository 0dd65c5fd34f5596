"""Numbers as a reader wants them, alone and along an axis."""

import math
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats


def percent(share: float) -> str:
    if 0 < share < 0.00995:
        return "<0.1%" if share < 0.001 else f"{share:.2%}"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 0.9995 else f"{share:.0%}"


def outcome(mean: float, is_rate: bool) -> str:
    return "–" if math.isnan(mean) else percent(mean) if is_rate else number(mean)


def effect(difference: float, width: float, is_rate: bool = False) -> str:
    """With its sign, to the second digit of its interval's width. That of a rate is in points."""
    if math.isnan(difference):
        return "–"
    scale = 100 if is_rate else 1
    decimals = max(1 - math.floor(math.log10(max(width * scale, 1e-12))), 0)
    return f"{difference * scale:+z,.{decimals}f}".replace("-", "−")


def number(value: float, spread: float = 0) -> str:
    """Three significant digits, or as many more as it takes to show two of the spread's."""
    if value == 0 or not 1e-5 <= abs(value) < 1e15:
        return f"{value:.3g}".replace("-", "−")
    step = min(abs(value) / 100, spread / 10 or math.inf)
    decimals = min(max(-math.floor(math.log10(step)), 0), 12)
    return f"{value:,.{decimals}f}".replace("-", "−")


class Tick(NamedTuple):
    place: float  # In hundredths of the axis.
    label: str


class Axis(NamedTuple):
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, low: float, high: float, n_steps: int = 4, least_step: float = 0) -> Self:
        """The axis between round numbers that covers a range in about `n_steps`."""
        if high - low <= 1e-12 * abs(high):
            high = low + (abs(low) / 10 or 1)
        rough = max((high - low) / n_steps, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        return cls(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step, step)

    def place(self, values: Array) -> Floats:
        """From 0 at the low end to 1 at the high end."""
        return np.asarray((values - self.low) / (self.high - self.low))

    def ticks(self, as_percent: bool = False) -> list[Tick]:
        n_steps, scale = round((self.high - self.low) / self.step), 100 if as_percent else 1
        decimals = max(-math.floor(math.log10(self.step * scale) + 1e-9), 0)
        form = (
            f"z,.{decimals}f" if decimals < 7 and abs(self.high) + abs(self.low) < 1e7 else "z.6g"
        )
        return [
            Tick(
                round(100 * i / n_steps, 1),
                format((self.low + i * self.step) * scale, form).replace("-", "−")
                + "%" * as_percent,
            )
            for i in range(n_steps + 1)
        ]
