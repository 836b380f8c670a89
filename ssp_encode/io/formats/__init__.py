"""Readers and writers, a module for each subject. `registry.py` recognises a file by its content."""
