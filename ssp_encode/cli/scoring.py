"""The commands that score predictors: ``score`` and ``benchmark``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import MODELS
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.help import Command
from ssp_encode.cli.result_options import result_options


@click.command(
    "score",
    cls=Command,
    daily=["--truth", "--target", "--per-protein", "--versus", "--report"],
    idle=["--track", "--function"],
)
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
    help="Score only the chains that are unrelated to this training set. It may be repeated.",
)
@options.allow_missing
@click.option(
    "--per-chain",
    "details",
    is_flag=True,
    help="Also print each chain's scores, which --json and --csv always hold.",
)
@options.threshold
@options.overlap
@options.states
@options.sov
@options.seed
@result_options
@reading_options
def score_command(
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
        columns=reading.columns(),
        **settings,
    )


def _training(paths: tuple[str, ...], reading: Reading) -> Any:
    from ssp_encode.predictors.model_file import is_model_file, model_path, read_given_model

    if len(paths) == 1 and is_model_file(model_path(paths[0])):
        return read_given_model(paths[0])
    return replace(reading, subset=(), track=(), function=()).without_labels().load(paths, profiles=False)


def _by_name(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    """Gather the paths of NAME=PATH. A bare path is named by its stem."""
    paths: dict[str, list[str]] = {}
    for text in texts:
        is_named = "=" in text and not Path(text).exists()
        name, path = text.split("=", 1) if is_named else (Path(text).stem, text)
        if not (name.strip() and path):
            raise click.BadParameter(f"expected {option.metavar}, not {text!r}")
        if not is_named and name in paths:
            raise click.BadParameter(f"several are called {name}; give each its own name as {option.metavar}")
        paths.setdefault(name.strip(), []).append(path)
    return paths


@click.command(
    "benchmark",
    cls=Command,
    daily=["--test", "--encoders", "--baseline", "--target", "--per-protein", "--latex", "--report"],
)
@click.argument("data", nargs=-1)
@click.option(
    "--test", "tests", multiple=True, metavar="NAME=DATA", callback=_by_name,
    help="A test set. Repeat it for others, or with one name for more files.  [default: DATA's test chains]",
)  # fmt: skip
@click.option(
    "--encoders", "--encoder", multiple=True, callback=options.texts, metavar="[NAME=]SPEC,...",
    help="The encoders to train on DATA, such as onehot or 'Ours=pssm+mine', which names its row.",
)  # fmt: skip
@options.window_list("17; for wide tracks 1", "--window")
@click.option(
    "--model", multiple=True, callback=options.names, metavar="A,B",
    help=f"The networks to train: {', '.join(MODELS)}.  [default: mlp]",
)  # fmt: skip
@options.epochs
@click.option(
    "--seeds",
    type=options.COUNT,
    metavar="N",
    help="Train each setting this many times.  [default: 3; 1 for a single predictor]",
)
@click.option(
    "--predictor", "predictors", multiple=True, metavar="NAME=MODEL", callback=_by_name,
    help="A saved or shipped model. It may be repeated.",
)  # fmt: skip
@click.option(
    "--predictions", multiple=True, metavar="NAME=PATH", callback=_by_name,
    help="Another program's output. PATH may have a folder for each test set, or {test} in it.",
)  # fmt: skip
@click.option(
    "--baseline", metavar="NAME|SPEC", help="What the others are tested against.  [default: the first]"
)
@options.allow_missing
@options.threshold
@options.database
@options.overlap
@options.states
@options.sov
@options.device
@options.seed
@options.scheduler
@options.cache
@options.text_output("markdown", "Also write the tables as Markdown")
@options.text_output("latex", "Also write the tables as LaTeX")
@result_options
@reading_options
def benchmark_command(
    data: tuple[str, ...],
    reading: Reading,
    tests: dict[str, list[str]],
    predictors: dict[str, list[str]],
    cache: Path | None,
    no_cache: bool,
    **settings: Any,
) -> Any:
    """Make the table of a paper: test sets by predictors, with intervals and p-values.

    The report has a methods paragraph. Trained models are kept beside the store, or for other data in the
    user's cache folder.

    \b
    Examples:
      ssp-encode benchmark training/ --test blind=blind/ --encoders onehot,pssm --latex table.tex
      ssp-encode split demo --test 0.2 -o split.h5
      ssp-encode benchmark split.h5 --encoders 'Profile=pssm,Ours=pssm+kidera' --report table.html
      ssp-encode benchmark --test CB513=cb513.csv --predictor esm2-35m --predictions psipred=psipred/
    """
    from ssp_encode._util.cache import user_cache
    from ssp_encode.encoders.choosing import reads_profiles
    from ssp_encode.experiments.benchmark import benchmark
    from ssp_encode.experiments.benchmark_jobs import named_encoders
    from ssp_encode.io.save import cache_for

    if repeated := [name for name, models in predictors.items() if len(models) > 1]:
        raise click.UsageError(f"several predictors are called {repeated[0]}")
    # A saved model or a network's default encoder may need profiles.
    specs = [str(one.encoder) for one in named_encoders(settings["encoders"])]
    profiles = bool(predictors or (settings["model"] and not specs)) or reads_profiles(specs)
    test_reading = replace(reading, subset=())
    return benchmark(
        reading.load(data, profiles=profiles) if data else None,
        {name: test_reading.load(paths, profiles=profiles) for name, paths in tests.items()},
        predictors={name: models[0] for name, models in predictors.items()},
        skip_bad=reading.skip_bad,
        s_means=reading.s_means,
        columns=reading.columns(),
        cache=None if no_cache else cache or (cache_for(data) if data else user_cache()),
        **settings,
    )
