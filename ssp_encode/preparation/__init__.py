"""Adding to a data set, and saving it: `profile`, `embed`, `split` and `save`."""
