"""Chains, their labels and tracks, and how they are grouped into folds."""
