"""``ssp-encode score``."""

from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.result_options import result_options


@click.command("score")
@click.argument("predicted", nargs=-1, required=True)
@click.option(
    "--truth", multiple=True, required=True, metavar="DATA", help="The observed labels. It may be repeated."
)
@click.option(
    "--versus",
    multiple=True,
    metavar="PREDICTED",
    help="A second predictor to test against the first. It may be repeated.",
)
@click.option("--allow-missing", is_flag=True, help="Go on without the chains that have no prediction.")
@click.option(
    "--per-chain",
    "details",
    is_flag=True,
    help="Also print each chain's scores, which --json and --csv always hold.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="SCORE",
    help="From which a binary score counts as positive.  [default: our model's own, or 0.5]",
)
@options.states
@options.sov
@options.seed
@result_options
@reading_options
def command(
    predicted: tuple[str, ...],
    truth: tuple[str, ...],
    versus: tuple[str, ...],
    reading: Reading,
    **settings: Any,
) -> Any:
    """Score any program's predictions: .ss2, .horiz, JPred, CAID, tables or label files.

    Two PREDICTED arguments that cover the same chains are compared, as with --versus.

    \b
    Examples:
      ssp-encode score predictions --truth labels/
      ssp-encode score ours/ --versus psipred/ --truth cb513.csv
    """
    from ssp_encode.evaluation.score import score

    return score(
        predicted,
        reading.load(truth, profiles=False),
        versus=versus or None,
        skip_bad=reading.skip_bad,
        s_means=reading.s_means,
        **settings,
    )
