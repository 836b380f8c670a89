"""What a result was measured on."""

from dataclasses import asdict, dataclass, field, fields

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode._version import VERSION
from ssp_encode.dataset.target import STRUCTURE_NAME, SecondaryStructure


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
    preparation: tuple[str, ...] = field(
        default=(), compare=False
    )  # sentences on its labels, tracks and groups

    @classmethod
    def from_dict(cls, saved: Json) -> "Scope":
        """Read what `to_dict` wrote, from among other keys."""
        values = {key.name: saved[key.name] for key in fields(cls) if key.name in saved}
        values["sources"] = tuple(values["sources"])
        return cls(**values)

    def to_dict(self) -> Json:
        saved = asdict(self) | {"sources": list(self.sources)}
        del saved["preparation"]
        return saved

    def __str__(self) -> str:
        return f"{counted(self.residues, 'residue')} of {counted(self.chains, 'chain')}"

    @property
    def units(self) -> str:
        """What folds keep together and bootstraps resample, in words."""
        return "homology groups" if self.groups else "chains (identical sequences together)"

    def methods(self, name: str = "The data") -> str:
        """Describe the data for a methods paragraph."""
        return f"{self.size(name)} {self.details}"

    def size(self, name: str) -> str:
        groups = f" in {counted(self.groups, 'homology group')}" if self.groups else ""
        sources = f" ({some(self.sources)})" if self.sources else ""
        return f"{name}{sources} held {self}{groups}, not counting masked residues."

    @property
    def details(self) -> str:
        """Sentences on how the labels were read, and how the tracks and groups were made."""
        return " ".join(self.preparation)
