"""The data that a page carries for its script."""
