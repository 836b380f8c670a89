"""``ssp-encode encode``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("encode")
@options.data
@click.option("--encoder", required=True, metavar="SPEC", help="An encoder, such as pssm:logistic+psoh.")
@click.option("--window", type=int, metavar="W", help="An odd window, for the parts that have no @W.")
@click.option("--all-residues", is_flag=True, help="Also write unlabelled and masked residues, with y = -1.")
@click.option(
    "--fit-on",
    multiple=True,
    metavar="DATA",
    help="Fit stages such as :pca on these chains, so that a test file matches the training file.",
)
@options.states
@options.seed
@options.output("The HDF5 file to write.", "FILE.h5")
@reading_options
def command(
    data: tuple[str, ...],
    reading: Reading,
    encoder: str,
    window: int | None,
    fit_on: tuple[str, ...],
    output: Path,
    **settings: Any,
) -> None:
    """Write windows as X, y, chain and position, for your own training code.

    \b
    Example:
      ssp-encode encode demo --encoder pssm --window 17 -o windows.h5
    """
    from ssp_encode.encoders.encode import encode
    from ssp_encode.report.terminal import say

    chains = reading.load_for(data, [encoder])
    settings["fit_on"] = replace(reading, subset=()).load_for(fit_on, [encoder]) if fit_on else None
    samples, features = encode(chains, encoder, window, output, **settings)
    say(f"Wrote {samples:,} samples × {features:,} features to {output}.")
