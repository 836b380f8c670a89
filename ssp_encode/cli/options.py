"""Options that several commands share."""

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ssp_encode import limits
from ssp_encode._util.messages import logger
from ssp_encode._util.threads import limited_to
from ssp_encode.choices import ASSOCIATIONS, DEVICES, MODEL_MEANINGS, PRECISIONS, SOV_AVERAGES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
MODELS_HELP = "; ".join(f"{name} is {meaning}" for name, meaning in MODEL_MEANINGS.items()) + "."


def together(*options: Decorator) -> Decorator:
    """Make one decorator of several."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def texts(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> list[str] | None:
    """Split lists such as ``a,b``. The option may repeat."""
    return [item.strip() for text in lists for item in text.split(",") if item.strip()] if lists else None


def names(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> list[str] | None:
    """As `texts`, in lower case."""
    return texts(context, option, tuple(text.lower() for text in lists))


def _windows(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[int] | None:
    return [window for text in texts for item in text.split(",") for window in _window_range(item)] or None


def _window_range(text: str) -> Sequence[int]:
    """Read a window, or the odd ones of a range. The library refuses what is no valid window."""
    found = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", text)
    if found is None or int(found[2] or found[1]) < int(found[1]):
        raise click.BadParameter(f"{text!r} is neither a window nor a range; write 1,5,9 or 1-41")
    first = int(found[1])
    last = int(found[2] or first)
    odd = range(first | 1, last + 1, 2)
    return odd[: limits.WINDOW] or [first]  # so many are enough to pass the limit


class _OutputFile(click.Path):
    """A file to write. ``-`` is standard output, where the command has a text to put there."""

    def __init__(self, *, may_print: bool) -> None:
        super().__init__(path_type=Path)
        self._may_print = may_print

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from ssp_encode._util.atomic import check_file_name

        if not (self._may_print and value == "-"):
            check_file_name(value)
        return super().convert(value, param, ctx)


FILE = _OutputFile(may_print=False)
FILE_OR_STREAM = _OutputFile(may_print=True)


def output(what: str, metavar: str, *, kind: click.Path = FILE, required: bool = True) -> Decorator:
    """Add ``-o``, with ``what`` as its help, and ``--force``."""
    return together(
        click.option("-o", "--output", type=kind, metavar=metavar, required=required, help=what), force
    )


def text_output(kind: str, what: str) -> Decorator:
    return click.option(
        f"--{kind}", type=FILE_OR_STREAM, metavar="FILE", help=f"{what}; - prints that alone."
    )


def plot(what: str) -> Decorator:
    return together(
        click.option(
            "--plot", type=FILE, multiple=True, metavar="FILE",
            help=f"{what} as PNG, SVG, PDF or TIFF. It may be repeated.",
        ),
        click.option("--plot-width", metavar="WIDTH", help="column, page, or a length such as 120mm."),
    )  # fmt: skip


def window_list(default: str, *other_names: str) -> Decorator:
    return click.option(
        "--windows", *other_names, multiple=True, callback=_windows, metavar="1,5,9|1-41",
        help=f"How many neighbouring residues to look at; odd numbers.  [default: {default}]",
    )  # fmt: skip


def _limit_threads(context: click.Context, option: click.Parameter, count: int | None) -> None:
    context.with_resource(limited_to(count))


def _keep_nothing(context: click.Context, option: click.Parameter, is_given: bool) -> bool:
    from ssp_encode._util.cache import temporary_user_cache

    if is_given:
        context.with_resource(temporary_user_cache())
    return is_given


def _be_quiet(context: click.Context, option: click.Parameter, times: int) -> None:
    if times:
        logger.setLevel(logging.WARNING if times == 1 else logging.ERROR)


data = click.argument("data", nargs=-1, required=True)
force = click.option("--force", is_flag=True, help="Replace existing files and tracks.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=0,
    help="The seed of all that is random.",
)
threads = click.option(
    "-j", "--threads", "--jobs", type=COUNT, metavar="N", expose_value=False, callback=_limit_threads,
    help="The number of cores to use.  [default: all]",
)  # fmt: skip
quiet = click.option(
    "-q", "--quiet", count=True, expose_value=False, callback=_be_quiet, show_default=False,
    help="Show no progress; given twice, no notes either.",
)  # fmt: skip
states = click.option(
    "--states", type=click.Choice([3, 8]), default=3, help="The states of secondary structure."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with unscaled scores.")
device = click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where torch runs.")

precision = click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default="auto",
    help="That of a language model's products; auto takes the fastest that is accurate.",
)
epochs = click.option(
    "--epochs",
    type=COUNT,
    metavar="N",
    help="Train for this many epochs, in place of the model's own number.",
)
sov = click.option(
    "--sov",
    type=click.Choice(SOV_AVERAGES),
    default="mean",
    help="Average SOV over chains, or pool it over segments.",
)
allow_missing = click.option(
    "--allow-missing", is_flag=True, help="Go on without the chains that have no prediction."
)
no_groups = click.option(
    "--no-groups", "groups", flag_value=False, default=True, show_default=False,
    help="Count only identical sequences as related, and not homologues. This is for one family.",
)  # fmt: skip
overlap = together(
    no_groups,
    click.option(
        "--keep-overlap",
        is_flag=True,
        help="Train on and score chains that are related across the sets, as a published protocol may.",
    ),
)
threshold = click.option(
    "--threshold",
    type=float,
    metavar="SCORE",
    help="From which a binary score counts as positive.  [default: our model's own, or 0.5]",
)
database = click.option(
    "--db", "database", metavar="BLASTDB", help="Make the profiles that the data lacks from this."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
store_output = output("The store to write; naming the input store adds to it.", "STORE")
association = click.option(
    "--association",
    type=click.Choice(ASSOCIATIONS),
    default="dcor",
    help="How AssoRep measures association; dcor-u is bias-corrected.",
)
cache = together(
    click.option(
        "--cache", type=PATH, metavar="FOLDER", help="Where finished work is kept, so that a run resumes."
    ),
    click.option(
        "--no-cache", is_flag=True, callback=_keep_nothing, help="Neither read nor keep finished work."
    ),
)
language_models = click.option(
    "--language-model", multiple=True, metavar="NAME|FOLDER",
    help="Add every layer of this model, on the Hugging Face hub or in a folder. It may be repeated.",
)  # fmt: skip
_window_list = window_list("1,5,9,13,17,21; for wide tracks 1,3,5")
grid = together(
    click.option(
        "--encoders", multiple=True, callback=names, metavar="A,B",
        help="What to compare: onehot, blosum, pssm, freq, your own, or the language models esm2-8m, "
        "esm2-35m, esm2-150m and esm2-650m. In such a SPEC, esm2-35m.11 is one layer, + joins encoders, "
        "@15 sets a window, and :pca=64 reduces.  [default: all that the data supports without a model]",
    ),
    _window_list,
)  # fmt: skip
pool = together(
    click.option(
        "--encoders", multiple=True, callback=names, metavar="A,B",
        help="What to combine: names, SPECs or patterns. Stages and windows that are given stay.  "
        "[default: the built-in encoders and all of the data's tracks]",
    ),
    _window_list,
)  # fmt: skip
table = together(
    click.option(
        "--target", required=True, metavar="COLUMN", help="The column of classes, in any letter case."
    ),
    click.option(
        "--missing",
        type=click.Choice(["refuse", "drop"]),
        default="refuse",
        help="What to do with rows that lack a value.",
    ),
    click.option(
        "--text",
        type=click.Choice(["refuse", "drop", "onehot"]),
        default="refuse",
        help="What to do with columns of text.",
    ),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out. It may be repeated."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the table leaves it in doubt."
    ),
)


def for_every_command(command: click.Command) -> click.Command:
    """Add the options that all commands have."""
    together(quiet, threads)(command)
    return command
