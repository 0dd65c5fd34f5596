"""Mixtures of rows of numbers and categories: their components, their start and their clusters."""
