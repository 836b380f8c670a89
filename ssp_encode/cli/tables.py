"""The commands for plain tables: ``enhance`` and ``compare``."""

import sys
from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import ASSOREP_METHODS, CLASSIFIERS, METHODS, STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.help import Command
from ssp_encode.cli.result_options import result_options


@click.command("enhance", cls=Command, daily=["--target", "-o"])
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
def enhance_command(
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
    """Write the AssoRep representation of a table of numbers with a column of classes.

    \b
    Example:
      ssp-encode enhance wine.csv --target class -o enhanced.csv
    """
    from ssp_encode._util.atomic import check_output, write_text
    from ssp_encode.report.output import say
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


@click.command("compare", cls=Command, daily=["--target", "--methods", "--classifiers", "--report"])
@click.argument("tables", nargs=-1, required=True, type=options.PATH)
@options.table
@click.option(
    "--methods", multiple=True, callback=options.names, default=["original,assorep"], metavar="A,B",
    help=f"Any of {', '.join(METHODS)}. The first is the baseline.",
)  # fmt: skip
@click.option(
    "--classifiers",
    multiple=True,
    callback=options.names,
    default=["lr"],
    metavar="A,B",
    help=f"Any of {', '.join(CLASSIFIERS)}.",
)
@options.association
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", default=10, help="The number of stratified folds."
)
@click.option(
    "--keep-folds", is_flag=True, help="Keep the fold count even if a class is smaller, as the paper does."
)
@options.seed
@options.cache
@result_options
def compare_command(tables: tuple[Path, ...], cache: Path | None, no_cache: bool, **settings: Any) -> Any:
    """Cross-validate representations of such tables.

    Finished folds are kept in the user's cache folder, so an interrupted run resumes.

    \b
    Example:
      ssp-encode compare wine.csv iris.csv --target class --methods original,assorep,powers
    """
    from ssp_encode._util.cache import user_cache
    from ssp_encode.tables.compare import compare
    from ssp_encode.tables.read_table import read_table

    reading = {name: settings.pop(name) for name in ("target", "missing", "text", "ignore", "decimal")}
    cache = None if no_cache else cache or user_cache()
    return compare([read_table(path, **reading) for path in tables], cache=cache, **settings)
