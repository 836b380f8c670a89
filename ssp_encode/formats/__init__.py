"""Readers and writers, one module per format. `registry.py` recognises a file by its content."""
