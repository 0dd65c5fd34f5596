"""What groups of estimators share: the mixtures, the topic models, and those of word counts."""
