"""`embed`: tracks from the layers of a protein language model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, inform, progress, size_text, time_text
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import LANGUAGE_MODEL, Origin
from ssp_encode.dataset.pooling import DEFAULT_POOLING, pooled
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import DataError, UsageError
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.embedding_cache import EmbeddingCache
from ssp_encode.preparation.embedding_speed import TimedRun, expected_speed
from ssp_encode.preparation.language_models import LanguageModel


def embed(
    data: Data,
    model: PathLike,
    *,
    layers: str | Sequence[int] = "last",
    name: str | None = None,
    device: str = "auto",
    cache: PathLike | None = None,
    precision: str = "auto",
    revision: str | None = None,
) -> Dataset:
    """Add a float16 track for each chosen layer of a protein language model, named like ``esm2_t6.5``.

    For a target with one label a protein, each track holds only the chains' means.

    Parameters
    ----------
    data
        The chains to embed. Identical sequences are embedded once.
    model
        A short name such as ``"esm2-35m"``, a name on the Hugging Face hub, or a folder: ESM-2, ESM C,
        ProtT5, ProstT5, Ankh or ProtBert.
    layers
        ``"all"``, ``"last"`` or numbers. Layer 0 is the input embedding.
    name
        What the tracks' names start with; by default it follows the model's.
    device
        Where torch runs: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"mps"``.
    cache
        A folder for finished chains, from which an interrupted run resumes. The result reads its tracks
        from there until it is saved.
    precision
        That of the matrix products: ``"float32"``, ``"bfloat16"``, ``"float16"``, or for ESM-2 on an x86
        processor ``"int8"``. ``"auto"`` takes the fastest that is known to keep the model's accuracy.
    revision
        A commit, tag or branch of a model on the hub; by default its main branch. The hub is not asked about
        one that is on this machine.

    Returns
    -------
    Dataset
        The chains with the new tracks.

    Raises
    ------
    UsageError
        If the model is of another family or lacks one of the layers, or another model's tracks have the
        default name.
    DataError
        If no chain has a sequence, a value is too large for float16, or the cache lacks room.
    ProgramError
        If the extra ``embed`` or the device is missing, or the model cannot be loaded.

    References
    ----------
    Lin et al. (2023), ESM-2.

    Examples
    --------
    >>> import ssp_encode
    >>> data = ssp_encode.load("demo")
    >>> data = ssp_encode.embed(data, "facebook/esm2_t6_8M_UR50D", layers=[5, 6])  # doctest: +SKIP
    >>> data.info()["tracks"]  # doctest: +SKIP
    ['pssm', 'freq', 'esm2_t6.5', 'esm2_t6.6']
    """
    chains = as_dataset(data)
    language_model = LanguageModel(model, layers, name, device, precision, revision)
    return add_for_target(chains, language_model, EmbeddingCache.of_job(cache))


def add_for_target(data: Dataset, model: LanguageModel, cache: EmbeddingCache) -> Dataset:
    """Add the model's layers. For a target of whole proteins, only each chain's mean is kept."""
    if not data.target().per_protein:
        return add_layers(data, model, cache)
    check_names(data, model)
    origins = (replace(model.origin, layer=layer, pooling=DEFAULT_POOLING) for layer in model.layers)
    return add_pooled_layers(data, model, dict(zip(model.tracks, origins, strict=True)), cache)


def add_layers(data: Dataset, model: LanguageModel, cache: EmbeddingCache) -> Dataset:
    """As `embed`, for a model that has been checked. It says beforehand what the work will cost."""
    check_names(data, model)
    ids = _ids_by_sequence(data)
    embedded = {sequence: layers for sequence in ids if (layers := cache.get(model, sequence))}
    if todo := [sequence for sequence in ids if sequence not in embedded]:
        lengths = list(map(len, todo))
        cache.check_room(sum(lengths) * model.bytes_per_residue)
        inform(
            f"{model.name} embeds {counted(len(todo), 'sequence')}"
            f"{f'; {len(embedded):,} were finished before' if embedded else ''}. "
            f"That takes about {time_text(expected_speed(model).seconds(model, lengths))}, and "
            f"{size_text(data.residues * model.bytes_per_residue)} on disk "
            f"for {counted(len(model.layers), 'layer')}."
        )
        run = TimedRun(model)
        with progress("Embedding residues", sum(lengths), with_speed=True) as advance:
            embedded |= _kept(run.values(todo), ids, model, cache, advance)
        if run.is_long_enough:
            run.keep_speed()
    return _with_tracks(data, model, embedded)


def add_layers_to_batch(batch: Dataset, model: LanguageModel, advance: Callable[[int], None]) -> Dataset:
    """Embed a few chains of a longer job, without a cache, and report their residues to ``advance``."""
    ids = _ids_by_sequence(batch)
    embedded = _kept(model.run(list(ids)), ids, model, EmbeddingCache(None), advance)
    advance(batch.residues - sum(map(len, ids)))  # those of repeated sequences
    return _with_tracks(batch, model, embedded)


def add_pooled_layers(
    data: Dataset,
    model: LanguageModel,
    wanted: Mapping[str, Origin],
    cache: EmbeddingCache,
    advance: Callable[[int], None] | None = None,
) -> Dataset:
    """Add tracks with a row for each chain, by their origins' layers and poolings.

    No residue's values are kept. The earlier layers cost nothing more, so the cache gets them too. A batch of
    a longer job reports its residues to ``advance``.
    """
    ids = _ids_by_sequence(data)
    row_of = {sequence: row for row, sequence in enumerate(ids)}
    poolings = list(dict.fromkeys(str(origin.pooling) for origin in wanted.values()))
    values = {name: np.empty((len(ids), model.width), np.float16) for name in wanted}

    def keep(sequence: str, by_pooling: Mapping[str, Array]) -> None:
        for name, origin in wanted.items():
            values[name][row_of[sequence]] = by_pooling[str(origin.pooling)][origin.layer]

    todo = []
    for sequence in ids:
        cached = {
            one: layers for one in poolings if (layers := cache.get_pooled(model, sequence, one)) is not None
        }
        if len(cached) == len(poolings):
            keep(sequence, cached)
        else:
            todo.append(sequence)
    lengths = list(map(len, todo))
    if todo and not advance:
        cache.check_room(2 * len(todo) * len(poolings) * (model.layers[-1] + 1) * model.width)
        seconds = expected_speed(model).seconds(model, lengths)
        inform(f"{model.name} embeds {counted(len(todo), 'protein')}. That takes about {time_text(seconds)}.")
    with progress(
        "Embedding residues", sum(lengths), quiet=bool(advance) or not todo, with_speed=True
    ) as shown:
        for sequence, layers in model.run(todo, with_earlier_layers=True):
            _check_finite(layers, ids[sequence])
            by_pooling = {one: pooled(layers, one).astype(np.float16) for one in poolings}
            for pooling, rows in by_pooling.items():
                cache.put_pooled(model, sequence, pooling, rows)
            keep(sequence, by_pooling)
            (advance or shown)(len(sequence))
    if advance:
        advance(data.residues - sum(lengths))
    rows = np.array([row_of.get(sequence or "", 0) for sequence in data.sequences()])
    status = (data.hashes != 0).astype(np.uint8)
    tracks = {name: Track(values[name], status, origin, rows=rows) for name, origin in wanted.items()}
    return replace(data, tracks={**data.tracks, **tracks})


def _check_finite(values: Array, chain_id: str) -> None:
    if not np.isfinite(values).all():
        raise DataError(f"chain {chain_id}: the model gave NaN, or a value too large for float16")


def _ids_by_sequence(data: Dataset) -> dict[str, str]:
    """Map each distinct sequence to the id of a chain that has it."""
    ids = {sequence: name for sequence, name in zip(data.sequences(), data.ids, strict=True) if sequence}
    if not ids:
        raise DataError("no chain has a sequence to embed")
    return ids


def check_names(data: Dataset, model: LanguageModel) -> None:
    """Refuse default names that another model's tracks have, as the models of a numbered series share one."""
    if not model.is_named and (name := namesake(data, model.prefix, model)):
        raise UsageError(
            f"the track {name} is from other weights ({data.tracks[name].origin.model}); "
            "give the new tracks a name of their own with --name"
        )


def namesake(data: Dataset, prefix: str, model: LanguageModel) -> str | None:
    """Name a track that has this prefix, but is from another language model's weights."""
    for name, track in data.tracks.items():
        has_prefix = name.rpartition(".")[0] == prefix and track.origin.program == LANGUAGE_MODEL
        if has_prefix and not track.origin.has_weights_of(model.origin):
            return name
    return None


def _kept(
    results: Iterable[tuple[str, Array]],
    ids: Mapping[str, str],
    model: LanguageModel,
    cache: EmbeddingCache,
    advance: Callable[[int], None],
) -> dict[str, list[Column]]:
    """Check each sequence's values as they come, and move them out of memory."""
    spool = Spool()
    embedded = {}
    for sequence, values in results:
        _check_finite(values, ids[sequence])
        cache.put(model, sequence, list(values))
        embedded[sequence] = cache.get(model, sequence) or [spool.keep(layer) for layer in values]
        advance(len(sequence))
    return embedded


def _with_tracks(data: Dataset, model: LanguageModel, embedded: Mapping[str, Sequence[Column]]) -> Dataset:
    sequences = data.sequences()
    status = np.array([sequence is not None for sequence in sequences], np.uint8)
    for place, (track, layer) in enumerate(zip(model.tracks, model.layers, strict=True)):
        pieces = [embedded[sequence][place] if sequence else None for sequence in sequences]
        origin = replace(model.origin, layer=layer)
        data = data.with_track(track, Track(join(pieces, data.chains.lengths), status, origin))
    return data
