"""Encoders and settings in plain words, for all that people read. JSON and CSV have their SPECs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ssp_encode.choices import NAMED_MODELS, layer_title
from ssp_encode.dataset.pooling import is_pooling, pooling_title
from ssp_encode.encoders.builtin import BUILTINS
from ssp_encode.encoders.encoder import Encoder, Part
from ssp_encode.encoders.stages import parse_stage
from ssp_encode.encoders.windows import PooledSetting, Setting

_LAYERS = {
    track: (name, layer) for name, model in NAMED_MODELS.items() for layer, track in enumerate(model.tracks)
}
_TITLES = {
    **{name: builtin.title for name, builtin in BUILTINS.items()},
    **{track: layer_title(name, layer) for track, (name, layer) in _LAYERS.items()},
}
_TYPED_NAMES = {
    "psoh": "onehot",
    "scma": "blosum",
    **{track: f"{name}.{layer}" for track, (name, layer) in _LAYERS.items()},
}
_MOST_LISTED = 3


def encoder_title(spec: str, titles: Mapping[str, str] | None = None) -> str:
    """Name an encoder. ``titles`` has other names for some of its tracks.

    >>> encoder_title("psoh@5+esm2_t12.11:pca=64")
    'one-hot at window 5 + ESM-2 35M, layer 11 (64 components)'
    """
    known = {**_TITLES, **(titles or {})}
    return " + ".join(_part_title(part, known) for part in Encoder.parse(spec).parts)


def _part_title(part: Part, titles: Mapping[str, str]) -> str:
    source, *steps = part.at(None).name.split(":")
    words = [titles.get(source, source)]
    if steps:
        names = (pooling_title(step) if is_pooling(step) else parse_stage(step).title for step in steps)
        words.append(f"({', '.join(names)})")
    if part.window is not None:
        words.append(f"at window {part.window}")
    return " ".join(words)


def setting_title(setting: Setting, titles: Mapping[str, str] | None = None) -> str:
    """Name an encoder with its window.

    >>> setting_title(Setting("scma+pssm", 9)), setting_title(Setting("scma+pssm@5", 9))
    ('BLOSUM62 + PSSM at window 9', 'BLOSUM62 at window 9 + PSSM at window 5')
    """
    if isinstance(setting, PooledSetting):
        return encoder_title(setting.encoder, titles)
    if "@" in setting.encoder:
        return encoder_title(Encoder.parse(setting.encoder).at(setting.window).name, titles)
    return f"{encoder_title(setting.encoder, titles)} at window {setting.window}"


def some_settings(settings: Iterable[Setting]) -> str:
    """Name the first few settings, and count the rest. A name may hold a comma."""
    titles = [setting_title(setting) for setting in settings]
    rest = [f"and {len(titles) - _MOST_LISTED:,} more"] if len(titles) > _MOST_LISTED else []
    return "; ".join([*titles[:_MOST_LISTED], *rest])


def typed_spec(spec: str) -> str:
    """Write a SPEC as a user would type it.

    >>> typed_spec("psoh@15+esm2_t12.11:pca=64")
    'onehot@15+esm2-35m.11:pca=64'
    """
    parts = []
    for part in Encoder.parse(spec).parts:
        source, colon, pooling = part.source.partition(":")
        parts.append(replace(part, source=_TYPED_NAMES.get(source, source) + colon + pooling))
    return Encoder(tuple(parts)).name


def how_to_train(setting: Setting) -> str:
    """Give the SPEC of a recommended setting, which its plain name does not show."""
    encoder = Encoder.parse(setting.encoder)
    whole = encoder if isinstance(setting, PooledSetting) else encoder.at(setting.window)
    return f"To train it, give --encoder {typed_spec(whole.name)}."


def encoder_definitions(specs: Iterable[str], *, has_windows: bool) -> list[str]:
    """Define the built-in encoders and the stages of some SPECs for a methods paragraph, and their windows.

    A track's origin defines the track.
    """
    encoders = [Encoder.parse(spec) for spec in specs]
    parts = [part.at(None).name.split(":") for encoder in encoders for part in encoder.parts]
    sentences = [BUILTINS[source].definition for source, *_ in parts if source in BUILTINS]
    sentences += [
        parse_stage(step).definition for _, *steps in parts for step in steps if not is_pooling(step)
    ]
    if any(len(encoder.parts) > 1 for encoder in encoders):
        sentences.append("A plus sign joins the values of two encoders.")
    if has_windows:
        sentences.append(
            "A window of W held the values of W consecutive residues, centred on the one that was predicted, "
            "with zeros beyond the ends of a chain."
        )
    return sentences
