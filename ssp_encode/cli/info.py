"""``ssp-encode info``."""

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.result_options import print_json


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
    from ssp_encode.dataset.selection import check_states
    from ssp_encode.report.terminal import show_info

    chains = reading.load(data)
    check_states(chains, states)
    (print_json if as_json else show_info)(chains.info(states))
