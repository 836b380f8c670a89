"""``ssp-encode search``."""

from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.result_options import result_options


@click.command("search")
@options.data
@options.pool
@options.states
@options.seed
@options.scheduler
@result_options
@reading_options
def command(data: tuple[str, ...], reading: Reading, **settings: Any) -> Any:
    """Build the best combination of encoders, stages and windows.

    It ends with a SPEC that train takes as it is, and with a forecast on chains that the search never saw.

    \b
    Examples:
      ssp-encode search demo
      ssp-encode search mine.h5 --encoders 'pssm,freq,esm2_t6.*' --report search.html
    """
    from ssp_encode.ranking.search import search

    return search(reading.load_for(data, settings["encoders"]), **settings)
