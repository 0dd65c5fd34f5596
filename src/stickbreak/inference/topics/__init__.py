"""Gibbs sampling for LDA and the HDP."""
