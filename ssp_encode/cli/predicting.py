"""The commands that train and run a predictor: ``train`` and ``predict``."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssp_encode import limits
from ssp_encode.choices import MODELS, PREDICTION_FORMATS, SHIPPED, STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.help import Command
from ssp_encode.cli.provenance import report_commands

if TYPE_CHECKING:
    from ssp_encode.dataset.prediction import Prediction

_MOST_DRAWN = 6
_SHIPPED_TABLE = "\n".join(
    f"  {name:<10}  Q3 {one.q3:.1f}  {one.residues_per_second:>5,} residues/s  "
    f"{one.download_megabytes:>5,} MB"
    for name, one in SHIPPED.items()
)


@click.command(
    "train", cls=Command, daily=["--encoder", "--window", "--model", "-o", "--target", "--per-protein"]
)
@options.data
@click.option("--encoder", metavar="SPEC", help="What rank has recommended, such as pssm@17 or esm2-35m.11.")
@click.option(
    "--window", type=int, metavar="W", help="An odd window, for the parts that have no @W. cnn needs none."
)
@click.option(
    "--model",
    type=click.Choice(MODELS),
    help=options.MODELS_HELP + "  [default: mlp; ridge with --per-protein]",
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
    """Train a predictor on an encoder.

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
    cls=Command,
    daily=["-o", "--format", "--report", "--plot", "--target"],
    idle=[
        "--unknown",
        "--classes",
        "--reduction",
        "--s-means",
        "--label-order",
        "--predictions-as-labels",
        "--min-plddt",
        "--per-protein",
    ],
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
@click.option(
    "--states",
    type=click.Choice([3, 8]),
    help="Give only these states. So does --target NAME for another target.",
)
@options.database
@click.option(
    "--language-model", metavar="FOLDER", help="Embed with this folder, in place of the one that MODEL names."
)
@options.precision
@options.device
@options.plot("Also draw the first six chains,")
@click.option(
    "--report", type=options.FILE, metavar="FILE.html", help="Also write a page that shows every chain."
)
@options.output(
    "A folder for a file per chain; - for standard output; or one file that ends in .csv, .jsonl, .fasta, "
    ".gff3, .jva (Jalview), .pml (PyMOL) or .defattr (ChimeraX).",
    "FOLDER|FILE",
    kind=options.PATH,
)
@reading_options
def predict_command(
    model: Path,
    data: tuple[str, ...],
    reading: Reading,
    kind: str | None,
    states: int | None,
    report: Path | None,
    plot: tuple[Path, ...],
    plot_width: str | None,
    output: Path,
    force: bool,
    **track_options: Any,
) -> None:
    """Predict structure, accessibility and disorder from sequences, or run a model of your own.

    MODEL is a file that train has written, or one of those that ship. A language model's weights are
    downloaded when they are first needed. In Jalview, open the sequences and drop the .jva file on them.

    \b
    Examples:
      ssp-encode predict esm2-35m sequences.fasta -o all.csv --report all.html
      ssp-encode predict esm2-35m sequences.fasta --target disorder -o disorder.csv
      ssp-encode predict esm2-35m sequences.fasta -o all.jva
      ssp-encode predict esm2-35m 1abc.pdb -o 1abc.pml
      ssp-encode predict mlp.model new_chains/ --db uniref90 -o predictions
    """
    from ssp_encode._util.atomic import inputs_so_far, write_text
    from ssp_encode._util.messages import counted
    from ssp_encode.dataset.prediction import check_drawable, predictions_figure
    from ssp_encode.io.prediction_files import check_numbering, chosen_format, write_predictions, write_stream
    from ssp_encode.predictors.model import load_model
    from ssp_encode.preparation.recompute import TrackOptions
    from ssp_encode.report.output import FigureFiles, check_outputs, say

    figures = FigureFiles(plot, plot_width)
    pictures = [*plot, *filter(None, [report])]
    check_outputs(pictures, force=force, beside=[output])
    predictor = load_model(model)
    record = predictor.description
    if pictures:
        check_drawable(per_protein=record.target.per_protein)
    wanted = reading.target_name
    only = record.target_called(wanted, states)
    kind = chosen_format(kind, only or record.target, output)
    reading = replace(reading, target=None if wanted else reading.target).without_labels(record.target)
    loaded = reading.load_for(data, [record.encoder])
    if report and len(loaded) > limits.CHAINS_ON_A_PAGE:
        raise click.UsageError(
            f"--report shows at most {limits.CHAINS_ON_A_PAGE:,} chains, not {len(loaded):,}"
        )
    check_numbering(loaded, output, kind)
    chains, predictions = predictor.prepared(
        loaded,
        TrackOptions(**track_options, skip_bad=reading.skip_bad),
        only,
        quiet=output == STANDARD_STREAM and sys.stdout.isatty(),  # a bar would break up the predictions
    )
    drawn: list[Prediction] = []
    predictions = _keeping(predictions, drawn, len(chains) if report else _MOST_DRAWN if plot else 0)
    if output == STANDARD_STREAM:
        write_stream(predictions, sys.stdout, kind)
    else:
        write_predictions(chains, predictions, output, kind, force=force)
        say(f"Wrote {counted(len(chains), 'prediction')} to {output}.")
    figures.write(partial(predictions_figure, drawn[:_MOST_DRAWN]), force=force)
    if report:
        from ssp_encode.predictors.page import predictions_page

        write_text(
            report, predictions_page(drawn, model.name, report_commands(), inputs_so_far()), force=force
        )


def _keeping(
    predictions: Iterator["Prediction"], kept: list["Prediction"], count: int
) -> Iterator["Prediction"]:
    """Pass the predictions on, and keep the first few."""
    for prediction in predictions:
        if len(kept) < count:
            kept.append(prediction)
        yield prediction
