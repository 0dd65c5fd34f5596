"""Fitted models: immutable records that explain rows, generate them, and are saved."""
