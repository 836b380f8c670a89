"""``ssp-encode train``."""

from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import MODELS
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("train")
@options.data
@click.option("--encoder", metavar="SPEC", help="An encoder, such as pssm:logistic+psoh; cnn has a default.")
@click.option(
    "--window", type=int, metavar="W", help="An odd window, for the parts that have no @W. cnn needs none."
)
@click.option("--model", type=click.Choice(MODELS), default="mlp", help="The predictor.")
@options.states
@options.epochs
@options.device
@options.seed
@options.as_json
@options.output("The model file to write.", "MODEL")
@reading_options
def command(
    data: tuple[str, ...], reading: Reading, as_json: bool, output: Path, force: bool, **settings: Any
) -> None:
    """Train a reference predictor.

    \b
    Examples:
      ssp-encode train demo --encoder pssm --window 17 -o mlp.model
      ssp-encode train demo --model cnn -o cnn.model
    """
    from ssp_encode._util.atomic import check_output
    from ssp_encode.cli.printing import print_json, show_model
    from ssp_encode.predictors.train import train

    check_output(output, force=force)
    model = train(reading.load_for(data, settings["encoder"] and [settings["encoder"]]), **settings)
    model.save(output, force=force)
    if as_json:
        print_json(model.record)
    else:
        show_model(model.description, output)
