"""The command line. The commands are thin, and import the library only when they run."""

from ssp_encode.cli.application import main

__all__ = ["main"]
