"""Inference: a state and a sweep for each algorithm, and the one driver that runs them."""
