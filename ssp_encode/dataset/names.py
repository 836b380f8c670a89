"""Finding the chain that a label, a profile, a matrix or a prediction belongs to."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from ssp_encode._util.escaping import readable_name
from ssp_encode.dataset.dataset import Dataset


class ChainIndex:
    """Chains by their names and their sequences. A chain is known by its number, counted from 0.

    A name is looked up as an id, then as a percent-encoded id, and then as an alias, such as a file's stem.
    Ids are unique. Several chains may share an alias or a sequence, so those look-ups return lists.
    """

    def __init__(self) -> None:
        self._by_id: dict[str, int] = {}
        self._by_alias: dict[str, list[int]] = {}
        self._by_sequence: dict[bytes, list[int]] = {}

    @classmethod
    def of(cls, data: Dataset) -> "ChainIndex":
        """Index a data set's names. No residue is read, so sequences must be added where they are wanted."""
        index = cls()
        for chain_id, aliases in zip(data.chains.ids, data.chains.aliases, strict=True):
            index.add_aliases(index.add(chain_id), (*aliases, readable_name(chain_id)))
        return index

    @classmethod
    def with_sequences(cls, data: Dataset) -> "ChainIndex":
        """Index a data set's names and its sequences."""
        index = cls.of(data)
        for place, chain in enumerate(data.each()):
            index.add_sequence(place, (chain.sequence or "").encode())
        return index

    def add(self, chain_id: str) -> int:
        """Return the number of the chain with this id, which is the next free number if the id is new."""
        return self._by_id.setdefault(chain_id, len(self._by_id))

    def add_aliases(self, chain: int, aliases: Iterable[str | None]) -> None:
        """Give a chain further names. Its own id, and names that are absent, are passed over."""
        for alias in aliases:
            if alias and self._by_id.get(alias) != chain:
                bearers = self._by_alias.setdefault(alias, [])
                if chain not in bearers:
                    bearers.append(chain)

    def add_sequence(self, chain: int, sequence: bytes | None) -> None:
        """Let a chain be found by its residues, if it has any."""
        if sequence:
            self._by_sequence.setdefault(sequence, []).append(chain)

    def with_id(self, name: str) -> int | None:
        """Return the chain whose id is this name, as it is or percent-decoded."""
        chain = self._by_id.get(name)
        if chain is None and "%" in name:
            return self._by_id.get(unquote(name))
        return chain

    def with_alias(self, name: str) -> list[int]:
        """Return the chains that have this alias."""
        return self._by_alias.get(name, [])

    def named(self, *names: str | None) -> list[int]:
        """Return the chains that bear the first of these names that any chain bears."""
        for name in filter(None, names):
            if (chain := self.with_id(name)) is not None:
                return [chain]
            if bearers := self.with_alias(name):
                return bearers
        return []

    def with_sequence(self, sequence: bytes | None) -> list[int]:
        """Return the chains that have exactly these residues."""
        return self._by_sequence.get(sequence, []) if sequence else []


class EmbeddingIndex:
    """Chains by the keys that programs give their embeddings, which are not quite their ids."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._exact = ChainIndex.of(data)
        self._loose: dict[str, list[int]] = {}
        for chain, chain_id in enumerate(data.ids):
            for form in _loose_forms(chain_id):
                self._loose.setdefault(form, []).append(chain)

    def named(self, *names: str) -> list[int]:
        """As `ChainIndex.named`, and failing that by ProtT5's spelling or UniProt's accession."""
        loose = (self._loose.get(form) for name in names for form in _loose_forms(name))
        return self._exact.named(*names) or next(filter(None, loose), [])

    def with_hash(self, key: str) -> list[int]:
        """Return the chains whose sequence has this hash, as biotrainer or TMbed makes it."""
        return self._by_hash.get(key, [])

    @cached_property
    def _by_hash(self) -> dict[str, list[int]]:
        by_hash: dict[str, list[int]] = {}
        for place, chain in enumerate(self._data.each()):
            if sequence := chain.sequence:
                biotrainer = hashlib.sha256(f"{sequence}_{len(sequence)}".encode())
                tmbed = hashlib.md5(sequence.encode(), usedforsecurity=False)
                for key in (biotrainer, tmbed):
                    by_hash.setdefault(key.hexdigest(), []).append(place)
        return by_hash


def _loose_forms(name: str) -> list[str]:
    """ProtT5's script writes _ for each . and /, and UniProt keys sp|P00000|NAME by P00000."""
    name = name.replace(".", "_").replace("/", "_")
    uniprot = re.fullmatch(r"(?:sp|tr)\|([\w-]+)\|\S*", name)
    return [name, uniprot[1]] if uniprot else [name]
