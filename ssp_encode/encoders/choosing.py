"""From what a user asks for, or leaves open, to a list of encoders."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, product

import numpy as np

from ssp_encode._util.messages import inform, note
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.checks import RESERVED_NAMES
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.builtin import BUILTINS
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import UsageError
from ssp_encode.loading.tracks import EncoderFunction, add_track, function_name

Wanted = Sequence[str | EncoderFunction] | str | EncoderFunction | None


def with_functions(data: Dataset, wanted: Wanted) -> tuple[Dataset, list[str]]:
    """Turn the functions among the encoders into tracks, and return the data with a SPEC for each encoder."""
    specs = []
    for item in (
        wanted.split(",") if isinstance(wanted, str) else [wanted] if callable(wanted) else wanted or ()
    ):
        if callable(item):
            base = function_name(item)
            names = (base if number == 1 else f"{base}_{number}" for number in count(1))
            name = next(name for name in names if name not in data.tracks and name not in RESERVED_NAMES)
            data, item = add_track(data, name, item), name
        specs.append(item)
    return data, specs


def choose_encoders(data: Dataset, wanted: Wanted) -> tuple[Dataset, list[Encoder]]:
    """Fill in the default, expand patterns, and check each encoder against the data that is returned."""
    data, specs = with_functions(data, _defaults(data) if wanted is None else wanted)
    encoders = dict.fromkeys(
        Encoder.parse(one).check(data) for spec in specs for one in _expanded(spec, data)
    )
    if not encoders:
        raise UsageError("no encoder was given")
    return data, list(encoders)


def _defaults(data: Dataset) -> list[str]:
    """A profile that most chains lack would take those chains from every setting."""
    counts = {name: int(np.count_nonzero(track.status)) for name, track in data.tracks.items()}
    names = [
        name
        for name, known in BUILTINS.items()
        if not known.track or 2 * counts.get(known.track, 0) >= len(data)
    ]
    if rare := [name for name, known in BUILTINS.items() if name not in names and known.track in counts]:
        most = counted(max(counts[BUILTINS[name].track or ""] for name in rare), "chain")
        note(
            f"left out {some(rare)}, as only {most} of {len(data):,} have a profile; "
            "name them with --encoders"
        )
    if others := [name for name in counts if name not in BUILTINS and name not in data.given]:
        inform(f"the data also has the tracks {some(others)}; name them with --encoders to rank them")
    return [*names, *data.given]


def _expanded(spec: str, data: Dataset) -> Iterator[str]:
    known, choices = list(dict.fromkeys([*BUILTINS, *data.tracks])), []
    for part in spec.lower().split("+"):
        source, colon, stages = part.strip().partition(":")
        names = [source]
        if re.search(r"[*?\[]", source):
            usable = [
                name for name in known if name not in BUILTINS or BUILTINS[name].track in (None, *data.tracks)
            ]
            if not (names := [name for name in usable if fnmatchcase(name, source)]):
                raise UsageError(f"the pattern {source!r} matches no encoder; there are {some(usable, 50)}")
        choices.append([f"{name}{colon}{stages}" for name in names])
    return map("+".join, product(*choices))
