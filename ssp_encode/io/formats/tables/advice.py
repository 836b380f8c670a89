"""Refusing a table that lacks a role, and naming the columns that are not read. Both give the option."""

import re
import shlex
from collections.abc import Iterable, Sequence

from ssp_encode._util.messages import some
from ssp_encode.dataset.declaration import other_kind, tokens
from ssp_encode.dataset.record import FileNotes
from ssp_encode.errors import NotDataError
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import STRUCTURE_ROLES, TARGET_ROLES, Columns, Shape, Test
from ssp_encode.io.formats.tables.table import SAMPLE_ROWS, Cell, as_text

_NOT_WORTH_NAMING = re.compile(r"|unnamed_\d+|index|len|length|p_\w")
_MOST_OPTIONS = 8
_COULD_HOLD: dict[str, Test] = {
    "sequence": cells.are_sequences,
    "id": cells.are_names,
    "sites": lambda firsts: cells.are_features(firsts) or cells.are_position_lists(firsts),
    "position": lambda firsts: any(firsts) and cells.are_whole_numbers(firsts),
}


def check_roles(columns: Columns) -> None:
    """Raise `NotDataError` if the table cannot be read with the roles that its columns have."""
    if columns.shape is Shape.SITES:
        _check_sites(columns)
    elif columns.shape is Shape.RESIDUE:
        _check_residues(columns)
    else:
        _check_chains(columns)
    _check_unit(columns)
    _check_kind(columns)
    if columns.target.of_predictions and "truth" not in columns.by_role and not columns.layout:
        _check_prediction(columns)


def _check_sites(columns: Columns) -> None:
    if columns.has("start") != columns.has("end"):
        raise _lacking(columns, "end" if columns.has("start") else "start")
    if not columns.has("id", "sequence"):
        raise _lacking(columns, "id")
    if columns.target.kind not in ("binary", "classes"):
        cause = "it lists sites or regions; read them with --target binary or --target classes"
        raise NotDataError(columns.table.path, columns.table.line, cause)


def _check_residues(columns: Columns) -> None:
    positions = [cells.whole_number(as_text(cell)) for cell in columns.sample("position")]
    are_all_listed = positions[:3] in ([], [0, 1, 2], [1, 2, 3]) or columns.target.is_unused
    gives_sequences = columns.has("residue") and are_all_listed
    if not columns.has_labels and (columns.target.needs_labels or not gives_sequences):
        raise _lacking(columns, "prediction" if columns.target.of_predictions else "label")
    if not columns.has("position", "residue"):
        raise _lacking(columns, "position")
    unread = [columns.table.sample[column] for column in _unread(columns)]
    if "position" not in columns.by_role and any(map(cells.count_with_gaps, unread)):
        raise _lacking(
            columns, "position", "; to take each chain's rows in their order, give --column position="
        )
    if "id" not in columns.by_role and not (columns.has("sequence") or columns.layout):
        names = [columns.table.sample[column] for column in columns.free(cells.are_names)]
        if len(set(positions)) < len(positions) or not all(map(cells.are_distinct, names)):
            raise _lacking(columns, "id", "; if all rows are of one chain, give --column id=")


def _check_chains(columns: Columns) -> None:
    """Without sequences, a table of chains must have labels, and the ids that another file knows."""
    if columns.has("sequence"):
        if columns.target.of_predictions and not columns.has_labels:
            raise _lacking(columns, "prediction")
    elif not columns.has_labels:
        if _candidates(columns, "sequence") or _candidates(columns, "sites"):
            raise _lacking(columns, "sequence")
        with_id = " --column id=NAME" if _candidates(columns, "id") and not columns.has("id") else ""
        raise columns.refusal(
            "none is known to hold sequences, labels or positions. Name them:\n"
            f"  if a row is a chain,{with_id} --column sequence=NAME or --column label=NAME, or both\n"
            f"  if a row is a residue,{with_id} --column position=NAME --column label=NAME\n"
            f"  if it lists sites,{with_id} --column sites=NAME, or --column start=NAME --column end=NAME"
        )
    elif not columns.has("id"):
        raise _lacking(columns, "sequence", "; if another file has the sequences, give --column id=NAME")


def _check_unit(columns: Columns) -> None:
    """Refuse a column that the user has named, if it has one label for each protein against their word."""
    firsts = columns.sample("label")
    if columns.shape is Shape.CHAIN and not columns.target.per_protein and _are_single(columns, firsts):
        kind = "" if columns.target.reads_labels else " and --target binary, classes or real"
        cause = (
            f"the column {columns.name_of('label')} has one label for each protein; give --per-protein{kind}"
        )
        raise NotDataError(columns.table.path, columns.table.line, cause)


def _are_single(columns: Columns, firsts: Sequence[Cell]) -> bool:
    if not cells.filled(firsts) or columns.fit_sequences(firsts) or cells.are_position_lists(firsts):
        return False
    return not cells.are_long(firsts, columns.lengths if columns.has("sequence") else None)


def _check_kind(columns: Columns) -> None:
    """The kind of a target is never guessed, so other labels than secondary structure are refused."""
    if columns.target.reads_labels or columns.options.label_order or not columns.has("label"):
        return
    symbols = _symbols(columns.sample("label"), columns.shape)
    if kind := other_kind(symbols):
        advice = f"read it with --target {kind}"
        if kind == "classes" and symbols.isdigit():
            advice += ", or if its numbers stand for states, give their order with --label-order"
        cause = f"the column {columns.name_of('label')} holds no secondary structure; {advice}"
        raise NotDataError(columns.table.path, columns.table.line, cause)


def _symbols(firsts: Sequence[Cell], shape: Shape) -> bytes:
    """Join a column's first labels, with a letter for each that is a letter or a digit."""
    labels = cells.filled(firsts)
    if shape is Shape.CHAIN:
        labels = [label for line in labels for label in (tokens(line) if re.search("[ ,;]", line) else line)]
    return "".join(cells.flag(label) or re.sub(r"^-1(00)?$|[.,]0+$", "", label) for label in labels).encode()


def _check_prediction(columns: Columns) -> None:
    role = next((role for role in ("label", *STRUCTURE_ROLES[:2]) if columns.has(role)), None)
    others = [columns.table.names[column] for column in _could_be_labels(columns)]
    if role and others and columns.shape is not Shape.SITES and not columns.is_own_json:
        raise columns.refusal(
            f"{columns.name_of(role)} may be the truth, beside {some(others)}; "
            "name the one to be scored with --column prediction=NAME"
        )


def file_notes(columns: Columns) -> FileNotes:
    """Say which columns were chosen by their cells, and which are not read."""
    names = columns.table.names
    remarks = list(columns.remarks)
    unread = [names[column] for column in _unread(columns)]
    if unread and not (columns.target.is_unused or columns.layout):
        subject = f"the column {unread[0]} is" if len(unread) == 1 else f"the columns {some(unread, 30)} are"
        roles = ["label", "sites"] if columns.has("id") else ["label", "sites", "id"]
        if columns.target.per_protein and columns.has_labels and not columns.has("id"):
            roles = ["id", "label"]
        remarks.append(f"{subject} not read; to read one, give {_options(columns, roles, 'ROLE')}")
        if columns.shape is Shape.CHAIN and not (columns.has_labels or columns.target.per_protein):
            remarks[-1] += ", with --per-protein if it has one label for each protein"
    advice = "" if columns.has(*TARGET_ROLES) else _lacking(columns, "label").message
    if columns.has("label") and not cells.filled(columns.sample("label")):
        advice = f"{columns.table.path}: the column {columns.name_of('label')} is empty"
    return FileNotes(columns.table.path, tuple(remarks), advice, tuple(names), frozenset(columns.named_roles))


def _unread(columns: Columns) -> list[int]:
    has_more_rows = len(columns.table.sample[0]) == SAMPLE_ROWS
    with_values = columns.free(lambda firsts: has_more_rows or any(firsts))
    return [column for column in with_values if not _NOT_WORTH_NAMING.fullmatch(columns.keys[column])]


def _could_be_labels(columns: Columns) -> list[int]:
    unread = _unread(columns)
    if columns.shape is Shape.RESIDUE or columns.target.per_protein:
        return unread
    return [column for column in unread if columns.fit_sequences(columns.table.sample[column])]


def _candidates(columns: Columns, role: str) -> list[int]:
    """List the columns that could have a role, by their first cells."""
    labels = _could_be_labels(columns)
    if role == "id" and columns.target.per_protein:
        return [column for column in labels if cells.are_names(columns.table.sample[column])]
    if role in ("label", "prediction"):
        states = [column for name in STRUCTURE_ROLES for column in columns.by_role.get(name, ())]
        return labels if columns.has(*TARGET_ROLES) or not columns.target.needs_labels else [*labels, *states]
    could_hold = _COULD_HOLD.get(role, _COULD_HOLD["position"])
    found = [column for column in _unread(columns) if could_hold(columns.table.sample[column])]
    if columns.shape is Shape.CHAIN:
        found = [column for column in found if column not in labels]
    if role == "sites" and columns.target.kind == "binary" and not columns.has_labels:
        found += columns.usual("position")  # the table may list the positive residues alone
    return found


def _options(columns: Columns, roles: Iterable[str], otherwise: str) -> str:
    choices = [
        f"{role}={columns.table.names[column]}" for role in roles for column in _candidates(columns, role)
    ]
    options = [f"--column {shlex.quote(choice)}" for choice in choices[:_MOST_OPTIONS]]
    return " or ".join(options) or f"--column {otherwise}=NAME"


def _lacking(columns: Columns, role: str, more: str = "") -> NotDataError:
    roles = [role, "sites"] if role in ("label", "sequence") else [role]
    has_candidates = any(_candidates(columns, one) for one in roles)
    if role == "label" and columns.shape is Shape.CHAIN and not has_candidates:
        return columns.refusal(
            "none has a label for each residue; for one label a protein, give --per-protein, for positions "
            "--column sites=NAME, and for a region --column start=NAME --column end=NAME"
        )
    what = " or ".join(f"the {one}" for one in roles if one == role or _candidates(columns, one))
    return columns.refusal(f"none is known to hold {what}; give {_options(columns, roles, role)}{more}")
