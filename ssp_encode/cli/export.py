"""``ssp-encode export``."""

import sys
from pathlib import Path

import click

from ssp_encode.choices import EXPORT_FORMATS, STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("export")
@options.data
@click.option(
    "--format", "kind", type=click.Choice(EXPORT_FORMATS), default="jsonl", help="The format to write."
)
@options.states
@options.output(
    "The file to write.  [default: standard output]", "FILE", kind=options.FILE_OR_STREAM, required=False
)
@reading_options
def command(
    data: tuple[str, ...], reading: Reading, kind: str, states: int, output: Path | None, force: bool
) -> None:
    """Write the data out, in a format that reads back as DATA.

    \b
    Example:
      ssp-encode export demo --format three-line -o demo.txt
    """
    from ssp_encode.io.export import export, export_text

    chains = reading.load(data, profiles=kind in ("jsonl", "npz"))
    if output and output != STANDARD_STREAM:
        export(chains, output, kind, states=states, force=force)
    else:
        sys.stdout.writelines(export_text(chains, kind, chains.target(states)))
