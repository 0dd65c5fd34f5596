"""Judging fits: the quality of topics, and how many of them to ask for."""
