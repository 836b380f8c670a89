"""Studies that train predictors: `validate`, `benchmark`, and the trainer that they share."""
