"""The commands that choose a setting: ``rank``, ``search`` and ``validate``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ssp_encode.choices import COEFFICIENTS, METRICS, MODELS, PROBES, PROTOCOLS
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.help import Command
from ssp_encode.cli.result_options import result_options


@click.command(
    "rank",
    cls=Command,
    daily=["--encoders", "--target", "--per-protein", "--windows", "--baseline", "--report"],
)
@options.data
@options.grid
@options.language_models
@click.option(
    "--probe",
    type=click.Choice(PROBES),
    help="Which settings a tiny network is trained on, to forecast their scores; "
    "auto takes those that could win.  [default: auto; none with --metric, --sampled or --coefficient]",
)
@click.option(
    "--baseline", metavar="SPEC", help="Test whether the others gain over this one, such as pssm@17."
)
@options.states
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    help="What to rank by without the probe.  [default: heldout; wcrm with --sampled; crmss with dcor]",
)
@click.option("--intervals/--no-intervals", default=True, help="Bootstrap 95% intervals and ties.")
@click.option(
    "--sampled",
    is_flag=True,
    help="Use Armano and Tamponi's protocol: the mean of 10 runs on 10,000 residues.",
)
@click.option(
    "--coefficient",
    type=click.Choice(COEFFICIENTS),
    default="pearson",
    help="What feeds CR-MSS; dcor takes 2,000 residues.",
)
@click.option("--samples", type=int, metavar="N", help="The number of residues for --sampled or dcor.")
@click.option("--alpha", default=1.0, help="The weight of redundancy in CR-MSS.")
@options.no_groups
@options.seed
@options.scheduler
@result_options
@reading_options
def rank_command(data: tuple[str, ...], reading: Reading, **settings: Any) -> Any:
    """Tell which encoding, language model, layer and window to use, and what it will score.

    DATA is any mix of tables, sequence and label files, profiles, folders and stores; or the word demo.

    \b
    Examples:
      ssp-encode rank demo
      ssp-encode rank binding.csv --target binary --encoders onehot,esm2-8m,esm2-35m
      ssp-encode rank proteins.csv --target solubility=real --per-protein --encoders onehot,esm2-8m
      ssp-encode rank demo --function mine.py:charge --encoders pssm+charge --baseline pssm
    """
    from ssp_encode.ranking.model_result import CommandLine, ModelRanking
    from ssp_encode.ranking.rank import rank

    if click.get_current_context().get_parameter_source("coefficient") is not ParameterSource.DEFAULT:
        settings["probe"] = settings["probe"] or "none"
    specs = settings["encoders"] and [*settings["encoders"], settings["baseline"] or ""]
    ranking = rank(reading.load_for(data, specs), **settings)
    if not isinstance(ranking, ModelRanking):
        return ranking
    shared = [] if settings["groups"] else ["--no-groups"]
    if settings["states"] != 3:
        shared += ["--states", str(settings["states"])]
    return replace(ranking, command_line=CommandLine([*data, *reading.arguments()], shared))


@click.command(
    "search", cls=Command, daily=["--encoders", "--target", "--windows", "--report"], idle=["--per-protein"]
)
@options.data
@options.pool
@options.language_models
@options.states
@options.no_groups
@options.seed
@options.scheduler
@result_options
@reading_options
def search_command(data: tuple[str, ...], reading: Reading, **settings: Any) -> Any:
    """Build the best combination of encoders, stages and windows.

    It gives an encoder that train takes as it is, and a forecast on chains that the search never saw.

    \b
    Examples:
      ssp-encode search demo
      ssp-encode search mine.h5 --encoders 'pssm,freq,esm2_t6.*' --report search.html
    """
    from ssp_encode.ranking.search import search

    return search(reading.load_for(data, settings["encoders"]), **settings)


@click.command(
    "validate",
    cls=Command,
    daily=["--encoders", "--target", "--windows", "--test", "--folds", "--report"],
    idle=["--per-protein"],
)
@options.data
@options.grid
@click.option(
    "--test",
    multiple=True,
    metavar="DATA",
    help="Score on these chains in place of cross-validation. It may be repeated.",
)
@click.option("--model", type=click.Choice(MODELS), help=options.MODELS_HELP + "  [default: mlp]")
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
    help="paper takes paper-mlp, SOV'94, 700 random test chains, sampled metrics and --keep-overlap.",
)  # fmt: skip
@click.option(
    "--probe",
    type=click.Choice(PROBES),
    help="How the recommendation is made, as in rank.  [default: auto; none with --protocol paper]",
)
@options.states
@options.sov
@options.epochs
@options.overlap
@options.device
@options.seed
@options.scheduler
@options.cache
@result_options
@reading_options
def validate_command(
    data: tuple[str, ...],
    reading: Reading,
    test: tuple[str, ...],
    cache: Path | None,
    no_cache: bool,
    **settings: Any,
) -> Any:
    """Train on each setting, and show how well rank predicted the result.

    Finished trainings are kept beside the store, or for other data in the user's cache folder.

    \b
    Examples:
      ssp-encode validate demo --windows 1,9,17 --folds 3
      ssp-encode validate training/ --test blind/ --top 5
    """
    from ssp_encode.experiments.validate import validate
    from ssp_encode.io.save import cache_for

    chains = reading.load_for(data, settings["encoders"])
    test_chains = replace(reading, subset=()).load_for(test, settings["encoders"]) if test else None
    cache = None if no_cache else cache or cache_for(data)
    return validate(chains, test=test_chains, skip_bad=reading.skip_bad, cache=cache, **settings)
