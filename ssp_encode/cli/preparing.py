"""The commands that add to data: ``profile``, ``embed`` and ``split``."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ssp_encode.cli import options
from ssp_encode.cli.data_options import Reading, reading_options
from ssp_encode.cli.help import Command
from ssp_encode.cli.provenance import store_command


@click.command("profile", cls=Command, daily=["--db", "-o"])
@options.data
@click.option(
    "--db",
    "database",
    required=True,
    metavar="BLASTDB",
    help="A BLAST database, or a FASTA file to make one from.",
)
@click.option("--rounds", type=options.COUNT, metavar="N", default=3, help="The number of PSI-BLAST rounds.")
@click.option("--evalue", default=0.001, help="The E-value for a hit to enter the profile.")
@click.option("--max-hits", type=options.COUNT, metavar="N", default=500, help="psiblast's -max_target_seqs.")
@click.option(
    "--pssm-folder", type=options.PATH, metavar="FOLDER", help="Also write psiblast's own PSSM files there."
)
@options.store_output
@reading_options
def profile_command(
    data: tuple[str, ...], reading: Reading, output: Path, force: bool, **settings: Any
) -> None:
    """Add PSI-BLAST profiles.

    Finished searches are kept in STORE.cache, so an interrupted run resumes.

    \b
    Example:
      ssp-encode profile sequences.fasta labels/ --db uniref90 -o proteins.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.dataset.origin import PROFILE_TRACKS
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.profile import profile

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        store.check(chains, adding=PROFILE_TRACKS)
        chains = profile(chains, cache=store.cache, force=force, **settings)
        store.write(chains, store_command())
    show_saved(chains, output)


@click.command("embed", cls=Command, daily=["--model", "--layers", "-o", "--target"])
@options.data
@click.option(
    "--model",
    required=True,
    metavar="NAME",
    help="Such as esm2-35m, a name on the Hugging Face hub, or a folder: ESM-2, ESM C, ProtT5, ProstT5, "
    "Ankh or ProtBert.",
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
def embed_command(
    data: tuple[str, ...],
    reading: Reading,
    output: Path,
    force: bool,
    layers: tuple[str, ...],
    **settings: Any,
) -> None:
    """Add a language model's layers to a store.

    Finished chains are kept in STORE.cache until the store is written, so an interrupted run resumes.

    \b
    Example:
      ssp-encode embed demo --model esm2-8m --layers all -o esm.h5
    """
    from ssp_encode.cli.printing import show_saved
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.embed import add_for_target, check_names
    from ssp_encode.preparation.embedding_cache import EmbeddingCache
    from ssp_encode.preparation.language_models import LanguageModel

    with saving(output, data, force=force) as store:
        chains = reading.load(data)
        model = LanguageModel(layers=",".join(layers), **settings)
        check_names(chains, model)
        store.check(chains, adding=model.tracks)
        cache = EmbeddingCache.of_job(store.cache)
        chains = add_for_target(chains, model, cache)
        store.write(chains, store_command())
    cache.clear()
    show_saved(chains, output)


@click.command("split", cls=Command, daily=["--test", "--validation", "-o", "--target"])
@options.data
@click.option("--identity", default=0.25, help="The least identity of homologues.")
@click.option("--coverage", default=0.5, help="The least share of either chain that they align over.")
@click.option("--sensitivity", default=6.0, help="MMseqs2's sensitivity, from 1 to 7.5.")
@click.option("--cull", is_flag=True, help="Keep one chain per group.")
@click.option(
    "--test",
    type=float,
    metavar="SHARE",
    help="Mark whole groups, about this share of the chains, as the test set.",
)
@click.option("--validation", type=float, metavar="SHARE", help="Mark so many more as the validation set.")
@click.option(
    "--against",
    multiple=True,
    metavar="DATA",
    help="Report the chains that resemble these. It may be repeated.",
)
@click.option("--drop", is_flag=True, help="Leave out the chains that --against finds.")
@click.option("--clear-marks", is_flag=True, help="Forget the marks, so that --test draws a new test set.")
@options.seed
@options.as_json
@options.output(
    "The store to write; naming the input store adds to it. Without it, nothing is written.",
    "STORE",
    required=False,
)
@reading_options
def split_command(
    data: tuple[str, ...],
    reading: Reading,
    against: tuple[str, ...],
    as_json: bool,
    output: Path | None,
    force: bool,
    **settings: Any,
) -> None:
    """Group homologues, and set whole groups aside as a test set.

    It searches with MMseqs2 where that is installed, and otherwise with the built-in search.

    \b
    Examples:
      ssp-encode split proteins.h5 --test 0.2 -o proteins.h5
      ssp-encode split training/ --against cb513/ --drop -o clean.h5
    """
    from ssp_encode.cli.printing import show_overview
    from ssp_encode.io.save import saving
    from ssp_encode.preparation.split import split

    with saving(output, data, force=force) if output else nullcontext() as store:
        plain_reading = replace(reading, subset=(), track=(), function=(), role=())
        if reading.target:
            plain_reading = plain_reading.without_labels()
        others = plain_reading.load(against, profiles=False) if against else None
        chains = split(reading.load(data), against=others, **settings)
        overview = chains.overview(chains.target())
        if store:
            store.write(chains, store_command())
    show_overview(overview, as_json=as_json)
