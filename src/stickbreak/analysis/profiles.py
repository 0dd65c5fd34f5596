"""Describing clusters and classes of numbers, in the user's units."""

import math
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.encoder import Encoder
from stickbreak.arrays import Floats
from stickbreak.models.base import fitted_model

_NOTABLE = 0.5  # Standard deviations of the whole, between a centre and the mean.
_NAMED, _LISTED = 2, 5
_REPORTED_COLUMNS = 40


def gaussians(model: Any) -> tuple[Floats, Floats]:
    """Return each component's mean and full covariance, in the space of the model's input."""
    means, covariances = fitted_model(model).point_profile
    return means, covariances


def columns(model: Any, encoder: Encoder) -> dict[str, Any]:
    """The columns that follow `major` in the table of components."""
    table: dict[str, Any] = {"words": _descriptions(model, encoder)}
    centres, spreads = _centres_and_spreads(model, encoder)
    for name, centre, spread in zip(encoder.columns, centres.T, spreads.T, strict=True):
        table |= {f"centre_{name}": centre, f"spread_{name}": spread}
    return table


def names(model: Any, encoder: Encoder) -> list[str]:
    """Such as "high income, low age". Nameless columns give nothing to say."""
    if encoder.shared_unit:
        return [""] * model.n_components_
    return [
        ", ".join(
            _level(gaps, c, encoder) for c in _telling(gaps, _NAMED) if abs(gaps[c]) >= _NOTABLE
        )
        or "near the mean"
        for gaps in _standing(model, encoder)
    ]


def long_table(model: Any, encoder: Encoder) -> pd.DataFrame:
    """The same for the report, of the columns in which components differ most."""
    centres, spreads = _centres_and_spreads(model, encoder)
    telling = model.weights_ @ np.square(_standing(model, encoder))
    shown = np.sort(np.argsort(-telling, kind="stable")[:_REPORTED_COLUMNS])
    return pd.DataFrame(
        {
            "id": np.arange(len(centres)).repeat(len(shown)),
            "column": np.tile(np.array(encoder.columns, object)[shown], len(centres)),
            "centre": centres[:, shown].ravel(),
            "spread": spreads[:, shown].ravel(),
        }
    )


def ellipses(model: Any, encoder: Encoder) -> pd.DataFrame:
    assert encoder.plane is not None
    means, covariances = gaussians(model)
    turn = encoder.plane.axes / encoder.plane.scale
    (x, y), flat = encoder.plane(means).T, turn @ covariances @ turn.T
    xx, xy, yy = flat[:, 0, 0].clip(0), flat[:, 0, 1], flat[:, 1, 1].clip(0)
    return pd.DataFrame({"id": range(len(x)), "x": x, "y": y, "xx": xx, "xy": xy, "yy": yy})


def _centres_and_spreads(model: Any, encoder: Encoder) -> tuple[Floats, Floats]:
    means, covariances = gaussians(model)
    if encoder.reduction:
        return encoder.reduction.restore(means), encoder.reduction.restore_spreads(covariances)
    return means, np.sqrt(np.einsum("kii->ki", covariances))


def _standing(model: Any, encoder: Encoder) -> Floats:
    """How far each centre is from the mean, in standard deviations of the whole."""
    centres, spreads = _centres_and_spreads(model, encoder)
    gaps = centres - model.weights_ @ centres
    overall = np.sqrt(model.weights_ @ (np.square(gaps) + np.square(spreads)))
    return np.asarray(gaps / np.maximum(overall, 1e-300))


def _descriptions(model: Any, encoder: Encoder) -> list[str]:
    """Such as "high income (81,200), mid age (43.5)"."""
    if encoder.shared_unit:
        return [""] * model.n_components_
    rows = zip(_standing(model, encoder), *_centres_and_spreads(model, encoder), strict=True)
    return [
        ", ".join(
            f"{_level(gaps, c, encoder)} ({_rounded(centres[c], spreads[c])})"
            for c in _telling(gaps, _LISTED)
        )
        for gaps, centres, spreads in rows
    ]


def _telling(gaps: Floats, n: int) -> list[int]:
    return sorted(np.argsort(-np.abs(gaps), kind="stable")[:n].tolist())


def _level(gaps: Floats, column: int, encoder: Encoder) -> str:
    level = "mid" if abs(gaps[column]) < _NOTABLE else "high" if gaps[column] > 0 else "low"
    return f"{level} {encoder.columns[column]}"


def _rounded(centre: float, spread: float) -> str:
    """To the second digit of the spread."""
    digits = 1 - math.floor(math.log10(max(spread, abs(centre) * 1e-6, 1e-100)))
    return f"{round(float(centre), digits) + 0:,.12g}"
