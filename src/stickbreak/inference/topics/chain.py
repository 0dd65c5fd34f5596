"""What a topic model asks of any algorithm that fits it, whether that samples or climbs."""

from typing import NamedTuple, Protocol

from stickbreak.arrays import Floats
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.driver import Sampler
from stickbreak.inference.topics.sampler import TopicEstimate


class Start(NamedTuple):
    """What the chains of a fit begin with."""

    doc_prior: Floats
    word_prior: float
    anchors: Anchors
    seed_words: list[list[int]]
    seeds: list[int]  # One a chain.


class WordPriors(Protocol):
    word_prior: float
    anchors: Anchors


class TopicChain(Sampler, Protocol):
    @property
    def state(self) -> WordPriors: ...

    def estimate(self, average: bool) -> TopicEstimate: ...
