"""Compiled functions on plain arrays. They check nothing: callers validate first."""
