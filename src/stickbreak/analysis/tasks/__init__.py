"""Tasks. Each chooses an estimator for its input, and names the columns of its answers."""
