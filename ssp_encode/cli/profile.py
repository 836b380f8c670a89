"""``ssp-encode profile``."""

from pathlib import Path
from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("profile")
@options.data
@click.option(
    "--db",
    "database",
    required=True,
    metavar="BLASTDB",
    help="A BLAST database, or a FASTA file to make one from.",
)
@click.option("--rounds", type=options.COUNT, metavar="N", default=3, help="The number of PSI-BLAST rounds.")
@click.option("--evalue", default=0.001, help="The E-value for a hit to enter the profile.")
@click.option("--max-hits", type=options.COUNT, metavar="N", default=500, help="psiblast's -max_target_seqs.")
@click.option(
    "--pssm-folder", type=options.PATH, metavar="FOLDER", help="Also write psiblast's own PSSM files there."
)
@options.store_output
@reading_options
def command(data: tuple[str, ...], reading: Reading, output: Path, force: bool, **settings: Any) -> None:
    """Add PSI-BLAST profiles.

    Finished searches are kept in STORE.cache, so an interrupted run resumes.

    \b
    Example:
      ssp-encode profile sequences.fasta labels/ --db uniref90 -o proteins.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.dataset.origin import PROFILE_TRACKS
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.profile import profile

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        store.check(chains, adding=PROFILE_TRACKS)
        chains = profile(chains, cache=store.cache, force=force, **settings)
        store.write(chains)
    show_saved(chains, output)
