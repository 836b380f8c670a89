"""``ssp-encode score``."""

from dataclasses import replace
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
    help="A further predictor to test against the first. It may be repeated.",
)
@click.option(
    "--trained-on",
    multiple=True,
    metavar="DATA|MODEL",
    help="Also score without the chains that overlap this training set. It may be repeated.",
)
@options.allow_missing
@click.option(
    "--per-chain",
    "details",
    is_flag=True,
    help="Also print each chain's scores, which --json and --csv always hold.",
)
@options.threshold
@options.states
@options.sov
@options.seed
@result_options
@reading_options
def command(
    predicted: tuple[str, ...],
    truth: tuple[str, ...],
    versus: tuple[str, ...],
    trained_on: tuple[str, ...],
    reading: Reading,
    **settings: Any,
) -> Any:
    """Score any program's predictions: .ss2, .horiz, JPred, CAID, tables or label files.

    PREDICTED arguments that all cover the same chains are compared, as with --versus.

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
        trained_on=_training(trained_on, reading) if trained_on else None,
        skip_bad=reading.skip_bad,
        s_means=reading.s_means,
        **settings,
    )


def _training(paths: tuple[str, ...], reading: Reading) -> Any:
    from ssp_encode.predictors.model_file import is_model_file, model_path, read_given_model

    if len(paths) == 1 and is_model_file(model_path(paths[0])):
        return read_given_model(paths[0])
    return replace(reading, subset=(), track=(), function=()).without_labels().load(paths, profiles=False)
