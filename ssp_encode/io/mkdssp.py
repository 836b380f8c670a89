"""Labels from PDB and mmCIF files, through mkdssp.

Its versions refuse or misread different things in users' files, so it never sees one. It is given the
residues that have a full backbone, under standard names, as one chain of an mmCIF file.
"""

from collections.abc import Iterable, Mapping

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import ProgramError
from ssp_encode.io.formats.dssp import dssp_residues
from ssp_encode.io.formats.polymers import Polymer, Residue
from ssp_encode.io.formats.registry import Format, read_records
from ssp_encode.io.formats.source import Source
from ssp_encode.io.formats.structures import chain_records, is_structure, read_polymers, sequence_records
from ssp_encode.io.programs import Runner

_MOST_ROWS = 99_999  # of mkdssp's classic output, which alone tells bridges from strands in every version
_OPENING = """data_input
_entry.id input
_entity.id 1
_entity.type polymer
_entity_poly.entity_id 1
_entity_poly.type polypeptide(L)
_entity_poly.pdbx_strand_id A
_struct_asym.id A
_struct_asym.entity_id 1
"""
_SCHEME_ITEMS = "asym_id entity_id seq_id mon_id pdb_mon_id pdb_seq_num pdb_strand_id pdb_ins_code hetero"
_ATOM_ITEMS = (
    "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_entity_id "
    "label_seq_id pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id "
    "auth_comp_id auth_asym_id auth_atom_id pdbx_PDB_model_num"
)


def annotate(source: Source, options: ReadOptions, runner: Runner) -> list[Record]:
    """Return a record for each protein chain of the first model. Without labels, it needs no mkdssp."""
    polymers = read_polymers(source)
    if options.target.is_unused:
        reader = Format("structure", is_structure, lambda *_: sequence_records(source, options, polymers))
        return read_records(source, reader, options)
    residues = _numbered(polymers)
    if max(residues) > _MOST_ROWS:
        raise source.error(None, f"the structure is above the limit of {_MOST_ROWS:,} residues")
    with runner.folder() as folder:
        (folder / "in.cif").write_text(_mmcif_text(residues), encoding="ascii")
        try:
            runner.run("mkdssp", "--output-format=dssp", "in.cif", "out.dssp", folder=folder)
        except ProgramError as error:
            raise source.error(None, " ".join(error.message.split())) from None
        rows = {residues[int(row.number)]: row for row in dssp_residues(Source(folder / "out.dssp"))}
    states = {residue: row.state for residue, row in rows.items()}
    areas = {residue: row.accessibility for residue, row in rows.items()}
    reader = Format(
        "structure", is_structure, lambda *_: chain_records(source, options, polymers, states, areas)
    )
    return read_records(source, reader, options)


def _numbered(polymers: Iterable[Polymer]) -> dict[int, Residue]:
    """Number the complete residues. A number is left out wherever mkdssp must see a break."""
    numbered: dict[int, Residue] = {}
    number = 1
    for polymer in polymers:
        for residue in polymer.residues:
            if residue.is_complete:
                numbered[number] = residue
            number += number in numbered or number - 1 in numbered
        number += 1
    return numbered


def _mmcif_text(residues: Mapping[int, Residue]) -> str:
    from Bio.Data.PDBData import protein_letters_1to3

    # mkdssp tells only proline from the rest, as it has no hydrogen to give.
    names = {number: protein_letters_1to3.get(residue.letter, "ALA") for number, residue in residues.items()}
    listed = [(number, names.get(number, "ALA")) for number in range(1, max(residues) + 1)]
    atoms = [
        (number, name, atom.pos)
        for number, residue in residues.items()
        for name, atom in residue.atoms.items()
        if name.isalnum() and name.isascii()
    ]
    atom_rows = (
        f"ATOM {serial} {name[0] if name[0] in 'NOSP' else 'C'} {name} . {names[number]} A 1 {number} ? "
        f"{place.x:.3f} {place.y:.3f} {place.z:.3f} 1 0 {number} {names[number]} A {name} 1"
        for serial, (number, name, place) in enumerate(atoms, 1)
    )
    return (
        _OPENING
        + _loop("entity_poly_seq", "entity_id num mon_id hetero", (f"1 {n} {name} n" for n, name in listed))
        + _loop(
            "pdbx_poly_seq_scheme", _SCHEME_ITEMS, (f"A 1 {n} {name} {name} {n} A . n" for n, name in listed)
        )
        + _loop("atom_site", _ATOM_ITEMS, atom_rows)
    )


def _loop(category: str, items: str, rows: Iterable[str]) -> str:
    return "\n".join(["loop_", *(f"_{category}.{item}" for item in items.split()), *rows, ""])
