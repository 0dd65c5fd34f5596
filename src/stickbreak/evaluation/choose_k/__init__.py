"""How many topics to ask LDA for."""
