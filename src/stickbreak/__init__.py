"""Find the topics and clusters in a collection without being told how many there are."""
