"""Showing any result: on a terminal, as files, and as an HTML page."""
