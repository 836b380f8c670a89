"""The command line: a thin module for each command. Each imports the library only when it runs."""

from ssp_encode.cli.application import main

__all__ = ["main"]
