"""What a data set remembers of how it came about: what was left out, and what `split` found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from ssp_encode._util.types import Json
from ssp_encode.dataset.origin import Origin


@dataclass(frozen=True)
class Skipped:
    """A chain that was left out."""

    id: str
    reason: str

    def __str__(self) -> str:
        return f"{self.id}: {self.reason}"


@dataclass(frozen=True)
class Ignored:
    """A file that was passed over, as it holds no data."""

    file: str
    reason: str


@dataclass(frozen=True)
class Homologue:
    """A chain, and its closest homologue in another data set."""

    id: str
    resembles: str
    identity: float


@dataclass(frozen=True)
class Facts:
    """How the labels and the homology groups came about. A store keeps these."""

    resembling: tuple[Homologue, ...] | None = None  # None if the data was compared with no other
    groups: Origin | None = None
    test_seed: int | None = None  # with which `split` drew the whole test set
    bridges_as_strand: bool = False  # some labels come from a format in which B reads as E
    predicted: tuple[str, ...] = ()  # the targets whose labels are all predictions, which no study takes
    predictions_as_labels: bool = False  # the user has taken some predictions for labels
    commands: tuple[str, ...] = ()  # that have written the stores, the earliest first
    other: Mapping[str, object] = field(default_factory=dict)  # what another writer of a store has added

    @classmethod
    def from_dict(cls, saved: Json) -> "Facts":
        """Read what `to_dict` wrote."""
        other = dict(saved)
        resembling = other.pop("resembling", None)
        groups = other.pop("groups", None)
        return cls(
            resembling=None if resembling is None else tuple(Homologue(**row) for row in resembling),
            groups=None if groups is None else Origin.from_dict(groups),
            test_seed=other.pop("test_seed", None),
            bridges_as_strand=bool(other.pop("bridges_as_strand", False)),
            predicted=tuple(other.pop("predicted", ())),
            predictions_as_labels=bool(other.pop("predictions_as_labels", False)),
            commands=tuple(map(str, other.pop("commands", ()))),
            other=other,
        )

    def to_dict(self) -> Json:
        """Return the facts that are known."""
        saved: Json = {}
        if self.resembling is not None:
            saved["resembling"] = [asdict(row) for row in self.resembling]
        if self.groups is not None:
            saved["groups"] = self.groups.to_dict()
        if self.test_seed is not None:
            saved["test_seed"] = self.test_seed
        if self.bridges_as_strand:
            saved["bridges_as_strand"] = True
        if self.predicted:
            saved["predicted"] = list(self.predicted)
        if self.predictions_as_labels:
            saved["predictions_as_labels"] = True
        if self.commands:
            saved["commands"] = list(self.commands)
        return saved | dict(self.other)

    def __or__(self, later: "Facts") -> "Facts":
        """Join the facts of two data sets. Where both know a fact, the later one wins."""
        added = [command for command in later.commands if command not in self.commands]
        return Facts.from_dict(self.to_dict() | later.to_dict() | {"commands": [*self.commands, *added]})
