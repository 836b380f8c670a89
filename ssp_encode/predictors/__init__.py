"""Reference predictors: networks, training, saved models and their output."""
