"""Studies that join ranking, predictors and evaluation."""
