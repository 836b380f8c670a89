"""``ssp-encode embed``."""

from pathlib import Path
from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options


@click.command("embed")
@options.data
@click.option(
    "--model",
    required=True,
    metavar="NAME",
    help="A name on the Hugging Face hub, or a folder: ESM-2, ESM C, ProtT5, Ankh or ProtBert.",
)
@click.option("--revision", metavar="COMMIT", help="The model's revision on the hub.  [default: main]")
@click.option(
    "--layers",
    multiple=True,
    default=["last"],
    metavar="all|last|N,M",
    help="The layers to keep; 0 is the input embedding.",
)
@click.option("--name", metavar="NAME", help="What the tracks' names start with.  [default: like esm2_t6]")
@options.device
@options.precision
@options.store_output
@reading_options
def command(
    data: tuple[str, ...],
    reading: Reading,
    output: Path,
    force: bool,
    layers: tuple[str, ...],
    **settings: Any,
) -> None:
    """Add a language model's layers as tracks.

    Finished chains are kept in STORE.cache until the store is written, so an interrupted run resumes.

    \b
    Example:
      ssp-encode embed demo --model facebook/esm2_t6_8M_UR50D --layers all -o esm.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.embed import add_layers, check_names, embeddings_cache
    from ssp_encode.preparation.language_models import LanguageModel

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        model = LanguageModel(layers=",".join(layers), **settings)
        check_names(chains, model)
        store.check(chains, adding=model.tracks)
        chains = add_layers(chains, model, store.cache)
        store.write(chains)
    embeddings_cache(store.cache).clear()
    show_saved(chains, output)
