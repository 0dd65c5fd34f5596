"""Scoring under fixed parameters: new documents' topics, likelihoods and evidence."""
