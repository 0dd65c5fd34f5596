"""The curves over the number of topics, as SVG: one panel a measure, over a shared log axis."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats

_WIDTH, _LEFT, _RIGHT = 720, 92, 696
_HEADER, _PANEL, _PLOT_TOP, _PLOT_BOTTOM, _FOOTER = 64, 200, 48, 168, 24
_INSET, _LABEL_WIDTH = 16, 24
_STYLE = """
.k-curves { font: 12px system-ui, sans-serif; fill: #57606a }
.k-curves .title { font-size: 14px; font-weight: 600; fill: #1f2328 }
.k-curves .band { fill: #e3eefa }
.k-curves .grid { stroke: #d8dee4; stroke-width: .6 }
.k-curves .hdp { stroke: #b35900; stroke-width: 1.2; stroke-dasharray: 4 3 }
.k-curves .curve { stroke: #1f5fa8; stroke-width: 1.6; fill: none }
.k-curves .point { fill: #1f5fa8 }
.k-curves .doubtful .curve { stroke: #8c959f }
.k-curves .doubtful .point { fill: #8c959f }
"""

_Scale = Callable[[float], float]


class _Panel(NamedTuple):
    title: str
    note: str
    values: Floats
    errors: Floats
    doubtful: bool = False


def draw(table: pd.DataFrame, recommended: tuple[int, int], hdp_major: int) -> str:
    ks, panels, (low, high) = table["k"].tolist(), _panels(table), recommended
    span = math.log(min(ks[0], hdp_major)), math.log(max(ks[-1], hdp_major))

    def x(k: float) -> float:
        return round(float(np.interp(math.log(k), span, (_LEFT + _INSET, _RIGHT - _INSET))), 1)

    height = _HEADER + _PANEL * len(panels) + _FOOTER
    advice = f"Recommended: {low}" + (f" to {high}" if high > low else "")
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="k-curves" role="img" width="{_WIDTH}" '
        f'height="{height}" viewBox="0 0 {_WIDTH} {height}">',
        f"<title>How many topics? {advice}</title><style>{_STYLE}</style>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(_LEFT, 28, "How many topics?", "title"),
        f'<rect class="band" x="{_LEFT}" y="38" width="20" height="14"/>',
        _text(_LEFT + 28, 49, advice),
        _line("hdp", _LEFT + 210, 45, _LEFT + 230, 45),
        _text(_LEFT + 238, 49, f"The HDP's major topics: {hdp_major}"),
    ]
    for number, panel in enumerate(panels):
        parts += [
            f'<g transform="translate(0 {_HEADER + number * _PANEL})" '
            f'class="{"doubtful" if panel.doubtful else "sound"}">',
            f'<rect class="band" x="{x(low) - 5}" y="{_PLOT_TOP}" '
            f'width="{x(high) - x(low) + 10:.1f}" height="{_PLOT_BOTTOM - _PLOT_TOP}"/>',
            _line("hdp", x(hdp_major), _PLOT_TOP, x(hdp_major), _PLOT_BOTTOM),
            *_plot(panel, ks, x),
            "</g>",
        ]
    caption = _text((_LEFT + _RIGHT) / 2, height - 14, "Number of topics (log scale)", "", "middle")
    return "\n".join([*parts, caption, "</svg>\n"])


def _panels(table: pd.DataFrame) -> list[_Panel]:
    def column(name: str) -> Floats:
        return table[name].to_numpy(float)

    exact, steady = np.zeros(len(table)), table["posterior"].notna().all()
    panels = [
        _Panel(
            "Held-out perplexity",
            "Lower is better. Left-to-right; bars are two standard errors of the gap to the best.",
            column("perplexity"),
            column("excess_error") * column("perplexity").min(),
        ),
        _Panel(
            "Coherence",
            "Higher is better. NPMI of the top words, weighted by topic size.",
            column("coherence"),
            exact,
        ),
        _Panel(
            "Log evidence, relative to the highest",
            "Higher is better. Annealed; bars are two standard errors."
            if steady
            else "Not used: the annealing has not settled, so it is biased low beyond its bars.",
            column("log_evidence") - column("log_evidence").max(),
            column("log_evidence_error"),
            doubtful=not steady,
        ),
    ]
    posterior = _Panel("Posterior", "Over the values tried.", column("posterior"), exact)
    return [*panels, posterior] if steady else panels


def _plot(panel: _Panel, ks: list[int], x: _Scale) -> Iterator[str]:
    reach = 2 * np.nan_to_num(panel.errors)
    ticks, decimals = _ticks((panel.values - reach).min(), (panel.values + reach).max())

    def y(value: float) -> float:
        return round(float(np.interp(value, (ticks[0], ticks[-1]), (_PLOT_BOTTOM, _PLOT_TOP))), 1)

    yield _text(_LEFT, 20, panel.title, "title")
    yield _text(_LEFT, 37, panel.note)
    for tick in ticks:
        yield _line("grid", _LEFT, y(tick), _RIGHT, y(tick))
        yield _text(_LEFT - 8, y(tick) + 4, f"{tick:z,.{decimals}f}".replace("-", "−"), "", "end")
    points = " ".join(f"{x(k)},{y(value)}" for k, value in zip(ks, panel.values, strict=True))
    yield f'<polyline class="curve" points="{points}"/>'
    labelled = -math.inf
    for k, value, bar in zip(ks, panel.values, reach, strict=True):
        yield _line("curve", x(k), y(value - bar), x(k), y(value + bar))
        yield (
            f'<circle class="point" cx="{x(k)}" cy="{y(value)}" r="2.6">'
            f"<title>K = {k}: {value:,.{decimals + 2}f}</title></circle>"
        )
        if x(k) - labelled >= _LABEL_WIDTH * (len(str(k)) + 1) / 4:
            labelled = x(k)
            yield _text(x(k), _PLOT_BOTTOM + 17, str(k), "", "middle")


def _ticks(low: float, high: float) -> tuple[list[float], int]:
    """Return a few round values that span a range, and how many decimals they need."""
    rough = max(high - low, 1e-3) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    multiples = range(first, max(math.ceil(high / step), first + 1) + 1)
    return [step * multiple for multiple in multiples], max(-math.floor(math.log10(step)), 0)


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(x: float, y: float, words: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'
