"""Kernels of LDA and the HDP: sweeps over tokens, and scores of new documents."""
