"""The names that the PDB and the force fields give to residues and their atoms."""

from functools import cache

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
