"""What made a track or a data set's homology groups, and how a methods paragraph says so."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields

from ssp_encode._util.messages import some
from ssp_encode._util.types import Json
from ssp_encode.choices import NAMED_MODELS, model_title
from ssp_encode.dataset.pooling import pooling_sentence

PROFILE_TRACKS = ("pssm", "freq")
BUILT_IN_ENCODER = "ssp_encode encoder"  # of a track that is pooled from the sequence alone
GIVEN = "given"  # the pooling of a track that a user gives with one vector for each protein
LANGUAGE_MODEL = "transformers"
FUNCTION = "function"
SCALE = "scale"
BUILT_IN_SEARCH = "ssp_encode"

_SCALE_SOURCES = {
    "atchley": "the five factors of Atchley et al. 2005",
    "kidera": "the ten factors of Kidera et al. 1985",
}


@dataclass(frozen=True)
class Origin:
    """The program that made something, and whatever else is known of how it did so."""

    program: str
    version: str | None = None
    model: str | None = None  # a language model's name
    revision: str | None = None  # its commit on the hub
    layer: int | None = None
    precision: str | None = None  # of a language model's matrix products
    source: str | None = None  # the name of a user's file or function
    fingerprint: str | None = None  # a hash of a function, of a table's values, or of a model's folder
    description: str | None = field(default=None, compare=False)  # the start of a function's docstring
    columns: tuple[str, ...] | None = None  # the names of a table's properties
    table: Mapping[str, list[float]] | None = None  # their values, by amino acid
    parameters: Mapping[str, object] | None = None
    log_odds: str | None = None  # how they were obtained, if they are not as the program printed them
    pooling: str | None = None  # such as "mean", for a track with one row a chain; GIVEN if it came so
    mixed_with: tuple[str, ...] | None = None  # the programs that made some of the chains
    other: Mapping[str, object] = field(default_factory=dict)  # what another writer of a store has added

    @classmethod
    def from_dict(cls, saved: Json) -> "Origin":
        """Read what `to_dict` wrote."""
        known = {key: value for key, value in saved.items() if key in _KEYS}
        other = {key: value for key, value in saved.items() if key not in _KEYS}
        if not isinstance(known.get("program"), str):
            raise ValueError("an origin names no program")
        known |= {key: tuple(known[key]) for key in _LISTS if key in known}
        return cls(**known, other=other)

    def to_dict(self) -> Json:
        """Return the keys that have a value."""
        saved = {key: getattr(self, key) for key in _KEYS if getattr(self, key) is not None}
        if self.parameters is not None:
            saved["parameters"] = dict(self.parameters)
        saved |= {key: list(saved[key]) for key in _LISTS if key in saved}
        return saved | dict(self.other)

    def __str__(self) -> str:
        names = (self.program, self.version, self.model, self.source)
        text = " ".join(str(name) for name in names if name is not None)
        if self.log_odds:
            text += ", derived from freq"
        if self.mixed_with:
            text += f", mixed with {some(self.mixed_with)}"
        return text

    @property
    def maker(self) -> str:
        """The origin without what may differ harmlessly: versions, folders and file names."""
        if self.program == LANGUAGE_MODEL:
            return f"layer {self.layer} of {str(self.model).rpartition('/')[2]}"
        if self.program == FUNCTION:
            return f"the function {self.source}"
        return " and ".join([self.program, *(self.mixed_with or ())])

    def has_weights_of(self, other: "Origin") -> bool:
        """Tell whether two language models are the same, as far as both origins record it."""
        ours = self.revision or self.fingerprint
        theirs = other.revision or other.fingerprint
        if ours and theirs:
            return ours == theirs
        return str(self.model).rpartition("/")[2] == str(other.model).rpartition("/")[2]

    def conflict_with(self, other: "Origin") -> str | None:
        """Say how two origins are known to differ in their function, table, layer or weights."""
        if not all(origin.fingerprint or origin.program == LANGUAGE_MODEL for origin in (self, other)):
            return None
        if self.pooling != other.pooling:
            return f"it was pooled by the {self.pooling}, and is now pooled by the {other.pooling}"
        replaced = f"it was from {self.maker}, and is now from {other.maker}"
        if (self.program, self.layer) != (other.program, other.layer):
            return replaced
        if self.program == LANGUAGE_MODEL:
            if self.maker == other.maker and self.parameters != other.parameters:
                return f"only one of the two gave {other.model} the prefix that it needs"
            for ours, theirs in ((self.revision, other.revision), (self.fingerprint, other.fingerprint)):
                if ours and theirs and ours != theirs:
                    return replaced if self.maker != other.maker else self._other_weights(other)
            return None
        if self._hashes_agree(other) is not False:
            return None
        what = "function" if self.program == FUNCTION else "table"
        return replaced if self.maker != other.maker else f"the {what} {other.source} has changed"

    def change_to(self, other: "Origin") -> str | None:
        """Say what has changed about the making of a track, as far as both origins record it."""
        if conflict := self.conflict_with(other):
            return conflict
        if self.maker != other.maker:
            return f"it was from {self.maker}, and is now from {other.maker}"
        if self.program == LANGUAGE_MODEL:
            return None if self.has_weights_of(other) else self._other_weights(other)
        ours = self.parameters or {}
        theirs = other.parameters or {}
        changes = [
            f"{key} was {value} and is now {theirs[key]}"
            for key, value in ours.items()
            if theirs.get(key, value) != value
        ]
        return f"{self.program}'s {some(changes)}" if changes else None

    def is_beyond_checking(self, other: "Origin") -> bool:
        """Tell whether two functions were hashed in ways that cannot be compared."""
        return self.program == other.program == FUNCTION and self._hashes_agree(other) is None

    def _hashes_agree(self, other: "Origin") -> bool | None:
        """Compare the parts that both fingerprints have. A function's first part is its kind."""
        ours, theirs = (str(origin.fingerprint).split(":") for origin in (self, other))
        if max(len(ours), len(theirs)) > 1 and ours[0] != theirs[0]:
            return None
        return all(first == second for first, second in zip(ours, theirs, strict=False))

    def _other_weights(self, other: "Origin") -> str:
        before, now = (
            origin.revision or f"a folder with the hash {origin.fingerprint}" for origin in (self, other)
        )
        return f"the weights of {other.model} were {before}, and are now {now}"

    def how_to_add(self, track: str) -> str:
        """Name a track of this origin that some data lacks, and the command or option that makes it."""
        if track in PROFILE_TRACKS:
            return how_to_add_profiles(track)
        if self.program == LANGUAGE_MODEL:
            prefix = track.rpartition(".")[0]
            options = shlex.join(["--model", str(self.model), "--layers", str(self.layer), "--name", prefix])
            return f"the track {track}; add it with `ssp-encode embed DATA {options} -o STORE`"
        if self.program == FUNCTION:
            return f"the track {track}; add it with --function {track}=FILE.py:{self.source}"
        return f"the track {track}; add it with --track {track}=FILE"


_KEYS = tuple(key.name for key in fields(Origin) if key.name != "other")
_LISTS = ("columns", "mixed_with")
UNKNOWN_ORIGIN = Origin("unknown")


def how_to_add_profiles(track: str) -> str:
    """Name the track of a profile that some data lacks, and what adds it."""
    what = "profiles" if track == "pssm" else "a profile's frequencies (.mtx files have none)"
    return (
        f"{what}, which the data lacks; add PSSM, hhm or alignment files, "
        "or run `ssp-encode profile DATA --db DB -o STORE`"
    )


def tracks_sentences(origins: Iterable[tuple[str, Origin]]) -> list[str]:
    """Describe tracks, given with their names. The layers of one language model get the same sentence."""
    sentences = []
    poolings: dict[str, None] = {}
    for full_name, origin in origins:
        name = full_name.partition(":")[0]
        if origin.pooling not in (None, GIVEN):
            poolings[str(origin.pooling)] = None
        if origin.program == LANGUAGE_MODEL:
            sentences.append(_language_model(name, origin))
        elif name in (*PROFILE_TRACKS, "slbl"):
            sentences.append(_profiles(origin))
        elif origin.program != BUILT_IN_ENCODER:
            sentences.append(_other_track(name, origin))
        if origin.log_odds:
            sentences.append("The log-odds were derived from the frequencies, with BLOSUM62 pseudocounts.")
    return list(dict.fromkeys([*sentences, *([pooling_sentence(list(poolings))] if poolings else [])]))


def homology_sentence(search: Origin) -> str:
    """Say what made two chains homologues."""
    given = search.parameters or {}
    thresholds = (
        f"an E-value below {given.get('evalue')}, an identity of at least {given.get('identity')} "
        f"and a coverage of at least {given.get('coverage')} of either"
    )
    if search.program == BUILT_IN_SEARCH:
        return (
            f"Two chains were homologues if the search of ssp_encode (version {search.version}; spaced "
            "seeds, then local alignment under BLOSUM62 with tags and low complexity masked) aligned them "
            f"with {thresholds}, or found them to be point mutants of each other."
        )
    return (
        f"Two chains were homologues if MMseqs2 {search.version} (Steinegger and Söding 2017; sensitivity "
        f"{given.get('sensitivity')}) aligned them with {thresholds}."
    )


def _language_model(track: str, origin: Origin) -> str:
    details = ["Lin et al. 2023"] if "esm2" in str(origin.model).lower() else []
    details += [f"revision {origin.revision[:10]}"] if origin.revision else []
    details += [
        f"transformers {origin.version}" if origin.version else "run by ssp_encode",
        *filter(None, [origin.precision]),
    ]
    prefix = track.rpartition(".")[0]
    titles = {model.prefix: model_title(name) for name, model in NAMED_MODELS.items()}
    return (
        f"The layers of {titles.get(prefix, prefix)} were the hidden states of the frozen language model "
        f"{origin.model} ({'; '.join(details)})."
    )


def _profiles(origin: Origin) -> str:
    given = origin.parameters or {}
    if "num_iterations" in given:
        return (
            f"Profiles were made with PSI-BLAST ({origin.version}; Altschul et al. 1997), in "
            f"{given['num_iterations']} rounds against {given.get('database')} with an inclusion threshold "
            f"of {given.get('inclusion_ethresh')}."
        )
    makers = [origin.program, *(origin.mixed_with or ())]
    names = ["PSI-BLAST (Altschul et al. 1997)" if maker == "psiblast" else maker for maker in makers]
    return f"Profiles were given with the data (origin: {some(names)})."


def _other_track(name: str, origin: Origin) -> str:
    if origin.program == SCALE:
        source = _SCALE_SOURCES.get(
            str(origin.source), f"the AAindex entry {str(origin.source).upper()} (Kawashima et al. 2008)"
        )
        return f"The encoder {name} gave each amino acid {source}."
    if origin.program == FUNCTION:
        described = f': "{origin.description}"' if origin.description else "."
        return f"The encoder {name} was the function {origin.source}{described}"
    if origin.columns:
        return (
            f"The encoder {name} gave each amino acid its {some(origin.columns, 10)}, from {origin.source}."
        )
    return f"The values of the encoder {name} were given{f' ({origin.source})' if origin.source else ''}."
