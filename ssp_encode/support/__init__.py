"""Plumbing that every layer shares: errors, limits, messages, files, caches and workers."""
