"""mmCIF files that DSSP has annotated."""

import re
from collections.abc import Iterator
from typing import Any

from ssp_encode import limits
from ssp_encode._util.messages import some
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.source import Source
from ssp_encode.formats.structures import chain_records, first_block, is_mmcif, read_polymers

_RANGES = {
    "HELX_RH_AL_P": "H", "HELX_RH_3T_P": "G", "HELX_RH_PI_P": "I", "HELX_LH_PP_P": "P",
    "STRN": "E", "TURN_TY1_P": "T", "BEND": "S", "OTHER": "C",
}  # fmt: skip
_CRITERIA = re.compile(rb"_struct_conf_type\.criteria(?:[^#]{0,2000}?\s)['\"]?DSSP\b")


def detect(source: Source) -> bool:
    return is_mmcif(source) and (
        b"_dssp_struct_summary." in source.data or bool(_CRITERIA.search(source.data))
    )


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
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
