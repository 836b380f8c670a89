"""Readers and writers, one module a format. `registry.py` recognises a file by its content."""
