"""Turn texts into a corpus, and remember how, so that later texts are treated alike."""

from stickbreak.text.description import describe
from stickbreak.text.learning import learn_preparation
from stickbreak.text.preparation import Preparation
from stickbreak.text.pruning import Removed

__all__ = ["Preparation", "Removed", "describe", "learn_preparation"]
