"""Turn texts into a corpus, and remember how, so that later texts are treated alike."""

from stickbreak.text.preparation import Preparation, learn_preparation
from stickbreak.text.pruning import Removed

__all__ = ["Preparation", "Removed", "learn_preparation"]
