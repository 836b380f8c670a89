"""What `info` tells of a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from ssp_encode._util.types import Json
from ssp_encode.dataset.history import Ignored, Resemblance, Skipped
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.target import Spread, Target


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
    resembling: Sequence[Resemblance] | None
    tracks: Mapping[str, TrackOverview]
    skipped: Sequence[Skipped]
    ignored: Sequence[Ignored]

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
