"""From a raw text to passages of prose, in which every word keeps its place."""
