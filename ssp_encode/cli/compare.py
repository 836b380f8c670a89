"""``ssp-encode compare``."""

from pathlib import Path
from typing import Any

import click

from ssp_encode.choices import CLASSIFIERS, METHODS
from ssp_encode.cli import options
from ssp_encode.cli.result_options import result_options


@click.command("compare")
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
def command(tables: tuple[Path, ...], cache: Path | None, no_cache: bool, **settings: Any) -> Any:
    """Cross-validate representations of tables.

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
