"""The options that say how DATA is read, and the reading."""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssp_encode._util.types import listed
from ssp_encode.choices import COLUMN_ROLES, KINDS
from ssp_encode.cli.options import together
from ssp_encode.cli.provenance import remember_commands

if TYPE_CHECKING:
    from ssp_encode.dataset.dataset import Dataset
    from ssp_encode.dataset.target import Target
    from ssp_encode.io.tracks import TrackSource

_OPTIONS = together(
    click.option(
        "--target",
        metavar="[NAME=]KIND|NAME",
        help="What the labels are: binary, classes or real. NAME=KIND takes a table's column NAME. "
        "A NAME alone picks a target that a store or a model has, such as rsa or disorder.  "
        "[default: secondary structure, or a store's only target]",
    ),
    click.option(
        "--per-protein", is_flag=True, help="A protein has one label, and not one for each residue."
    ),
    click.option("--unknown", multiple=True, metavar="VALUE", help="A symbol or number that means no label."),
    click.option(
        "--classes",
        multiple=True,
        metavar="NEW=OLD,...",
        help="Merge or rename a target's classes, as in H=Hh,B=Bb.",
    ),
    click.option(
        "--column",
        multiple=True,
        metavar="ROLE=NAME",
        help=f"Name a table's column for a role: {', '.join(COLUMN_ROLES)}.",
    ),
    click.option("--skip-bad", is_flag=True, help="Go on without damaged chains, and report them."),
    click.option(
        "--reduction", metavar="RULE", help="The 8-to-3 rule: HGI/EB (default), HG/EB, H/EB or H/E."
    ),
    click.option(
        "--subset", multiple=True, metavar="SET", help="Keep the chains marked train, validation or test."
    ),
    click.option(
        "--track",
        multiple=True,
        metavar="NAME=FILE",
        help="Add your own values as the encoder NAME: HDF5 embeddings, a folder of .npy files, or a table "
        "of amino-acid properties.",
    ),
    click.option(
        "--function",
        multiple=True,
        metavar="[NAME=]FILE.py:FUNCTION",
        help="Add your own encoder: a function that takes a chain, which has a .sequence, and returns a row "
        "of numbers for each residue. It goes by NAME, or else by its own name.",
    ),
    click.option(
        "--prefer",
        multiple=True,
        metavar="PATTERN",
        help="The folder or files that win where two give one chain's profile or labels.",
    ),
    click.option(
        "--role",
        multiple=True,
        metavar="FILE=ROLE",
        help="Say what a FASTA-like file holds: sequences, labels, mask, alignment, three-line or capitals.",
    ),
    click.option("--s-means", type=click.Choice(["strand", "bend"]), help="What S means in label files."),
    click.option(
        "--label-order", metavar="STATES", help="What the labels 0, 1, 2 ... stand for, such as HEC."
    ),
    click.option(
        "--predictions-as-labels",
        is_flag=True,
        help="Take a predictor's output for labels, where a chain has none.",
    ),
    click.option(
        "--min-plddt",
        type=float,
        metavar="N",
        help="Mask predicted structures' residues below this pLDDT.  [default: 70]",
    ),
    click.option("--chain", metavar="ID", help="The one chain to take from each structure."),
    click.option("--query", metavar="NAME", help="The row of an alignment that is the query."),
)


@dataclass(frozen=True)
class Reading:
    """The values of those options."""

    target: Any  # the option's text; a command may put a `Declaration` in its place
    per_protein: bool
    unknown: tuple[str, ...]
    classes: tuple[str, ...]
    column: tuple[str, ...]
    skip_bad: bool
    reduction: str | None
    subset: tuple[str, ...]
    track: tuple[str, ...]
    function: tuple[str, ...]
    prefer: tuple[str, ...]
    role: tuple[str, ...]
    s_means: str | None
    label_order: str | None
    predictions_as_labels: bool
    min_plddt: float | None
    chain: str | None
    query: str | None

    def load(self, paths: Sequence[str], *, profiles: bool = True) -> "Dataset":
        """Read DATA. What a user's function prints must not mix with the results."""
        with redirect_stdout(sys.stderr):
            data = self._load(paths, profiles=profiles or bool(self.function))
        remember_commands(data.facts.commands)
        return data

    def arguments(self) -> list[str]:
        """Return the options as the user gave them, for a command that is to read the same data."""
        words = []
        for name, value in vars(self).items():
            option = _flag(name)
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words += [word for one in listed(value) for word in (option, str(one))]
        return words

    @property
    def target_name(self) -> str | None:
        """The name that ``--target`` gives alone, and so to pick a target and not to declare one."""
        text = (self.target or "").strip().lower()
        return None if not text or "=" in text or text in KINDS else text

    def columns(self) -> dict[str, list[str]]:
        """Return the names of ``--column`` by their roles."""
        names: dict[str, list[str]] = {}
        for text in self.column:
            role, equals, name = text.partition("=")
            if not equals:
                raise click.BadParameter(f"expected ROLE=NAME, not {text!r}", param_hint="--column")
            names.setdefault(role.strip().lower(), []).append(name)
        return names

    def without_labels(self, like: "Target | None" = None) -> "Reading":
        """Read files whose labels may be of any target, where only their sequences and tracks matter."""
        from ssp_encode.dataset.declaration import unused_labels

        is_other_target = self.target and like and not like.per_protein
        declared = unused_labels(None if is_other_target else like)
        declared = replace(declared, per_protein=declared.per_protein or self.per_protein)
        return replace(self, target=declared, unknown=(), classes=())

    def load_for(self, paths: Sequence[str], specs: Sequence[str] | None) -> "Dataset":
        """Read DATA for these encoders, so that a damaged profile stops none that can do without it."""
        from ssp_encode.encoders.choosing import reads_profiles

        return self.load(paths, profiles=reads_profiles(specs))

    def _load(self, paths: Sequence[str], *, profiles: bool) -> "Dataset":
        from ssp_encode.io.load import load

        if lacking := [text for text in self.role if "=" not in text]:
            raise click.BadParameter(f"expected FILE=ROLE, not {lacking[0]!r}", param_hint="--role")
        splits = [name for text in self.subset for name in text.lower().split(",")]
        return load(
            paths,
            skip_bad=self.skip_bad,
            reduction=self.reduction,
            subset=splits,
            tracks=self._tracks(),
            prefer=self.prefer,
            roles=dict(text.rsplit("=", 1) for text in self.role),
            s_means=self.s_means,
            label_order=self.label_order,
            predictions_as_labels=self.predictions_as_labels,
            min_plddt=self.min_plddt,
            chain=self.chain,
            query=self.query,
            profiles=profiles,
            target=self.target,
            per_protein=self.per_protein,
            unknown=self.unknown,
            classes=",".join(self.classes),
            columns=self.columns(),
        )

    def _tracks(self) -> Mapping[str, "TrackSource"]:
        from ssp_encode.io.functions import function_name, import_function

        tracks: list[tuple[str, TrackSource]] = []
        for text in self.track:
            name, _, path = text.partition("=")
            if not (name and path):
                raise click.BadParameter(f"expected NAME=FILE, not {text!r}", param_hint="--track")
            tracks.append((name.lower(), path))
        for text in self.function:
            named = "=" in text and not Path(text.rpartition(":")[0]).exists()
            name, reference = text.split("=", 1) if named else ("", text)
            function = import_function(reference)
            tracks.append((name.lower() or function_name(function), function))
        if len(dict(tracks)) < len(tracks):
            raise click.UsageError("two tracks have one name; give each its own with NAME=")
        return dict(tracks)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


READING_FLAGS = tuple(_flag(field.name) for field in fields(Reading))


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and hand the command one ``reading`` in their place."""

    @functools.wraps(command)
    def gathered(**values: Any) -> Any:
        return command(reading=Reading(*(values.pop(field.name) for field in fields(Reading))), **values)

    return _OPTIONS(gathered)
