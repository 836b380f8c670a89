"""PDB and mmCIF files: their atoms, and the records of their chains once those have states.

An mmCIF file may bring DSSP's states along. A predicted structure holds its confidence, the pLDDT, in
place of B-factors.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.messages import some
from ssp_encode.dataset.chain import Numbering
from ssp_encode.dataset.record import ReadOptions, Record, joint_mask, mask_text
from ssp_encode.io.formats.dssp import chain_id, chosen_chains
from ssp_encode.io.formats.polymers import Polymer, Residue, protein_chains, standard_name
from ssp_encode.io.formats.source import Source

_ATOM = re.compile(rb"^(?:ATOM |HETATM).{24,25}[ \d-]{4}\.\d{3}", re.MULTILINE)
_COORDINATES = re.compile(r"(?:(?=.{8})[ +-]*\d*\.\d+ *){3}")
_RECORD = re.compile(r"[A-Z][A-Z0-9 ]{5}|[A-Z]{3,5}$")
_END_OF_MODEL = re.compile(r"^END(?:MDL)?\b", re.MULTILINE)
_OPTIONAL_ITEMS = {"id": "0", "type_symbol": "?", "label_alt_id": "."}  # gemmi insists on them

_RANGES = {
    "HELX_RH_AL_P": "H", "HELX_RH_3T_P": "G", "HELX_RH_PI_P": "I", "HELX_LH_PP_P": "P",
    "STRN": "E", "TURN_TY1_P": "T", "BEND": "S", "OTHER": "C",
}  # fmt: skip
_CRITERIA = re.compile(rb"_struct_conf_type\.criteria(?:[^#]{0,2000}?\s)['\"]?DSSP\b")

_USUAL_PLDDT = 70  # AlphaFold's authors call a backbone generally right from here upward
_EXPERIMENT = re.compile(rb"^EXPDTA\s+(?!THEORETICAL)[A-Z]", re.MULTILINE)
_PREDICTOR = re.compile(
    rb"ALPHAFOLD|ESMFOLD|COLABFOLD|PLDDT|^PARENT |^_MA_(?:QA_METRIC|MODEL_LIST)", re.MULTILINE
)
_PREDICTORS_FILE = re.compile(
    r"relaxed_(?:rank|model)_|^ranked_\d|^AF-.*-model_v|^fold_.*_model_\d|plddt", re.IGNORECASE
)


def is_mmcif(source: Source) -> bool:
    return next((line for line in source.opening if not line.startswith("#")), "").startswith("data_")


def is_structure(source: Source) -> bool:
    """Tell whether a file holds atoms. The header of a PDB file may be longer than a source's head."""
    if is_mmcif(source):
        return b"_atom_site." in source.data
    return bool(_ATOM.search(source.head) or (_RECORD.match(source.opening[0]) and _ATOM.search(source.data)))


def first_block(source: Source) -> Any:
    """Parse an mmCIF file. A repeated item does no harm here, so gemmi is not asked to look for one."""
    import gemmi

    return gemmi.cif.read_string(source.text, check_level=0)[0]


def read_polymers(source: Source, block: Any = None) -> list[Polymer]:
    """Return the protein chains of the first model."""
    try:
        structure = _from_mmcif(block or first_block(source)) if is_mmcif(source) else _from_pdb(source)
    except (ValueError, RuntimeError, IndexError) as error:
        kind = "mmCIF" if is_mmcif(source) else "PDB"
        raise source.error(None, f"the {kind} data is damaged or incomplete ({error})") from None
    polymers = protein_chains(structure, is_mmcif=is_mmcif(source))
    if not any(residue.is_complete for polymer in polymers for residue in polymer.residues):
        raise source.error(None, "the structure has no protein chain with a full backbone")
    return polymers


def chain_records(
    source: Source,
    options: ReadOptions,
    polymers: list[Polymer],
    states: Mapping[Residue, str],
    areas: Mapping[Residue, float],
) -> Iterator[Record]:
    """Yield a record for each chain. A residue without a state is masked, and a chain without any omitted."""
    by_name = {polymer.name: polymer for polymer in polymers}
    confident, warnings = confidence_masks(source, polymers, options.min_plddt)
    for name in chosen_chains(source, by_name, options):
        polymer = by_name[name]
        labels = "".join(states.get(residue, "?") for residue in polymer.residues)
        has_state = "".join("0" if letter == "?" else "1" for letter in labels).encode()
        yield Record(
            source.path,
            id=chain_id(source, name),
            has_made_up_id=True,
            sequence=polymer.sequence.encode(),
            labels=labels.encode(),
            mask=joint_mask([has_state, confident.get(polymer, has_state)]),
            resolved=mask_text(np.array([one.model is not None for one in polymer.residues]))
            if polymer.listed
            else None,
            accessibility=np.array([areas.get(one, np.nan) for one in polymer.residues]) if areas else None,
            states=8,
            breaks=polymer.breaks,
            numbering=_numbering(polymer),
            warnings=warnings,
            omitted=None if b"1" in has_state else "no residue has the full backbone that a label needs",
        )


def sequence_records(source: Source, options: ReadOptions, polymers: list[Polymer]) -> Iterator[Record]:
    """As `chain_records`, where no labels are wanted."""
    by_name = {polymer.name: polymer for polymer in polymers}
    for name in chosen_chains(source, by_name, options):
        polymer = by_name[name]
        yield Record(
            source.path,
            id=chain_id(source, name),
            has_made_up_id=True,
            sequence=polymer.sequence.encode(),
            breaks=polymer.breaks,
            numbering=_numbering(polymer),
        )


def _numbering(polymer: Polymer) -> Numbering:
    return Numbering(polymer.chain, tuple(residue.number for residue in polymer.residues))


def _from_mmcif(block: Any) -> Any:
    import gemmi

    atoms = block.find_loop("_atom_site.Cartn_x").get_loop()
    if atoms is None:
        raise ValueError("it has no table of atoms with coordinates")
    for item, value in _OPTIONAL_ITEMS.items():
        if not block.find_values(f"_atom_site.{item}"):
            atoms.add_columns([f"_atom_site.{item}"], value)
    return gemmi.make_structure_from_block(block)


def _from_pdb(source: Source) -> Any:
    import gemmi

    first_atom = _ATOM.search(source.data)
    end = _END_OF_MODEL.search(source.text, first_atom.start() if first_atom else 0)
    lines = _plain_lines(source, source.text[: end.start() if end else None].split("\n"))
    return gemmi.read_pdb_string("\n".join(lines), split_chain_on_ter=True)


def _plain_lines(source: Source, lines: list[str]) -> Iterator[str]:
    """Keep the sequences and the atoms, without what gemmi would misread in a simulation's file."""
    last_number = -9999
    for line_number, line in enumerate(lines, 1):
        if line.startswith(("SEQRES", "TER")):
            yield line[:70]
        elif line.startswith(("ATOM ", "HETATM")):
            if not _COORDINATES.match(line, 30):
                raise source.error(
                    line_number, "the atom's coordinates are cut short or out of their columns"
                )
            # A name of four letters would pass for part of the chain's id.
            name = standard_name(line[17:21])[:3] if line[20] != " " and line[17] != " " else line[17:20]
            if line[12:16].strip() == "N" and line[22:26].strip().lstrip("-").isdecimal():
                if int(line[22:26]) < last_number:  # gemmi would join residues whose numbers and names recur
                    yield "TER"
                last_number = int(line[22:26])
            segment = "" if line[76:80].strip().isdecimal() else line[72:76]  # old files count lines there
            yield f"{line[:17]}{name} {line[21:66]:<51}{segment}"


# mmCIF files that DSSP has annotated


def detect_mmcif(source: Source) -> bool:
    return is_mmcif(source) and (
        b"_dssp_struct_summary." in source.data or bool(_CRITERIA.search(source.data))
    )


def read_mmcif(source: Source, options: ReadOptions) -> Iterator[Record]:
    try:
        block = first_block(source)
        summary = _summary_states(block)
        annotated = summary or _range_states(block)
    except (ValueError, KeyError, RuntimeError) as error:
        raise source.error(None, f"the mmCIF data is damaged or incomplete ({error})") from None
    polymers = read_polymers(source, block)
    states = {
        residue: annotated.get((residue.model.subchain, residue.model.label_seq), "C")
        for polymer in polymers
        for residue in polymer.residues
        if residue.is_complete
    }
    for record in chain_records(source, options, polymers, states, areas={}):
        record.merged_bridges = not summary
        yield record


def _category(block: Any, name: str, *items: str) -> Iterator[list[Any]]:
    """Yield a category's rows as text, which is empty where the file has . or ?."""
    from gemmi.cif import as_string

    table = block.find(f"{name}.", items)
    if not table and block.find_values(f"{name}.{items[0]}"):
        raise ValueError(f"{name} lacks one of {some(items)}")
    for row in table:
        yield [as_string(cell) for cell in row]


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


# Predicted structures


def confidence_masks(
    source: Source, polymers: Sequence[Polymer], least: float | None
) -> tuple[dict[Polymer, bytes], tuple[str, ...]]:
    """Return a mask of each chain's confident residues, if the structure is predicted, and any warning."""
    is_stated = _is_stated_prediction(source)
    if least == 0 or (least is None and not (is_stated or _has_a_value_per_residue(polymers))):
        return {}, ()
    if _is_experiment(source):
        return {}, () if least is None else ("from experiments, to which --min-plddt does not apply",)
    values = {
        polymer: np.array(
            [one.atoms["CA"].b_iso if "CA" in one.atoms else np.nan for one in polymer.residues]
        )
        for polymer in polymers
    }
    every_value = np.concatenate(list(values.values()))
    highest = np.nanmax(every_value)
    if not (np.nanmin(every_value) >= 0 and 0 < highest <= 100):
        if least is None:
            return {}, ()
        raise source.error(None, "--min-plddt was given, but the B-factors are no pLDDT from 0 to 100")
    scale = 100 if highest <= 1 else 1
    if least is None and not is_stated and scale * highest < _USUAL_PLDDT:
        raise source.error(
            None,
            "the B-factors are one for each residue, as a prediction's pLDDT is, and all are low; "
            f"give --min-plddt {_USUAL_PLDDT} for a prediction, or --min-plddt 0 to keep all residues",
        )
    masks = {
        polymer: mask_text((scale * plddt).round(3) >= (least or _USUAL_PLDDT))
        for polymer, plddt in values.items()
    }
    warning = f"from predicted structures, masked below a pLDDT of {_USUAL_PLDDT} (see --min-plddt)"
    return masks, (warning,) if least is None else ()


def _is_experiment(source: Source) -> bool:
    if not is_mmcif(source):
        return bool(_EXPERIMENT.search(source.head))
    methods = [method for (method,) in _category(first_block(source), "_exptl", "method")]
    return any(method and not method.upper().startswith("THEORETICAL") for method in methods)


def _is_stated_prediction(source: Source) -> bool:
    return bool(_PREDICTOR.search(source.head.upper()) or _PREDICTORS_FILE.search(source.path.name))


def _has_a_value_per_residue(polymers: Sequence[Polymer]) -> bool:
    """A pLDDT differs between residues and never within one, unlike a B-factor."""
    by_residue = {
        frozenset(atom.b_iso for atom in residue.atoms.values())
        for polymer in polymers
        for residue in polymer.residues
        if residue.is_complete
    }
    return len(by_residue) > 2 and all(len(values) == 1 for values in by_residue)
