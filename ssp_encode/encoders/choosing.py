"""From what a user asks for, or leaves open, to a list of encoders."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, product

import numpy as np

from ssp_encode._util.messages import counted, inform, note, some
from ssp_encode._util.types import listed
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.tracks import RESERVED_NAMES
from ssp_encode.encoders.builtin import ALIASES, BUILTINS
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import UsageError
from ssp_encode.io.functions import EncoderFunction, function_name
from ssp_encode.io.tracks import add_track

EncodersArgument = Sequence[str | EncoderFunction] | str | EncoderFunction | None


def with_functions(data: Dataset, wanted: EncodersArgument) -> tuple[Dataset, list[str]]:
    """Turn the functions among the encoders into tracks, and return the data with a SPEC for each encoder."""
    specs = []
    for item in _listed(wanted):
        if callable(item):
            specs.append(_free_name(function_name(item), data))
            data = add_track(data, specs[-1], item)
        else:
            specs.append(item)
    return data, specs


def choose_encoders(data: Dataset, wanted: EncodersArgument) -> tuple[Dataset, list[Encoder]]:
    """Fill in the default, expand patterns, and check each encoder against the data that is returned."""
    data, specs = with_functions(data, _defaults(data) if wanted is None else wanted)
    encoders = [Encoder.parse(spec) for pattern in specs for spec in _expanded(pattern, data)]
    if not encoders:
        raise UsageError("no encoder was given")
    for encoder in encoders:
        data = encoder.supplied(data)
    return data, list(dict.fromkeys(encoders))


def with_function(data: Dataset, encoder: str | EncoderFunction) -> tuple[Dataset, str]:
    """As `with_functions`, for one SPEC or function."""
    data, (spec,) = with_functions(data, [encoder])
    return data, spec


def _listed(wanted: EncodersArgument) -> Sequence[str | EncoderFunction]:
    if isinstance(wanted, str):
        return wanted.split(",")
    items = [] if wanted is None else listed(wanted)
    if others := [item for item in items if not (isinstance(item, str) or callable(item))]:
        raise UsageError(f"an encoder is a SPEC or a function, not a {type(others[0]).__name__}")
    return items


def _free_name(name: str, data: Dataset) -> str:
    """Number a name if a track or a built-in encoder has it already."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(free for free in candidates if free not in data.tracks and free not in RESERVED_NAMES)


def _defaults(data: Dataset) -> list[str]:
    """A profile that most chains lack would take those chains from every setting, so it is left out."""
    chains_with = {name: int(np.count_nonzero(track.status)) for name, track in data.tracks.items()}
    usable = []
    rare = {}
    for name, builtin in BUILTINS.items():
        if builtin.track is None or 2 * chains_with.get(builtin.track, 0) >= len(data):
            usable.append(name)
        elif builtin.track in chains_with:
            rare[name] = chains_with[builtin.track]
    if rare:
        note(
            f"left out {some(rare)}, as only {counted(max(rare.values()), 'chain')} of {len(data):,} "
            "have a profile; name them with --encoders"
        )
    if others := [name for name in data.tracks if name not in BUILTINS and name not in data.given]:
        inform(f"the data also has the tracks {some(others)}; name them with --encoders to rank them")
    return [*usable, *data.given]


def _expanded(spec: str, data: Dataset) -> Iterator[str]:
    """Yield a SPEC for each way to fill in the patterns among its parts' names."""
    choices = []
    for part in spec.lower().split("+"):
        source, *rest = re.split(r"([:@])", part.strip(), maxsplit=1)
        names = _matching(source, data) if re.search(r"[*?\[]", source) else [source]
        choices.append(["".join([name, *rest]) for name in names])
    return map("+".join, product(*choices))


def _matching(pattern: str, data: Dataset) -> list[str]:
    builtins = [name for name, builtin in BUILTINS.items() if builtin.track in (None, *data.tracks)]
    usable = list(dict.fromkeys([*builtins, *data.tracks]))
    names = [name for name in usable if fnmatchcase(name, pattern)]
    if not names:
        raise UsageError(f"the pattern {pattern!r} matches no encoder; there are {some(usable, 50)}")
    return names


def reads_profiles(specs: Iterable[str] | None) -> bool:
    """Tell whether any of these SPECs or patterns may need a profile, as the default ones do."""
    if specs is None:
        return True
    sources = [re.split(r"[:@]", part)[0].strip() for spec in specs for part in spec.lower().split("+")]
    with_profiles = [name for name, builtin in BUILTINS.items() if builtin.track]
    return any(fnmatchcase(name, ALIASES.get(source, source)) for name in with_profiles for source in sources)
