"""``ssp-encode enhance``."""

import sys
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import ASSOREP_METHODS, STANDARD_STREAM
from ssp_encode.cli import options


@click.command("enhance")
@click.argument("table", type=options.PATH)
@options.table
@click.option(
    "--method",
    type=click.Choice(ASSOREP_METHODS),
    default="assorep",
    help="assorep-wide also tries higher orders, half whitening and the original columns.",
)
@options.association
@click.option(
    "--order",
    type=click.IntRange(1, 20),
    metavar="L",
    help="The highest power.  [default: by cross-validation]",
)
@click.option(
    "--components",
    type=options.COUNT,
    metavar="K",
    help="The components to keep.  [default: by cross-validation]",
)
@options.seed
@options.output("The CSV file to write; - is standard output.", "TABLE", kind=options.FILE_OR_STREAM)
def command(
    table: Path,
    method: str,
    association: str,
    order: int | None,
    components: int | None,
    seed: int,
    output: Path,
    force: bool,
    **reading: Any,
) -> None:
    """Write a table's AssoRep representation.

    \b
    Example:
      ssp-encode enhance wine.csv --target class -o enhanced.csv
    """
    from ssp_encode._util.atomic import check_output, write_text
    from ssp_encode.report.terminal import say
    from ssp_encode.tables.enhance import enhance
    from ssp_encode.tables.read_table import read_table
    from ssp_encode.tables.table import table_text

    if output != STANDARD_STREAM:
        check_output(output, force=force)
    result = enhance(
        read_table(table, **reading),
        method=method,
        association=association,
        order=order,
        components=components,
        seed=seed,
    )
    if output == STANDARD_STREAM:
        sys.stdout.write(table_text(result))
        return
    write_text(output, table_text(result), force=force)
    say(f"Wrote {len(result.features):,} rows × {len(result.columns):,} features to {output}.")
