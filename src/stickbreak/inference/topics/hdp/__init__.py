"""The HDP's two samplers, and the search over whole topics that both begin with."""
