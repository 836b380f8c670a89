"""mmCIF files that DSSP has annotated."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ssp_encode.formats.dssp import chain_id, chosen_chains
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_RANGES = {
    "HELX_RH_AL_P": "H", "HELX_RH_3T_P": "G", "HELX_RH_PI_P": "I", "HELX_LH_PP_P": "P",
    "STRN": "E", "TURN_TY1_P": "T", "BEND": "S", "OTHER": "C",
}  # fmt: skip
_ATOM_ITEMS = (
    "label_asym_id", "auth_asym_id?", "label_entity_id?", "pdbx_PDB_model_num?", "label_seq_id",
    "label_comp_id", "auth_seq_id?", "pdbx_PDB_ins_code?", "label_atom_id", "Cartn_x", "Cartn_y", "Cartn_z",
)  # fmt: skip
_BACKBONE = {"N", "CA", "C", "O"}
_PEPTIDE_BOND = 2.5  # Å; DSSP's own limit
_CRITERIA = re.compile(rb"_struct_conf_type\.criteria(?:[^#]{0,2000}?\s)['\"]?DSSP\b")
Classic = Mapping[tuple[str, str], str]
Items = Mapping[str, list[str]]


@dataclass
class _Residue:
    name: str
    author_number: str
    atoms: dict[str, list[float]] = field(default_factory=dict)


def is_mmcif(source: Source) -> bool:
    return next((line for line in source.opening if not line.startswith("#")), "").startswith("data_")


def detect(source: Source) -> bool:
    return is_mmcif(source) and (
        b"_dssp_struct_summary." in source.data or bool(_CRITERIA.search(source.data))
    )


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    return read_annotated(source, options, source.text, None, {})


def read_annotated(
    source: Source, options: ReadOptions, text: str, classic: Classic | None, renamed: Mapping[str, str]
) -> Iterator[Record]:
    """Yield the protein chains of the first model.

    ``classic`` gives states by author chain and number, from a classic DSSP file of the same structure.
    ``renamed`` maps chains to the ids that they have in the source.
    """
    from Bio.Data.PDBData import protein_letters_3to1_extended as letters
    from Bio.PDB.MMCIF2Dict import MMCIF2Dict

    try:
        items = MMCIF2Dict(io.StringIO(text))
        chains, states = _protein_chains(items), _states(items)
        listed = list(_rows(items, "_entity_poly_seq", "entity_id", "num", "mon_id"))
    except (ValueError, KeyError, ZeroDivisionError) as error:
        raise source.error(None, f"the mmCIF data is damaged or incomplete ({error})") from None
    if not chains:
        raise source.error(None, "the structure has no protein chain with a full backbone")
    exact = classic is not None or "_dssp_struct_summary.label_seq_id" in items
    authors = {renamed.get(author, author): author for author in chains}
    for original in chosen_chains(source, authors, options):
        author = authors[original]
        label, entity, residues = chains[author]
        names = {int(number): name for of, number, name in listed if of == entity and number.isdecimal()}
        names |= {number: residue.name for number, residue in residues.items()}
        numbers = sorted(names)
        found = {
            number: states.get((label, number), "C")
            if classic is None
            else classic.get((author, residue.author_number), "?")
            for number, residue in residues.items()
            if residue.atoms.keys() == _BACKBONE
        }
        labels = "".join(found.get(number, "?") for number in numbers)
        breaks = [
            at
            for at, (before, after) in enumerate(zip(numbers, numbers[1:], strict=False), 1)  # noqa: RUF007
            if after - before > 1
            or (
                before in found
                and after in found
                and math.dist(residues[before].atoms["C"], residues[after].atoms["N"]) > _PEPTIDE_BOND
            )
        ]
        yield Record(
            source.path,
            id=chain_id(source, original),
            sequence="".join(letters.get(names[number], "X") for number in numbers).encode(),
            labels=labels.encode(),
            mask=bytes(ord("0") if state == "?" else ord("1") for state in labels),
            states=8,
            breaks=tuple(breaks),
            merged_bridges=not exact,
        )


def _rows(items: Items, category: str, *names: str) -> Iterator[tuple[str, ...]]:
    """Yield a category's rows. An item marked ``?`` may be absent."""
    count = len(items.get(f"{category}.{names[0]}", []))
    columns = (
        [
            items.get(f"{category}.{n[:-1]}", ["?"] * count) if n.endswith("?") else items[f"{category}.{n}"]
            for n in names
        ]
        if count
        else []
    )
    return zip(*columns, strict=True)


def _protein_chains(items: Items) -> dict[str, tuple[str, str, dict[int, _Residue]]]:
    """Map each author chain to its label chain, its entity, and its residues by label number."""
    chains: dict[tuple[str, str, str], dict[int, _Residue]] = {}
    first_model, atoms = None, _rows(items, "_atom_site", *_ATOM_ITEMS)
    for label, author, entity, model, number, name, author_number, code, atom, *place in atoms:
        first_model = first_model or model
        if model == first_model and number not in ".?":
            residues = chains.setdefault((label if author == "?" else author.strip("."), label, entity), {})
            residue = residues.setdefault(int(number), _Residue(name, author_number + code.strip(".?")))
            if atom in _BACKBONE:
                residue.atoms.setdefault(atom, [float(axis) for axis in place])
    proteins = {}
    for (author, label, entity), residues in chains.items():
        if any(residue.atoms.keys() == _BACKBONE for residue in residues.values()):
            if author in proteins:
                raise ValueError(f"two polymers share the author chain {author}")
            proteins[author] = (label, entity, residues)
    return proteins


def _states(items: Items) -> dict[tuple[str, int], str]:
    summary = _rows(items, "_dssp_struct_summary", "label_asym_id", "label_seq_id", "secondary_structure")
    if states := {(label, int(number)): state.strip(".?")[:1] or "C" for label, number, state in summary}:
        return states
    for kind, label, first, last in _rows(
        items, "_struct_conf", "conf_type_id", "beg_label_asym_id", "beg_label_seq_id", "end_label_seq_id"
    ):
        if not 0 <= int(last) - int(first) < 100_000:
            raise ValueError(f"a range runs from {first} to {last}")
        states |= {(label, number): _RANGES[kind] for number in range(int(first), int(last) + 1)}
    return states
