"""The table of a paper: test sets by predictors."""
