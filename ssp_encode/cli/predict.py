"""``ssp-encode predict``."""

from pathlib import Path

import click

from ssp_encode.choices import PREDICTION_FORMATS
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("predict")
@click.argument("model", type=options.PATH)
@options.data
@click.option(
    "--format",
    "kind",
    type=click.Choice(PREDICTION_FORMATS),
    help="The format of the files.  [default: ss2; csv for eight states and other targets]",
)
@options.device
@options.output("The folder for the predictions, one file per chain.", "FOLDER", kind=options.PATH)
@reading_options
def command(
    model: Path,
    data: tuple[str, ...],
    reading: Reading,
    kind: str | None,
    device: str,
    output: Path,
    force: bool,
) -> None:
    """Predict each chain's states with a trained model.

    \b
    Example:
      ssp-encode predict mlp.model new_chains/ -o predictions
    """
    from ssp_encode._util.wording import counted
    from ssp_encode.predictors.load_model import load_model
    from ssp_encode.predictors.predict import write_predictions
    from ssp_encode.report.terminal import say

    predictor = load_model(model)
    if not (reading.target or predictor.description.target.is_structure):
        reading = reading.without_labels()
    chains = reading.load_for(data, [predictor.description.encoder])
    count = write_predictions(predictor, chains, output, kind, device=device, force=force)
    say(f"Wrote {counted(count, 'prediction')} to {output}.")
