"""Texts that come with embeddings, as the items of a Dirichlet-process mixture."""
