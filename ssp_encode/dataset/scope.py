"""What a result was measured on."""

from dataclasses import asdict, dataclass, field, fields

from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted, some
from ssp_encode._version import VERSION
from ssp_encode.dataset.target import STRUCTURE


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
    target: str = "secondary structure"
    kind: str = STRUCTURE
    base_rate: float | None = None  # the share of positive residues, for a binary target
    preparation: tuple[str, ...] = field(default=(), compare=False)  # sentences on its tracks and groups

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
        return " ".join([self._labels(), *self.preparation])

    def _labels(self) -> str:
        if self.base_rate is not None:
            return f"The target ({self.target}) was binary, and {100 * self.base_rate:.1f}% were positive."
        if self.kind != STRUCTURE:
            values = f"{self.states} classes" if self.states else "real values"
            return f"The target ({self.target}) had {values}."
        if self.states == 8:
            return "Labels had the eight DSSP states (Kabsch and Sander 1983), with P as coil."
        if self.reduction is None:
            return "Labels had three states as given."
        helix, strand = self.reduction.split("/")
        return (
            f"DSSP states (Kabsch and Sander 1983) were reduced to three by {helix} to helix, "
            f"{strand} to strand and the rest to coil."
        )
