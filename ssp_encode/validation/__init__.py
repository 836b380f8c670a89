"""Training a predictor on each setting, to see how well the ranking foretold the result."""
