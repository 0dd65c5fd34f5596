"""Learning from further rows: which are new, what is kept between updates, and what changed."""
