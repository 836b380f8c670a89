"""Descriptions of a data set: all that `info` tells, and the scope of a result."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import PurePath

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode._version import VERSION
from ssp_encode.dataset.history import Homologue, Ignored, Skipped
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.target import STRUCTURE_NAME, SecondaryStructure, Spread, Target


@dataclass(frozen=True)
class TrackOverview:
    width: int
    chains: int  # those that have the track
    stand_ins: tuple[str, ...]  # the ids of the chains whose values only stand in for real ones
    origin: Origin

    def to_dict(self) -> Json:
        return {
            "width": self.width,
            "chains": self.chains,
            "stand_ins": list(self.stand_ins),
            "origin": self.origin.to_dict(),
        }


@dataclass(frozen=True)
class Overview:
    """A data set's counts, its tracks, and all that was left out of it."""

    chains: int
    residues: int
    target: Target
    targets: Mapping[str, Target]  # all that the data holds beside secondary structure
    spread: Spread | None
    scored_residues: int
    labelled_chains: int
    eight_state_chains: int
    class_counts: Mapping[str, int]  # scored residues
    reduction: str
    splits: Mapping[str, int]  # chains
    split_residues: Mapping[str, int]
    split_scored_residues: Mapping[str, int]
    groups: int | None
    resembling: Sequence[Homologue] | None
    tracks: Mapping[str, TrackOverview]
    skipped: Sequence[Skipped]
    ignored: Sequence[Ignored]
    commands: Sequence[str]

    def to_dict(self) -> Json:
        return {
            "chains": self.chains,
            "residues": self.residues,
            "labelled_chains": self.labelled_chains,
            "eight_state_chains": self.eight_state_chains,
            "scored_residues": self.scored_residues,
            "states": dict(self.class_counts),
            "target": self.target.name,
            "kind": self.target.kind,
            "values": None if self.spread is None else asdict(self.spread),
            "targets": {name: target.to_dict() for name, target in self.targets.items()},
            "reduction": self.reduction,
            "splits": dict(self.splits),
            "split_residues": dict(self.split_residues),
            "split_scored_residues": dict(self.split_scored_residues),
            "groups": self.groups,
            "resembling": None if self.resembling is None else [asdict(chain) for chain in self.resembling],
            "tracks": list(self.tracks),
            "track_details": {name: track.to_dict() for name, track in self.tracks.items()},
            "skipped": [asdict(chain) for chain in self.skipped],
            "ignored": [asdict(file) for file in self.ignored],
        }


@dataclass(frozen=True)
class Scope:
    """The size of some scored data, how its labels were read, and where it came from."""

    chains: int
    residues: int  # those that are scored
    groups: int | None  # None unless every chain has a homology group
    states: int
    reduction: str | None  # None if no chain had eight states to reduce
    sources: tuple[str, ...]
    version: str = VERSION
    target: str = STRUCTURE_NAME
    kind: str = SecondaryStructure.kind
    base_rate: float | None = None  # the share of positive residues, for a binary target
    per_protein: bool = False
    preparation: tuple[str, ...] = field(
        default=(), compare=False
    )  # sentences on its split, groups and labels
    tracks: tuple[str, ...] = field(default=(), compare=False)  # and on how its tracks were made

    @classmethod
    def from_dict(cls, saved: Json) -> "Scope":
        """Read what `to_dict` wrote, from among other keys."""
        values = {key.name: saved[key.name] for key in fields(cls) if key.name in saved}
        values["sources"] = tuple(values["sources"])
        return cls(**values)

    def to_dict(self) -> Json:
        saved = asdict(self) | {"sources": list(self.sources)}
        del saved["preparation"], saved["tracks"]
        if not self.per_protein:
            del saved["per_protein"]
        return saved

    def __str__(self) -> str:
        if self.per_protein:
            return counted(self.chains, "protein")
        return f"{counted(self.residues, 'residue')} of {counted(self.chains, 'chain')}"

    @property
    def groups_in_words(self) -> str:
        """What folds keep together and bootstraps resample, in words."""
        return "homology groups" if self.groups else "chains (identical sequences together)"

    def methods(self, name: str = "The data") -> list[str]:
        """Describe the data for a methods paragraph, without the names of local folders."""
        groups = f" in {counted(self.groups, 'homology group')}" if self.groups else ""
        sources = (
            f" ({some(PurePath(source).name or source for source in self.sources)})" if self.sources else ""
        )
        masked = "" if self.per_protein else ", not counting residues without a label"
        positive = "" if self.base_rate is None else f"; {self.base_rate:.1%} were positive"
        return [f"{name}{sources} held {self}{groups}{masked}{positive}.", *self.preparation]
