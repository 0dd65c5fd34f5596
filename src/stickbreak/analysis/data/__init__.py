"""Kinds of data. Each reads rows, encodes them for a model, and says how to describe it."""
