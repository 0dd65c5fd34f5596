"""What single estimators need beside the lifecycle: input checks, priors and starting points."""
