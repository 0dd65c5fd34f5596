"""Kernels of Dirichlet-process mixtures: component families, and moves on a partition."""
