"""``ssp-encode split``."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("split")
@options.data
@click.option("--identity", default=0.25, help="The least identity of homologues.")
@click.option("--coverage", default=0.5, help="The least share of either chain that they align over.")
@click.option("--sensitivity", default=6.0, help="MMseqs2's sensitivity, from 1 to 7.5.")
@click.option("--cull", is_flag=True, help="Keep one chain per group.")
@click.option(
    "--test",
    type=float,
    metavar="SHARE",
    help="Mark whole groups, about this share of the chains, as the test set.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="DATA",
    help="Report the chains that resemble these. It may be repeated.",
)
@click.option("--drop", is_flag=True, help="Leave out the chains that --against finds.")
@click.option("--clear-marks", is_flag=True, help="Forget the marks, so that --test draws a new test set.")
@options.seed
@options.as_json
@options.output(
    "The store to write; naming the input store adds to it. Without it, nothing is written.",
    "STORE",
    required=False,
)
@reading_options
def command(
    data: tuple[str, ...],
    reading: Reading,
    against: tuple[str, ...],
    as_json: bool,
    output: Path | None,
    force: bool,
    **settings: Any,
) -> None:
    """Add homology groups, which folds and bootstraps then keep together.

    \b
    Examples:
      ssp-encode split proteins.h5 --test 0.2 -o proteins.h5
      ssp-encode split training/ --against cb513/ --drop -o clean.h5
    """
    from ssp_encode.cli.printing import show_overview
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.split import split

    with saving(output, data, force=force) if output else nullcontext() as store:
        plain_reading = replace(reading, subset=(), track=(), function=(), role=())
        if reading.target:
            plain_reading = plain_reading.without_labels()
        others = plain_reading.load(against, profiles=False) if against else None
        chains = split(reading.load(data), against=others, **settings)
        overview = chains.overview(chains.target())
        if store:
            store.write(chains)
    show_overview(overview, as_json=as_json)
