"""``ssp-encode rank``."""

from typing import Any

import click
from click.core import ParameterSource

from ssp_encode.choices import COEFFICIENTS, METRICS, PROBES
from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.result_options import result_options


@click.command("rank")
@options.data
@options.grid
@click.option(
    "--probe",
    type=click.Choice(PROBES),
    help="Which settings a tiny network is trained on, to forecast the mlp's accuracy; "
    "auto takes those that could win.  [default: auto; none with --metric, --sampled or --coefficient]",
)
@click.option(
    "--baseline", metavar="SPEC", help="Show each setting's paired gain over this one, such as pssm@17."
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
@options.seed
@options.scheduler
@result_options
@reading_options
def command(data: tuple[str, ...], reading: Reading, **settings: Any) -> Any:
    """Rank encoders and windows, recommend one setting, and forecast its score.

    \b
    Examples:
      ssp-encode rank demo
      ssp-encode rank demo --encoders pssm,pssm:logistic+psoh --windows 1-41 --report ranking.html
      ssp-encode rank demo --encoders pssm@17+freq:sqrt@17 --baseline pssm@17 --plot gains.png
    """
    from ssp_encode.ranking.rank import rank

    if click.get_current_context().get_parameter_source("coefficient") is not ParameterSource.DEFAULT:
        settings["probe"] = settings["probe"] or "none"
    specs = settings["encoders"] and [*settings["encoders"], settings["baseline"] or ""]
    return rank(reading.load_for(data, specs), **settings)
