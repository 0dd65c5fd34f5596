"""Expectation-maximisation for finite mixtures."""
