"""Find the topics and clusters in a collection without being told how many there are.

The names in `__all__` are the public interface. They load on first use, so that the command's
`--help` need not import the numeric stack.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stickbreak._version import __version__
from stickbreak.errors import InputError, StickbreakWarning

if TYPE_CHECKING:
    from stickbreak.analysis import TopicAnalysis, load, resume, topics
    from stickbreak.models.hdp import HDP
    from stickbreak.models.lda import LDA

__all__ = [
    "HDP",
    "LDA",
    "InputError",
    "StickbreakWarning",
    "TopicAnalysis",
    "__version__",
    "load",
    "resume",
    "topics",
]

_HOMES = {
    "DPGaussianMixture": "models.dp_gaussian",
    "DPMultinomialMixture": "models.dp_multinomial",
    "GaussianMixture": "models.gaussian_mixture",
    "HDP": "models.hdp",
    "LDA": "models.lda",
    "TopicAnalysis": "analysis",
    "load": "analysis",
    "resume": "analysis",
    "topics": "analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stickbreak' has no attribute {name!r}")
    return getattr(import_module(f"stickbreak.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
