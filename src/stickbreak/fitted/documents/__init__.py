"""The fitted models whose items are documents."""
