"""The estimators: validate, run the driver, expose the results."""
