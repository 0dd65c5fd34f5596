"""A made-up table of customers, in four segments."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class _Segment(NamedTuple):
    share: float
    order_value: float  # The median.
    orders: float
    age: float
    satisfaction: float
    channel: str  # The usual one.
    renewal: float  # The chance of it.


_SEGMENTS = (
    _Segment(0.36, 24, 3, 27, 3.9, "app", 0.55),
    _Segment(0.29, 45, 21, 41, 4.3, "web", 0.9),
    _Segment(0.20, 260, 4, 58, 4.1, "shop", 0.75),
    _Segment(0.15, 70, 2, 49, 1.6, "phone", 0.2),
)
_N_ROWS, _USUAL_CHANNEL, _EMPTY_CELLS = 1200, 0.8, 0.04


def customers() -> pd.DataFrame:
    """The region has nothing to do with the segments."""
    rng, segments = np.random.default_rng(0), pd.DataFrame(_SEGMENTS)
    own = segments.iloc[rng.choice(len(segments), _N_ROWS, p=segments["share"])]
    any_channel = rng.choice(segments["channel"].to_numpy(), _N_ROWS)
    table = pd.DataFrame(
        {
            "customer_id": [f"C{n:04}" for n in range(1, _N_ROWS + 1)],
            "order_value": rng.lognormal(np.log(own["order_value"]), 0.35).round(2),
            "orders": 1 + rng.poisson(own["orders"] - 1),
            "age": rng.normal(own["age"], own["age"] / 8).round(),
            "satisfaction": rng.normal(own["satisfaction"], 0.7).round().clip(1, 5),
            "channel": np.where(rng.random(_N_ROWS) < _USUAL_CHANNEL, own["channel"], any_channel),
            "region": rng.choice(["north", "south", "east", "west"], _N_ROWS),
            "renewed": np.where(rng.random(_N_ROWS) < own["renewal"], "yes", "no"),
        }
    )
    for name in ("age", "satisfaction"):
        table[name] = table[name].astype("Int64").mask(rng.random(_N_ROWS) < _EMPTY_CELLS)
    return table
