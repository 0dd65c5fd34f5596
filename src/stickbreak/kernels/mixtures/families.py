"""What a mixture kernel may ask of a component family.

A family is a NamedTuple of arrays: its items, its prior, and the statistics of a cluster in each
slot. An empty slot has the statistics of no items, so it stands for a new cluster. Its methods
are plain Python, which is compiled into each kernel that calls them.
"""

import math
from functools import wraps
from typing import Any, Protocol

from numba import types
from numba.extending import overload_method

from stickbreak.arrays import Floats, Ints
from stickbreak.kernels.compiler import INLINED, inlined


class Family(Protocol):
    def add(self, item: int, slot: int) -> None: ...

    def remove(self, item: int, slot: int) -> None: ...

    def transfer(self, items: Ints, source: int, target: int) -> float:
        """Move items between slots, and return the rise in the log marginal likelihood."""

    def log_predictive(self, item: int, slot: int) -> float:
        """Return ln f(item | the slot's items), which must not include it."""

    def predictives(self, item: int, out: Floats) -> float:
        """Fill `out` with f(item | slot) for the first slots, over a scale; return its log."""


@inlined
def transfer_one_by_one(family: Family, items: Ints, source: int, target: int) -> float:
    """`Family.transfer`, by the chain rule, for a family with no faster way."""
    rise = 0.0
    for item in items:
        family.remove(item, source)
        rise += family.log_predictive(item, target) - family.log_predictive(item, source)
        family.add(item, target)
    return rise


@inlined
def predictives_by_logs(family: Family, item: int, out: Floats) -> float:
    """`Family.predictives`, for a family with no faster way than one slot after another."""
    largest = -math.inf
    for slot in range(len(out)):
        out[slot] = family.log_predictive(item, slot)
        largest = max(largest, out[slot])
    for slot in range(len(out)):
        out[slot] = math.exp(out[slot] - largest) if out[slot] > largest - 600 else 0
    return largest


def _expose(name: str) -> None:
    # Dispatch on the tuple's type keeps kernels cacheable; passing functions to them would not.
    @wraps(getattr(Family, name))
    def choose(family: Any, *_: Any) -> Any:
        return getattr(family.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, strict=False, jit_options=INLINED)(choose)


for _name in ("add", "remove", "transfer", "log_predictive", "predictives"):
    _expose(_name)
