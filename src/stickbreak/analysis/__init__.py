"""Join source rows, their preparation and a model; keep them in an output folder."""
