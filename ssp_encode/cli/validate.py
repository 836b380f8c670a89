"""``ssp-encode validate``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import MODELS, PROBES, PROTOCOLS
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.result_options import result_options


@click.command("validate")
@options.data
@options.grid
@click.option(
    "--test",
    multiple=True,
    metavar="DATA",
    help="Score on these chains in place of cross-validation. It may be repeated.",
)
@click.option("--model", type=click.Choice(MODELS), help="The predictor.  [default: mlp]")
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    metavar="K",
    default=10,
    help="The number of folds of chains or groups.",
)
@click.option(
    "--top",
    type=options.COUNT,
    metavar="N",
    help="Train only the recommended setting and the best of the rest.",
)
@click.option(
    "--protocol", type=click.Choice(PROTOCOLS), default="default",
    help="paper takes paper-mlp, SOV'94, 700 random test chains and sampled metrics.",
)  # fmt: skip
@click.option(
    "--probe",
    type=click.Choice(PROBES),
    help="How the recommendation is made, as in rank.  [default: auto; none with --protocol paper]",
)
@options.states
@options.sov
@options.epochs
@options.device
@options.seed
@options.scheduler
@options.cache
@result_options
@reading_options
def command(
    data: tuple[str, ...],
    reading: Reading,
    test: tuple[str, ...],
    cache: Path | None,
    no_cache: bool,
    **settings: Any,
) -> Any:
    """Train over the grid, and show how well the ranking foretold the result.

    Finished trainings are kept beside the store, or for other data in the user's cache folder.

    \b
    Examples:
      ssp-encode validate demo --windows 1,9,17 --folds 3
      ssp-encode validate training/ --test blind/ --top 5
    """
    from ssp_encode.io.save import cache_for
    from ssp_encode.validation.validate import validate

    chains = reading.load_for(data, settings["encoders"])
    test_chains = replace(reading, subset=()).load_for(test, settings["encoders"]) if test else None
    cache = None if no_cache else cache or cache_for(data)
    return validate(chains, test=test_chains, cache=cache, **settings)
