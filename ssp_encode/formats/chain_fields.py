"""A chain from named fields: a row of a table, or an object in JSON."""

from collections.abc import Mapping

from ssp_encode.dataset.alphabet import sequence_fault
from ssp_encode.dataset.record import ReadOptions, Record, joint_mask
from ssp_encode.dataset.target import REDUCTIONS
from ssp_encode.formats.fasta import set_split
from ssp_encode.formats.labels import Blanks
from ssp_encode.formats.numbered_labels import are_numbers, digits

# What each field may be called, in lower case.
NAMES = {
    "sequence": ("input", "sequence", "seq", "primary"),
    "dssp8": ("dssp8", "sst8", "ss8"),
    "dssp3": ("dssp3", "sst3", "ss3"),
    "states": ("states",),
    "labels": ("label", "labels", "dssp", "secondary_structure"),
    "target": ("target",),
    "id": ("id",),
    "chain_id": ("chain_id",),
    "pdb_id": ("pdb_id",),
    "chain_code": ("chain_code",),
    "disorder": ("disorder",),
    "cb513_mask": ("cb513_mask",),
    "resolved": ("resolved",),
    "valid_mask": ("valid_mask",),
    "mask": ("mask",),
    "split": ("split", "set"),
    "breaks": ("breaks",),
    "reduction": ("reduction",),
}
LABEL_FIELDS = ("dssp8", "dssp3", "states", "labels")  # the first that a chain has is read
_MASK_FIELDS = ("disorder", "cb513_mask", "resolved", "valid_mask", "mask")  # in all, 1 means that it counts
_ID_FIELDS = ("id", "chain_id", "pdb_id", "chain_code")


def name_chain(record: Record, fields: Mapping[str, str], fallback: str) -> None:
    """Take the id from its own field, or from a PDB entry and a chain, or else make one up."""
    entry = fields.get("pdb_id")
    chain = fields.get("chain_code") or fields.get("chain_id")
    is_joined = entry and chain and not chain.lower().startswith(entry.lower())
    record.id = fields.get("id") or (f"{entry}:{chain}" if is_joined else fields.get("chain_id"))
    record.has_made_up_id = record.id is None
    record.id = record.id or fallback


def fill(record: Record, fields: Mapping[str, str], options: ReadOptions) -> Record:
    """Give a record the fields that have a value, each as text."""
    for field, text in fields.items():
        if "..." in text and field not in _ID_FIELDS:
            return record.refuse(f"the {field} cell holds '...', left by a printed array; values are lost")
    if "sequence" in fields:
        record.sequence = "".join(fields["sequence"].split()).upper().encode()
        if fault := sequence_fault(record.sequence):
            return record.refuse(fault)
    fields = _without_target(record, fields, options)
    labels = {field: _labels(record, fields[field]) for field in LABEL_FIELDS if field in fields}
    masks = {field: _flags(fields[field]) for field in _MASK_FIELDS if field in fields}
    for field, flags in masks.items():
        if flags.strip(b"01"):
            return record.refuse(f"the {field} cell holds something other than 0 and 1")
    for field, values in (labels | masks).items():
        if record.sequence and len(values) != len(record.sequence):
            hint = f"; {record.hint}" if record.hint else ""
            return record.refuse(
                f"the row has {len(record.sequence)} residues, but {field} has {len(values)} values{hint}"
            )
    record.labels = next(iter(labels.values()), None)
    record.states = 8 if "dssp8" in labels else 0
    record.mask = joint_mask(list(masks.values()))
    record.resolved = masks.pop("disorder", None) or masks.pop("resolved", None)
    record.evaluated = joint_mask(list(masks.values()))
    record.reduction = fields.get("reduction") if fields.get("reduction") in REDUCTIONS else None
    if "split" in fields:
        set_split(record, fields["split"])
    record.breaks = tuple(map(int, fields.get("breaks", "").split()))
    return record


def _without_target(record: Record, fields: Mapping[str, str], options: ReadOptions) -> Mapping[str, str]:
    """Read a declared target from its own field, or else from the plain labels. Return the other fields."""
    field = "target" if "target" in fields else "labels"
    if options.target.reads_labels and field in fields:
        record.with_target(options.target, fields[field])
        return {name: text for name, text in fields.items() if name != field}
    if "target" in fields and fields.keys().isdisjoint(LABEL_FIELDS):
        record.refuse("the chain has a target; read it with --target binary, classes or real")
    return fields


def _labels(record: Record, text: str) -> bytes:
    if are_numbers(text):
        return digits(text)
    letters = text.upper().encode()
    if letters.startswith(b"["):  # a printed list
        return letters.translate(None, b"[]'\", ")
    Blanks.of(letters).set_labels(record, letters, len(record.sequence or b"") or None)
    return record.labels or b""


def _flags(text: str) -> bytes:
    return digits(text.lower().replace("true", "1").replace("false", "0"))
