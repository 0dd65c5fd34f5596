"""A tree of broad areas above a fit's topics or clusters of text.

Components are the nodes of a graph whose links are the words and rows that they share. Areas are
its communities under the degree-corrected planted partition model, which has a rate of links
within each area and one between them. Average linkage proposes the areas, the model's likelihood
chooses how many, moves of single components correct them, and two halves of the data check them.
"""

from stickbreak.evaluation.areas.growing import grow_tree
from stickbreak.evaluation.areas.links import nearest
from stickbreak.evaluation.areas.tree import AreaTree

__all__ = ["AreaTree", "grow_tree", "nearest"]
