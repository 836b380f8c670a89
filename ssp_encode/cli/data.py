"""The commands that store, show and write data: ``import``, ``info``, ``export`` and ``encode``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import EXPORT_FORMATS, STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.help import Command
from ssp_encode.cli.provenance import store_command


@click.command("import", cls=Command, daily=["-o", "--target", "--per-protein", "--track"])
@options.data
@options.store_output
@reading_options
def import_command(data: tuple[str, ...], reading: Reading, output: Path, force: bool) -> None:
    """Put data into one file, a store, which later commands read faster than raw files.

    \b
    Examples:
      ssp-encode import sequences.fasta labels/ pssms/ -o proteins.h5
      ssp-encode import proteins.h5 --track prott5=embeddings.h5 -o proteins.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.io.save import saving

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        store.write(chains, store_command())
    show_saved(chains, output)


@click.command("info", cls=Command, daily=["--target", "--per-protein"])
@options.data
@options.states
@options.as_json
@reading_options
def info_command(data: tuple[str, ...], reading: Reading, states: int, as_json: bool) -> None:
    """Show what the data holds, and what was skipped and why.

    \b
    Example:
      ssp-encode info demo --states 8
    """
    from ssp_encode.cli.printing import show_overview
    from ssp_encode.dataset.selection import check_target

    chains = reading.load(data)
    target = chains.target(states)
    check_target(chains, target)
    show_overview(chains.overview(target), as_json=as_json)


@click.command("export", cls=Command, daily=["--format", "-o", "--target"])
@options.data
@click.option(
    "--format", "kind", type=click.Choice(EXPORT_FORMATS), default="jsonl", help="The format to write."
)
@options.states
@options.output(
    "The file to write.  [default: standard output]", "FILE", kind=options.FILE_OR_STREAM, required=False
)
@reading_options
def export_command(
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


@click.command(
    "encode", cls=Command, daily=["--encoder", "--window", "-o", "--target"], idle=["--per-protein"]
)
@options.data
@click.option(
    "--encoder", required=True, metavar="SPEC", help="An encoder, such as pssm+onehot or esm2-35m.11."
)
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
def encode_command(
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
    from ssp_encode.report.output import say

    chains = reading.load_for(data, [encoder])
    settings["fit_on"] = replace(reading, subset=()).load_for(fit_on, [encoder]) if fit_on else None
    samples, features = encode(chains, encoder, window, output, **settings)
    say(f"Wrote {samples:,} samples × {features:,} features to {output}.")
