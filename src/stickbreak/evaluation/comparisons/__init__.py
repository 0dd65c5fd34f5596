"""How components' shares differ over time and between groups."""
