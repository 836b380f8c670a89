"""What both passes of a ranking read: the chains of one fold in one chunk, encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import COLUMN
from ssp_encode.encoders.encoder import tracks_of
from ssp_encode.ranking.channels import Channels
from ssp_encode.ranking.study import Study


@dataclass(frozen=True, eq=False)
class Piece:
    fold: int
    unit: Array  # (chains,)
    lengths: Array  # (chains,)
    segments: Array
    labels: Array  # (residues,)
    values: Sequence[Array]  # for each group, (residues, width); for ``psoh`` alone, rows of ONE_HOT

    @property
    def is_coded(self) -> bool:
        return self.values[0].ndim == 1


def pieces(chunk: Study, groups: Sequence[Channels]) -> Iterator[Piece]:
    """Yield a piece for each fold that the chunk has. If the study keeps pieces, each is made only once."""
    if chunk.kept is None:
        return _read(chunk, groups)
    key = (chunk.first_chain, len(chunk.data), *groups)
    if key not in chunk.kept:
        chunk.kept[key] = list(_read(chunk, groups))
    kept: list[Piece] = chunk.kept[key]
    return iter(kept)


def _read(chunk: Study, groups: Sequence[Channels]) -> Iterator[Piece]:
    is_coded = len(groups) == 1 and groups[0].is_one_hot and chunk.has_classes
    for fold, chains in chunk.folds(tracks_of(group.encoder for group in groups)):
        values = [COLUMN.take(chains.read("sequence"))] if is_coded else [group(chains) for group in groups]
        unit = chunk.unit[chunk.fold == fold]
        yield Piece(fold, unit, chains.chains.lengths, chains.segments(), chunk.labels(chains), values)
