"""The protein chains of a structure as gemmi reads it, and the names that residues and atoms go by."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import gemmi


# Protonation and disulphide states in Amber, CHARMM, GROMOS and OPLS.
_STATES = {
    "HIS": "HID HIE HIP HSD HSE HSP HISA HISB HISD HISE HISH HISP HIS1 HIS2",
    "CYS": "CYX CYM CYSH CYS1 CYS2",
    "ASP": "ASH ASPH ASPP",
    "GLU": "GLH GLUH GLUP",
    "LYS": "LYN LSN LYP LYSH LYSN",
    "ARG": "ARN ARGN",
}
_FORCE_FIELD_NAMES = {name: standard for standard, names in _STATES.items() for name in names.split()}
TERMINAL_OXYGENS = ("OT1", "OC1", "O1", "OCT1", "OT")  # each stands for the last residue's O

_PEPTIDE_BOND = 2.5  # Å; DSSP's own limit
_NEIGHBOURING_ALPHA_CARBONS = 4.3


@cache
def standard_name(name: str) -> str:
    """Undo a force field's name for an amino acid. Any other name stays.

    >>> standard_name("HIE"), standard_name("NCYX"), standard_name("SOL")
    ('HIS', 'CYS', 'SOL')
    """
    from Bio.Data.PDBData import protein_letters_3to1

    if len(name) == 4 and name[0] in "NC" and standard_name(name[1:]) in protein_letters_3to1:
        return standard_name(name[1:])  # Amber's first or last residue
    return _FORCE_FIELD_NAMES.get(name, name)


@cache
def letter_of(name: str) -> str | None:
    """Return the letter of an amino acid, or that of a modified one's parent. None is for other molecules."""
    from Bio.Data.PDBData import protein_letters_3to1_extended

    return str(protein_letters_3to1_extended.get(name, "X" if name == "UNK" else "")) or None


@dataclass(eq=False)
class Residue:
    """A residue of the model, or without ``model`` one that only the full sequence lists."""

    name: str
    model: Any = None

    @cached_property
    def atoms(self) -> Mapping[str, "gemmi.Atom"]:
        """The atoms but for hydrogens. Of alternative places, the last counts, as in mkdssp."""
        atoms = {atom.name: atom for atom in self.model or () if atom.name.lstrip("123")[:1] not in "HD"}
        for name in TERMINAL_OXYGENS:
            if name in atoms and "O" not in atoms and "CA" in atoms:
                atoms["O"] = atoms.pop(name)
        return atoms

    @property
    def is_complete(self) -> bool:
        return self.atoms.keys() >= {"N", "CA", "C", "O"}

    @property
    def letter(self) -> str:
        return letter_of(self.name) or "X"

    @property
    def number(self) -> str:
        """The author's number, with its insertion code; empty without atoms."""
        return "" if self.model is None else sys.intern(str(self.model.seqid))

    def is_bonded_to(self, following: "Residue") -> bool | None:
        """Return None if the atoms that would tell are missing."""
        for ours, theirs, reach in (("C", "N", _PEPTIDE_BOND), ("CA", "CA", _NEIGHBOURING_ALPHA_CARBONS)):
            if ours in self.atoms and theirs in following.atoms:
                return bool(self.atoms[ours].pos.dist(following.atoms[theirs].pos) <= reach)
        return None


@dataclass(eq=False)
class Polymer:
    """One protein chain."""

    chain: str  # the author's id, which may be blank or shared
    segment: str
    residues: list[Residue]
    listed: Sequence[str] = ()  # the full sequence, where the file has it
    name: str = field(init=False, default="")  # unique in its structure

    @property
    def sequence(self) -> str:
        return "".join(residue.letter for residue in self.residues)

    @property
    def breaks(self) -> tuple[int, ...]:
        pairs = enumerate(pairwise(self.residues), 1)
        return tuple(place for place, (before, after) in pairs if before.is_bonded_to(after) is False)


def protein_chains(structure: Any, *, is_mmcif: bool) -> list[Polymer]:
    """Return the first model's chains, with their unresolved residues where the file lists them."""
    polymers: list[Polymer] = []
    for piece in _pieces(structure, is_mmcif=is_mmcif):
        earlier = next((polymer for polymer in polymers[::-1] if polymer.chain == piece.chain), None)
        if earlier and _continues(earlier, piece, is_mmcif=is_mmcif):
            earlier.residues += piece.residues
        else:
            polymers.append(piece)
    for polymer in polymers:
        if polymer.listed:
            polymer.residues = _by_number(polymer) if is_mmcif else _aligned(polymer)
    _give_names(polymers)
    return polymers


def _pieces(structure: Any, *, is_mmcif: bool) -> Iterator[Polymer]:
    """Yield the protein in each run of residues that the file itself holds together."""
    sequences = {
        name: [entity.first_mon(item) for item in entity.full_sequence]
        for entity in structure.entities
        for name in (entity.subchains if is_mmcif else [entity.name])
        if entity.full_sequence
    }
    for chain in structure[0] if len(structure) else ():
        for segment, run in groupby(chain.first_conformer(), lambda residue: residue.segment):
            models = [model.clone() for model in run if not model.is_water()]  # they outlive the structure
            for subchain, part in groupby(
                models, lambda model: model.subchain if is_mmcif and model.subchain in sequences else ""
            ):
                listed = sequences.get(subchain if is_mmcif else chain.name, [])
                # In a deposited entry, HSE is homoserine and no histidine.
                residues = [
                    Residue(model.name if model.name in listed else standard_name(model.name), model)
                    for model in part
                ]
                if protein := _protein(residues, is_listed=is_mmcif and bool(listed)):
                    yield Polymer(chain.name, segment, protein, listed)


def _protein(residues: list[Residue], *, is_listed: bool) -> list[Residue]:
    """Leave out solvent, ligands and caps. What lies within the chain stays, whatever it is."""
    bonds = [bool(before.is_bonded_to(after)) for before, after in pairwise(residues)]
    is_amino_acid = [
        (letter_of(residue.name) and residue.model.het_flag != "H")
        or ("CA" in residue.atoms and len(residue.atoms) > 2 and any(bonds[max(place - 1, 0) : place + 1]))
        for place, residue in enumerate(residues)
    ]
    places = [place for place, is_one in enumerate(is_amino_acid) if is_one]
    if not places or is_listed:
        return residues if places else []
    inside = range(places[0], places[-1] + 1)
    return [residues[place] for place in inside if is_amino_acid[place] or _fills_gap(residues, place)]


def _fills_gap(residues: Sequence[Residue], place: int) -> bool:
    """Tell whether a molecule is bonded to the chain before or after it, as a chromophore is."""
    links = [residues[place - 1].atoms.get("C"), residues[place + 1].atoms.get("N")]
    atoms = residues[place].atoms.values()
    return any(link.pos.dist(atom.pos) <= _PEPTIDE_BOND for link in links if link for atom in atoms)


def _continues(polymer: Polymer, piece: Polymer, *, is_mmcif: bool) -> bool:
    """A TER record or a new segment starts another chain, unless a bond or the full sequence denies it."""
    last = polymer.residues[-1]
    first = piece.residues[0]
    if is_mmcif:
        return bool(last.model.subchain == first.model.subchain or (not piece.listed and not polymer.listed))
    fits_listed = len(polymer.residues) + len(piece.residues) <= len(polymer.listed)
    return fits_listed or bool(last.is_bonded_to(first))


def _by_number(polymer: Polymer) -> list[Residue]:
    numbered = {residue.model.label_seq: residue for residue in polymer.residues}
    if None in numbered or len(numbered) < len(polymer.residues):
        return _aligned(polymer)
    residues = {number: Residue(name) for number, name in enumerate(polymer.listed, 1)} | numbered
    return [residues[number] for number in sorted(residues)]


def _aligned(polymer: Polymer) -> list[Residue]:
    """Put the model's residues into the full sequence. gemmi prefers gaps where the backbone is broken."""
    import gemmi

    chain = gemmi.Chain(polymer.chain)
    for residue in polymer.residues:
        chain.add_residue(residue.model).name = residue.name
    alignment = gemmi.align_sequence_to_polymer(
        polymer.listed, chain.whole(), gemmi.PolymerType.PeptideL, gemmi.AlignmentScoring("p")
    )
    listed = iter(polymer.listed)
    modelled = iter(polymer.residues)
    residues = []
    for count, step in re.findall(r"(\d+)([MID])", alignment.cigar_str()):
        for _ in range(int(count)):
            name = "" if step == "D" else next(listed)
            residues.append(Residue(name) if step == "I" else next(modelled))
    return residues


def _give_names(polymers: Sequence[Polymer]) -> None:
    """Name a chain by its id; where that is shared, by its segment, or else by its id and a number."""
    chains = Counter(polymer.chain for polymer in polymers)
    segments = Counter(polymer.segment for polymer in polymers)
    numbers: Counter[str] = Counter()
    for polymer in polymers:
        numbers[polymer.chain] += 1
        if chains[polymer.chain] == 1:
            polymer.name = polymer.chain
        elif polymer.segment and segments[polymer.segment] == 1 and polymer.segment not in chains:
            polymer.name = polymer.segment
        else:
            polymer.name = f"{polymer.chain}{numbers[polymer.chain]}"
