"""The commands that train and run a predictor: ``train`` and ``predict``."""

import sys
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import MODELS, PREDICTION_FORMATS, SHIPPED, STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options

_MOST_DRAWN = 6
_SHIPPED_TABLE = "\n".join(
    f"  {name:<10}  Q3 {one.q3:.1f}  {one.residues_per_second:>5,} residues/s  "
    f"{one.download_megabytes:>5,} MB"
    for name, one in SHIPPED.items()
)


@click.command("train")
@options.data
@click.option("--encoder", metavar="SPEC", help="An encoder, such as pssm:logistic+psoh; cnn has a default.")
@click.option(
    "--window", type=int, metavar="W", help="An odd window, for the parts that have no @W. cnn needs none."
)
@click.option(
    "--model", type=click.Choice(MODELS), help="The predictor.  [default: mlp; ridge with --per-protein]"
)
@options.states
@click.option(
    "--also",
    multiple=True,
    metavar="TARGET",
    help="A further target for a head: one that the store holds, states or eight_states. It may be repeated.",
)
@options.overlap
@options.epochs
@options.device
@options.seed
@options.as_json
@options.output("The model file to write.", "MODEL")
@reading_options
def train_command(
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


@click.command(
    "predict",
    epilog=f"\b\nShipped, with Q3 on NEW364, speed on two cores and download size:\n{_SHIPPED_TABLE}",
)
@click.argument("model", type=options.PATH)
@options.data
@click.option(
    "--format",
    "kind",
    type=click.Choice(PREDICTION_FORMATS),
    help="What to write.  [default: ss2; csv for eight states and other targets; fasta with -o -]",
)
@options.database
@click.option(
    "--language-model", metavar="FOLDER", help="Embed with this folder, in place of the one that MODEL names."
)
@options.precision
@options.device
@options.plot("Also draw the first six chains,")
@options.output(
    "A folder for a file per chain; one file that ends in .csv, .jsonl or .fasta; or - for standard output.",
    "FOLDER|FILE",
    kind=options.PATH,
)
@reading_options
def predict_command(
    model: Path,
    data: tuple[str, ...],
    reading: Reading,
    kind: str | None,
    plot: tuple[Path, ...],
    plot_width: str | None,
    output: Path,
    force: bool,
    **track_options: Any,
) -> None:
    """Predict each chain with a shipped predictor or a trained model.

    A language model's tracks are made on the way, and its weights are downloaded when first needed.

    \b
    Examples:
      ssp-encode predict esm2-35m sequences.fasta -o all.csv
      ssp-encode predict mlp.model new_chains/ --db uniref90 -o predictions
    """
    from ssp_encode._util.messages import counted
    from ssp_encode.dataset.prediction import predictions_figure
    from ssp_encode.predictors.model import load_model
    from ssp_encode.predictors.predict import chosen_format, write_predictions, write_stream
    from ssp_encode.preparation.recompute import TrackOptions
    from ssp_encode.report.output import FigureFiles, check_outputs, say

    figures = FigureFiles(plot, plot_width)
    check_outputs(plot, force=force)
    predictor = load_model(model)
    record = predictor.description
    kind = chosen_format(kind, record.target, output)
    reading = reading.without_labels(record.target)
    chains, predictions = predictor.prepared(
        reading.load_for(data, [record.encoder]),
        TrackOptions(**track_options, skip_bad=reading.skip_bad),
        None,
        quiet=output == STANDARD_STREAM and sys.stdout.isatty(),  # a bar would break up the predictions
    )
    drawn = list(islice(predictions, _MOST_DRAWN if plot else 0))
    if output == STANDARD_STREAM:
        write_stream(chain(drawn, predictions), sys.stdout, kind)
    else:
        write_predictions(chains, chain(drawn, predictions), output, kind, force=force)
        say(f"Wrote {counted(len(chains), 'prediction')} to {output}.")
    figures.write(partial(predictions_figure, drawn), force=force)
