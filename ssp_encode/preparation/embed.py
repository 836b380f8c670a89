"""`embed`: tracks from the layers of a protein language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import Cache, Codec, digest
from ssp_encode._util.messages import counted, inform, progress
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import LANGUAGE_MODEL
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import DataError, UsageError
from ssp_encode.io.load import Data, as_dataset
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

    Parameters
    ----------
    data
        The chains to embed. Identical sequences are embedded once.
    model
        A name on the Hugging Face hub, or a folder: ESM-2, ESM C, ProtT5, Ankh or ProtBert.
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
        That of the matrix products: ``"float32"``, ``"bfloat16"`` or ``"float16"``. ``"auto"`` takes half
        precision on a GPU, and on a processor that has instructions for it.
    revision
        A commit, tag or branch of a model on the hub; by default its main branch.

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
        If no chain has a sequence, or a value is too large for float16.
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
    return add_layers(
        as_dataset(data), LanguageModel(model, layers, name, device, precision, revision), cache
    )


@dataclass(frozen=True, slots=True)
class _CachedLayer:
    """One layer of one chain, left in the cache until it is read."""

    path: Path
    layer: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, rows: slice) -> Array:
        return np.array(np.load(self.path, mmap_mode="r")[self.layer, rows])


def embeddings_cache(folder: PathLike | None) -> Cache[Sequence[Column]]:
    """Return the cache of finished chains. Each is a .npy file of (layers, residues, width) values."""

    def read(path: Path) -> Sequence[Column]:
        values = np.load(path, mmap_mode="r")
        return [_CachedLayer(path, layer, values.shape[1:], values.dtype) for layer in range(len(values))]

    def write(layers: Sequence[Column], path: Path) -> None:
        with path.open("wb") as file:
            np.save(file, np.stack([layer[:] for layer in layers]))

    return Cache(folder, "embeddings", Codec(".npy", read, write))


def add_layers(
    data: Dataset, model: LanguageModel, cache: PathLike | None, *, quiet: bool = False
) -> Dataset:
    """As `embed`, for a model that has been checked."""
    check_names(data, model)
    sequences = [chain.sequence for chain in data.each()]
    ids = {sequence: chain_id for sequence, chain_id in zip(sequences, data.ids, strict=True) if sequence}
    if not ids:
        raise DataError("no chain has a sequence to embed")
    embedded = _embedded(ids, model, embeddings_cache(cache), quiet=quiet)
    status = np.array([sequence is not None for sequence in sequences], np.uint8)
    for place, (track, layer) in enumerate(zip(model.tracks, model.layers, strict=True)):
        pieces = [embedded[sequence][place] if sequence else None for sequence in sequences]
        origin = replace(model.origin, layer=layer)
        data = data.with_track(track, Track(join(pieces, data.chains.lengths), status, origin))
    return data


def check_names(data: Dataset, model: LanguageModel) -> None:
    """Refuse default names that another model's tracks have, as the models of a numbered series share one."""
    prefix = model.tracks[0].rpartition(".")[0]
    for name, track in data.tracks.items():
        is_namesake = name.rpartition(".")[0] == prefix and track.origin.program == LANGUAGE_MODEL
        if is_namesake and not model.is_named and not track.origin.has_weights_of(model.origin):
            raise UsageError(
                f"the track {name} is from other weights ({track.origin.model}); "
                "give the new tracks a name of their own with --name"
            )


def _embedded(
    ids: Mapping[str, str], model: LanguageModel, finished: Cache[Sequence[Column]], *, quiet: bool
) -> Mapping[str, Sequence[Column]]:
    """Return each sequence's layers, and run the model on those that the cache lacks."""

    def cached(sequence: str) -> Sequence[Column] | None:
        layers = finished.get(digest(model.conditions, sequence)) or []
        is_whole = [layer.shape for layer in layers] == [(len(sequence), model.width)] * len(model.layers)
        return layers if is_whole else None

    embedded = {sequence: layers for sequence in ids if (layers := cached(sequence))}
    todo = [sequence for sequence in ids if sequence not in embedded]
    if not quiet:
        inform(f"embedding {counted(len(todo), 'sequence')}; {len(embedded):,} were finished before")
    if not todo:
        return embedded
    spool = Spool()
    with progress("Embedding residues", sum(map(len, todo)), quiet=quiet) as advance:
        for sequence, values in model.run(todo):
            if not np.isfinite(values).all():
                raise DataError(
                    f"chain {ids[sequence]}: the model gave NaN, or a value too large for float16"
                )
            finished.put(digest(model.conditions, sequence), list(values))
            embedded[sequence] = cached(sequence) or [spool.keep(layer) for layer in values]
            advance(len(sequence))
    return embedded
