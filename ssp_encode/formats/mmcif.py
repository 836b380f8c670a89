"""mmCIF files that DSSP has annotated."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

from ssp_encode import limits
from ssp_encode._util.wording import some
from ssp_encode.formats.dssp import chain_id, chosen_chains
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_RANGES = {
    "HELX_RH_AL_P": "H", "HELX_RH_3T_P": "G", "HELX_RH_PI_P": "I", "HELX_LH_PP_P": "P",
    "STRN": "E", "TURN_TY1_P": "T", "BEND": "S", "OTHER": "C",
}  # fmt: skip
# A leading ? marks an item that may be absent.
_ATOM_ITEMS = (
    "label_asym_id", "?auth_asym_id", "?label_entity_id", "?pdbx_PDB_model_num", "label_seq_id",
    "label_comp_id", "?auth_seq_id", "?pdbx_PDB_ins_code", "label_atom_id", "Cartn_x", "Cartn_y", "Cartn_z",
)  # fmt: skip
_BACKBONE = {"N", "CA", "C", "O"}
_PEPTIDE_BOND = 2.5  # Å; DSSP's own limit
_CRITERIA = re.compile(rb"_struct_conf_type\.criteria(?:[^#]{0,2000}?\s)['\"]?DSSP\b")

# States by author chain and author number, as a classic DSSP file gives them.
Classic: TypeAlias = Mapping[tuple[str, str], str]


@dataclass
class _Residue:
    name: str
    author_number: str  # with its insertion code
    atoms: dict[str, list[float]] = field(default_factory=dict)  # those of the backbone

    @property
    def complete(self) -> bool:
        return self.atoms.keys() == _BACKBONE


@dataclass
class _Polymer:
    """One chain's residues that have atoms, by their label numbers."""

    author_chain: str
    label_chain: str
    entity: str | None
    residues: dict[int, _Residue] = field(default_factory=dict)

    def is_broken(self, before: int, after: int) -> bool:
        """Tell whether numbers are skipped between two residues, or their backbones lie apart."""
        if after - before > 1:
            return True
        first = self.residues.get(before)
        second = self.residues.get(after)
        if not (first and second and first.complete and second.complete):
            return False
        return math.dist(first.atoms["C"], second.atoms["N"]) > _PEPTIDE_BOND


def is_mmcif(source: Source) -> bool:
    return next((line for line in source.opening if not line.startswith("#")), "").startswith("data_")


def detect(source: Source) -> bool:
    return is_mmcif(source) and (
        b"_dssp_struct_summary." in source.data or bool(_CRITERIA.search(source.data))
    )


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    return read_annotated(source, options, source.text, None, {})


def first_block(text: str) -> Any:
    """Parse mmCIF text. A repeated item does no harm here, so gemmi is not asked to look for one."""
    import gemmi

    return gemmi.cif.read_string(text, check_level=0)[0]


def read_annotated(
    source: Source, options: ReadOptions, text: str, classic: Classic | None, renamed: Mapping[str, str]
) -> Iterator[Record]:
    """Yield the protein chains of the first model.

    ``classic`` has the states of a classic DSSP file of the same structure, which win over those in ``text``.
    ``renamed`` maps the chains of ``text`` to the ids that they have in the source.
    """
    from Bio.Data.PDBData import protein_letters_3to1_extended as one_letter

    try:
        block = first_block(text)
        proteins = {renamed.get(chain.author_chain, chain.author_chain): chain for chain in _proteins(block)}
        summary = _summary_states(block)
        states = summary or _range_states(block)
        listed = _listed_residues(block)
    except (ValueError, KeyError, RuntimeError) as error:
        raise source.error(None, f"the mmCIF data is damaged or incomplete ({error})") from None
    if not proteins:
        raise source.error(None, "the structure has no protein chain with a full backbone")

    def state(chain: _Polymer, number: int) -> str:
        residue = chain.residues.get(number)
        if residue is None or not residue.complete:
            return "?"
        if classic is not None:
            return classic.get((chain.author_chain, residue.author_number), "?")
        return states.get((chain.label_chain, number), "C")

    for name in chosen_chains(source, proteins, options):
        chain = proteins[name]
        names = listed.get(chain.entity, {}) | {
            number: residue.name for number, residue in chain.residues.items()
        }
        numbers = sorted(names)
        labels = "".join(state(chain, number) for number in numbers)
        yield Record(
            source.path,
            id=chain_id(source, name),
            sequence="".join(one_letter.get(names[number], "X") for number in numbers).encode(),
            labels=labels.encode(),
            mask="".join("0" if letter == "?" else "1" for letter in labels).encode(),
            states=8,
            breaks=tuple(place for place, pair in enumerate(pairwise(numbers), 1) if chain.is_broken(*pair)),
            merged_bridges=classic is None and not summary,
        )


def _category(block: Any, name: str, *items: str) -> Iterator[list[Any]]:
    """Yield a category's rows as text: empty where the file has . or ?, and None for an absent item."""
    from gemmi.cif import as_string

    table = block.find(f"{name}.", items)
    if not table and block.find_values(f"{name}.{items[0]}"):
        raise ValueError(f"{name} lacks one of {some(item for item in items if item[0] != '?')}")
    for row in table:
        yield [as_string(row[place]) if row.has(place) else None for place in range(len(items))]


def _proteins(block: Any) -> list[_Polymer]:
    """Return the first model's polymers that have a residue with a full backbone."""
    polymers: dict[tuple[str, str, str], _Polymer] = {}
    first_model = None
    for row in _category(block, "_atom_site", *_ATOM_ITEMS):
        label, author, entity, model, number, name, author_number, code, atom, *coordinates = row
        first_model = first_model or model
        if not number or (model and model != first_model):
            continue
        key = (label if author is None else author, label, entity)
        if key not in polymers:
            polymers[key] = _Polymer(*key)
        residue = polymers[key].residues.setdefault(
            int(number), _Residue(name, f"{author_number}{code or ''}")
        )
        if atom in _BACKBONE:
            residue.atoms.setdefault(atom, [float(axis) for axis in coordinates])
    proteins = [
        chain for chain in polymers.values() if any(residue.complete for residue in chain.residues.values())
    ]
    for author, count in Counter(chain.author_chain for chain in proteins).items():
        if count > 1:
            raise ValueError(f"two polymers share the author chain {author}")
    return proteins


def _listed_residues(block: Any) -> dict[str | None, dict[int, str]]:
    """Return each entity's full sequence, as residue names by label number."""
    sequences: dict[str | None, dict[int, str]] = {}
    for entity, number, name in _category(block, "_entity_poly_seq", "entity_id", "num", "mon_id"):
        if number.isdecimal():
            sequences.setdefault(entity, {})[int(number)] = name
    return sequences


def _summary_states(block: Any) -> dict[tuple[str, int], str]:
    """Return the states by label chain and number, from the table that newer versions of DSSP write."""
    rows = _category(block, "_dssp_struct_summary", "label_asym_id", "label_seq_id", "secondary_structure")
    return {(chain, int(number)): state[:1] or "C" for chain, number, state in rows}


def _range_states(block: Any) -> dict[tuple[str, int], str]:
    """As `_summary_states`, from ranges, which have one type for a bridge and a strand."""
    states: dict[tuple[str, int], str] = {}
    items = ("conf_type_id", "beg_label_asym_id", "beg_label_seq_id", "end_label_seq_id")
    for kind, chain, first, last in _category(block, "_struct_conf", *items):
        if not 0 <= int(last) - int(first) < limits.CHAIN_LENGTH:
            raise ValueError(f"a range runs from {first} to {last}")
        states |= {(chain, number): _RANGES[kind] for number in range(int(first), int(last) + 1)}
    return states
