"""``ssp-encode import``."""

from pathlib import Path

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("import")
@options.data
@options.store_output
@reading_options
def command(data: tuple[str, ...], reading: Reading, output: Path, force: bool) -> None:
    """Build a store, which later commands read faster than raw files.

    \b
    Examples:
      ssp-encode import sequences.fasta labels/ pssms/ -o proteins.h5
      ssp-encode import proteins.h5 --track prott5=embeddings.h5 -o proteins.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.io.save import saving

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        store.write(chains)
    show_saved(chains, output)
