"""``ssp-encode info``."""

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("info")
@options.data
@options.states
@options.as_json
@reading_options
def command(data: tuple[str, ...], reading: Reading, states: int, as_json: bool) -> None:
    """Show chains, class balance and tracks, and what was skipped and why.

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
