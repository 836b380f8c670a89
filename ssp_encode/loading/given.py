"""Whatever a program gives as data: a data set, paths, or chains that it holds."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ssp_encode._util.types import PathLike
from ssp_encode.dataset.chain import Chain
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import UsageError
from ssp_encode.loading.load import load

Data: TypeAlias = Dataset | PathLike | Chain | Iterable[PathLike | Chain] | Mapping[str, str]
_LONGEST_WORD = 20


def as_dataset(data: Data) -> Dataset:
    """Load paths, or build a data set from chains, from sequences, or from sequences by id."""
    if isinstance(data, Dataset):
        return data
    if hasattr(data, "columns") or not isinstance(data, Iterable | os.PathLike | Chain):
        raise UsageError(
            f"a {type(data).__name__} is no data; give a Dataset, paths, chains, or sequences by id"
        )
    if isinstance(data, Mapping):
        return Dataset.from_chains([Chain(name, sequence) for name, sequence in data.items()])
    if isinstance(data, str) and not _is_sequence_alone(data):
        return load(data)
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Chain) else list(data)
    if any(map(_is_path, items)):
        return load(items)
    return Dataset.from_chains(
        [
            item if isinstance(item, Chain) else Chain(str(number), item)
            for number, item in enumerate(items, 1)
        ]
    )


def _is_sequence_alone(text: str) -> bool:
    """A misspelt path such as "dta" could be a peptide, so only capitals or a long word count as one."""
    return text.isalpha() and (text.isupper() or len(text) > _LONGEST_WORD)


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    is_capitals = item.isalpha() and item.isupper()
    return item == "demo" or (not is_capitals and os.path.exists(item))  # noqa: PTH110  (it never raises)
