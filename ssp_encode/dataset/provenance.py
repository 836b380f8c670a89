"""How a data set's tracks and groups were made, as sentences for a methods paragraph."""

from collections import defaultdict
from collections.abc import Iterable

from ssp_encode._util.messages import some
from ssp_encode.dataset.origin import FUNCTION, LANGUAGE_MODEL, PROFILE_TRACKS, SCALE, Origin

_SCALE_SOURCES = {
    "atchley": "the five factors of Atchley et al. 2005",
    "kidera": "the ten factors of Kidera et al. 1985",
}


def tracks_sentences(origins: Iterable[tuple[str, Origin]]) -> list[str]:
    """Describe tracks, given with their names. The layers of one language model share a sentence."""
    sentences = []
    layers: dict[str, list[int | None]] = defaultdict(list)
    for name, origin in origins:
        if origin.program == LANGUAGE_MODEL:
            layers[_language_model(origin)].append(origin.layer)
        else:
            sentences.append(_profiles(origin) if name in PROFILE_TRACKS else _other_track(name, origin))
    sentences += [
        f"Embeddings were taken from layer {some(dict.fromkeys(numbers), 50)} of {model}."
        for model, numbers in layers.items()
    ]
    return list(dict.fromkeys(sentences))


def homology_clause(search: Origin) -> str:
    """Say what made two chains homologues."""
    given = search.parameters or {}
    return (
        f"MMseqs2 {search.version} (Steinegger and Söding 2017; sensitivity {given.get('sensitivity')}) "
        f"aligned them with an E-value below {given.get('evalue')}, an identity of at least "
        f"{given.get('identity')} and a coverage of at least {given.get('coverage')} of either"
    )


def _language_model(origin: Origin) -> str:
    details = ["Lin et al. 2023"] if "esm2" in str(origin.model).lower() else []
    details += [f"revision {origin.revision[:10]}"] if origin.revision else []
    details += [f"transformers {origin.version}", *filter(None, [origin.precision])]
    return f"the frozen language model {origin.model} ({'; '.join(details)})"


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
        return f"The track {name} was computed by the function {origin.source}."
    return f"The track {name} was given by the user{f' ({origin.source})' if origin.source else ''}."
