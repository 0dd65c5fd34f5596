"""Sampling for Dirichlet-process mixtures: one sampler, and a module for each family."""
