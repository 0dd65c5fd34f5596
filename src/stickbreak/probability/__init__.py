"""Distributions and processes that `scipy.stats` lacks."""
