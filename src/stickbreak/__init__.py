"""Find the topics and clusters in a collection without being told how many there are.

The names in `__all__` are the public interface. They load on first use, so that the command's
`--help` need not import the numeric stack.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stickbreak import models
from stickbreak._version import __version__
from stickbreak.errors import InputError, StickbreakWarning

if TYPE_CHECKING:
    from stickbreak import probability
    from stickbreak.analysis.analysis import Analysis
    from stickbreak.analysis.run import load, resume
    from stickbreak.analysis.tasks.choose_k import choose_k
    from stickbreak.analysis.tasks.classify import classify
    from stickbreak.analysis.tasks.cluster import cluster
    from stickbreak.analysis.tasks.topics import topics
    from stickbreak.analysis.vectorizer import TextVectorizer
    from stickbreak.evaluation.choose_k.posterior import average_over_k
    from stickbreak.example_data import example
    from stickbreak.models.classifier import GenerativeClassifier
    from stickbreak.models.dp_gaussian import DPGaussianMixture
    from stickbreak.models.dp_multinomial import DPMultinomialMixture
    from stickbreak.models.dp_table import DPTableMixture
    from stickbreak.models.gaussian_mixture import GaussianMixture
    from stickbreak.models.hdp import HDP
    from stickbreak.models.lda import LDA
    from stickbreak.models.ngram_mixture import NGramMixture
    from stickbreak.models.topic_mixture import TopicMixture

__all__ = [
    "HDP",
    "LDA",
    "Analysis",
    "DPGaussianMixture",
    "DPMultinomialMixture",
    "DPTableMixture",
    "GaussianMixture",
    "GenerativeClassifier",
    "InputError",
    "NGramMixture",
    "StickbreakWarning",
    "TextVectorizer",
    "TopicMixture",
    "__version__",
    "average_over_k",
    "choose_k",
    "classify",
    "cluster",
    "example",
    "load",
    "probability",
    "resume",
    "topics",
]

_HOMES = {
    **{name: f"models.{module}" for name, module in models.HOMES.items()},
    "Analysis": "analysis.analysis",
    "TextVectorizer": "analysis.vectorizer",
    "average_over_k": "evaluation.choose_k.posterior",
    "choose_k": "analysis.tasks.choose_k",
    "classify": "analysis.tasks.classify",
    "cluster": "analysis.tasks.cluster",
    "example": "example_data",
    "load": "analysis.run",
    "resume": "analysis.run",
    "topics": "analysis.tasks.topics",
}


def __getattr__(name: str) -> Any:
    if name == "probability":
        return import_module("stickbreak.probability")
    if name not in _HOMES:
        raise AttributeError(f"module 'stickbreak' has no attribute {name!r}")
    return getattr(import_module(f"stickbreak.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
