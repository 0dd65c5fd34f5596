"""Join source rows, text preparation and a model; keep them in an output folder."""

from stickbreak.analysis.reopening import load, resume
from stickbreak.analysis.topic_analysis import TopicAnalysis, topics

__all__ = ["TopicAnalysis", "load", "resume", "topics"]
