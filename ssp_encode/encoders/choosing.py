"""From what a user asks for, or leaves open, to a list of encoders."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, product

import numpy as np

from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import PathLike, listed
from ssp_encode.choices import NAMED_MODELS, NamedModel
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.pooling import DEFAULT_POOLING
from ssp_encode.dataset.tracks import RESERVED_NAMES
from ssp_encode.encoders.builtin import ALIASES, BUILTINS
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import UsageError
from ssp_encode.io.functions import EncoderFunction, function_name
from ssp_encode.io.tracks import add_track
from ssp_encode.preparation.on_demand import held_tracks, named_model, with_planned_model

EncodersArgument = Sequence[str | EncoderFunction] | str | EncoderFunction | None


def with_functions(data: Dataset, wanted: EncodersArgument) -> tuple[Dataset, list[str]]:
    """Turn the functions among the encoders into tracks, and return the data with a SPEC for each encoder."""
    specs = []
    for item in listed_encoders(wanted):
        if callable(item):
            specs.append(_free_name(function_name(item), data))
            data = add_track(data, specs[-1], item)
        else:
            specs.append(item)
    return data, specs


def choose_encoders(
    data: Dataset,
    wanted: EncodersArgument,
    device: str = "auto",
    language_models: Sequence[PathLike] = (),
    *,
    poolings: Sequence[str] = (DEFAULT_POOLING,),
) -> tuple[Dataset, list[Encoder]]:
    """Fill in the default, expand patterns, and check each encoder against the data that is returned.

    Every layer of the ``language_models`` joins the encoders. For a target of whole proteins, a SPEC that
    names no pooling stands for one with each of the ``poolings``.
    """
    data, specs = with_functions(data, _defaults(data) if wanted is None else wanted)
    for source in language_models:
        data, model = with_planned_model(data, source)
        # `train` cannot make such a model's layers, and `embed` keeps only their means.
        only_means = data.target().per_protein and model.name not in NAMED_MODELS
        specs += [f"{track}:{DEFAULT_POOLING}" if only_means else track for track in model.tracks]
    encoders = [Encoder.parse(spec) for pattern in specs for spec in _expanded(pattern, data)]
    encoders = [_for_target(encoder, data, pooling) for encoder in encoders for pooling in poolings]
    encoders = list(dict.fromkeys(encoders))
    if not encoders:
        raise UsageError("no encoder was given")
    for encoder in encoders:
        data = encoder.supplied(data, device)
    return data, encoders


def with_function(data: Dataset, encoder: str | EncoderFunction) -> tuple[Dataset, str]:
    """As `with_functions`, for one SPEC or function. A model's layer gets the name of its track."""
    data, (spec,) = with_functions(data, [encoder])
    parts = []
    for source, rest in _parts(spec):
        if source not in data.tracks and (model := named_model(source)):
            raise UsageError(
                f"{source} stands for all {model.layers + 1} layers of that model; name one, such as "
                f"{source}.{model.layers}, and let `rank` find the best"
            )
        parts.append(_track_name(source, data) + rest)
    spec = "+".join(parts)
    return data, spec and _for_target(Encoder.parse(spec), data, DEFAULT_POOLING).name


def _for_target(encoder: Encoder, data: Dataset, pooling: str) -> Encoder:
    """Pool each part that has a row for each residue, if the target has one label for each protein."""
    are_pooled = [
        part.is_pooled or (part.source in data.tracks and data.tracks[part.source].is_pooled)
        for part in encoder.parts
    ]
    if not data.target().per_protein:
        if any(are_pooled):
            raise UsageError(
                f"{encoder.name} has one row for each protein, so it needs a target with --per-protein"
            )
        return encoder
    if any(part.window not in (None, 1) for part in encoder.parts):
        raise UsageError(
            f"{encoder.name} has a window, but a protein has one label; pool with :first=K or :last=K"
        )
    return Encoder(
        tuple(
            part.at(None) if is_pooled else part.pooled_by(pooling)
            for part, is_pooled in zip(encoder.parts, are_pooled, strict=True)
        )
    )


def whole_models(data: Dataset, wanted: EncodersArgument) -> list[NamedModel]:
    """List the models that these SPECs name with all their layers."""
    sources = [
        source for spec in listed_encoders(wanted) if isinstance(spec, str) for source, _ in _parts(spec)
    ]
    return [
        NAMED_MODELS[source] for source in sources if source in NAMED_MODELS and source not in data.tracks
    ]


def listed_encoders(wanted: EncodersArgument) -> Sequence[str | EncoderFunction]:
    """Take one SPEC or function, a text of SPECs with commas between them, or a list."""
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
    """A track that most chains lack would take those chains from every setting, so it is left out."""
    chains_with = {name: int(np.count_nonzero(track.status)) for name, track in data.tracks.items()}
    tracks = {name: builtin.track for name, builtin in BUILTINS.items()}
    tracks |= {name: name for name in data.tracks if name not in BUILTINS}
    usable = []
    rare = {}
    for name, track in tracks.items():
        if track is None or name in data.given or 2 * chains_with.get(track, 0) >= len(data):
            usable.append(name)
        elif track in chains_with:
            rare[name] = chains_with[track]
    if rare:
        lacked = "a profile" if rare.keys() <= BUILTINS.keys() else "what is needed"
        note(
            f"left out {some(rare)}, as only {counted(max(rare.values()), 'chain')} of {len(data):,} "
            f"have {lacked}; name them with --encoders"
        )
    return usable


def _parts(spec: str) -> Iterator[tuple[str, str]]:
    """Yield each part's name, and the stages and the window that follow it."""
    for part in spec.lower().split("+"):
        source, *rest = re.split(r"([:@])", part.strip(), maxsplit=1)
        yield source.strip(), "".join(rest)


def _expanded(spec: str, data: Dataset) -> Iterator[str]:
    """Yield a SPEC for each way to fill in the patterns and the whole models among its parts' names."""
    choices = [[name + rest for name in _names(source, data)] for source, rest in _parts(spec)]
    return map("+".join, product(*choices))


def _names(source: str, data: Dataset) -> list[str]:
    if source not in data.tracks and (model := named_model(source)):
        return model.tracks
    return _matching(source, data) if re.search(r"[*?\[]", source) else [_track_name(source, data)]


def _track_name(source: str, data: Dataset) -> str:
    """Turn esm2-8m.6 into esm2_t6.6. A track of the user's that has such a name stands."""
    name, dot, layer = source.partition(".")
    if source in data.tracks or not dot or name not in NAMED_MODELS:
        return source
    return f"{NAMED_MODELS[name].prefix}.{layer}"


def _matching(pattern: str, data: Dataset) -> list[str]:
    """Match what the data has. Failing that, a pattern that spells out a model's name matches its layers."""
    builtins = [name for name, builtin in BUILTINS.items() if builtin.track in (None, *data.tracks)]
    usable = list(dict.fromkeys([*builtins, *(name for name in held_tracks(data) if ":" not in name)]))
    of_tracks = _track_name(pattern, data)
    model = named_model(pattern.partition(".")[0])
    for wanted, known in (
        (pattern, usable),
        (of_tracks, usable),
        (of_tracks, model.tracks if model else data.tracks),
    ):
        if names := [name for name in known if fnmatchcase(name, wanted)]:
            return names
    raise UsageError(f"the pattern {pattern!r} matches no encoder; there are {some(usable, 50)}")


def reads_profiles(specs: Iterable[str] | None) -> bool:
    """Tell whether any of these SPECs or patterns may need a profile, as the default ones do."""
    if specs is None:
        return True
    sources = [source for spec in specs for source, _ in _parts(spec)]
    with_profiles = [name for name, builtin in BUILTINS.items() if builtin.track]
    return any(fnmatchcase(name, ALIASES.get(source, source)) for name in with_profiles for source in sources)
