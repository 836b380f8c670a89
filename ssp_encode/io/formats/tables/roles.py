"""Deciding which column of a table holds what, and what a row stands for.

The user's word comes first, then the usual names, and then what the first cells show. Labels are never
told by their cells alone.
"""

from collections.abc import Sequence
from functools import partial

from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import STRUCTURE_ROLES, USUAL_NAMES, Columns, Shape
from ssp_encode.io.formats.tables.table import Cell, Table, as_text, key_of

# What `export` and `predict` write beside the usual columns. Each is a role of its own.
_OWN_NAMES = ("breaks", "reduction")
_OWN_KEYS = ("eight_states", "threshold", "classes", "probabilities", *PROFILE_TRACKS)  # in JSON only
_LONGEST_CHAIN_NAME = 4


def assign_roles(table: Table, options: ReadOptions) -> Columns:
    """Give each role to the column that has it. Some roles may be left without one."""
    columns = Columns(table, options)
    _take_named(columns)
    _take_layout(columns)
    _take_further_target(columns)
    _take_target(columns)
    _take_sequence(columns)
    _take_unnamed_sites(columns)
    columns.shape = _shape(columns)
    if columns.shape is Shape.CHAIN:
        _take_for_chains(columns)
    elif columns.shape is Shape.RESIDUE:
        _take_for_residues(columns)
    else:
        _take_for_sites(columns)
    _take_sets(columns)
    _take_id(columns)
    return columns


def _take_named(columns: Columns) -> None:
    """An empty name keeps a role from every column."""
    for role, names in columns.options.columns.items():
        found = [column for name in names if name for column in columns.called(name)]
        columns.take(role, list(dict.fromkeys(found)))
        if "" in names:
            columns.by_role.setdefault(role, [])
    columns.named_roles = set(columns.by_role)


def _take_layout(columns: Columns) -> None:
    if layout := columns.layout:
        columns.take("position", columns.with_key(layout.position)[:1])
        columns.take("residue", columns.with_key(layout.residue))
        if not (columns.target.reads_labels or columns.has("prediction")):
            for states, name in layout.states.items():
                columns.take(f"dssp{states}", columns.with_key(name))


def _take_further_target(columns: Columns) -> None:
    """A model with several targets writes a column for each further one, which is scored by its name."""
    if columns.is_own_json:
        columns.by_role["resolved"] = []  # its disorder is no mask
    if not columns.target.of_predictions or columns.has("prediction"):
        return
    name = key_of(columns.target.name)
    found, threshold = columns.with_key(name), columns.with_key(f"{name}_threshold")
    if found and threshold:
        columns.by_role |= {"score": found, "threshold": threshold, "label": [], "prediction": []}
    elif found and (columns.is_own_json or columns.layout):
        columns.by_role |= {"label": found, "threshold": [], "score": [], "prediction": []}


def _take_target(columns: Columns) -> None:
    """``--target NAME=KIND`` takes the column NAME, unless that is one that every table may have."""
    target = columns.target
    name = key_of(target.name)
    is_taken = name in (target.kind, "id", "sequence", "position", "residue", "sites")
    if target.reads_labels and not is_taken and not columns.has("label", "sites"):
        found = columns.with_key(name)
        are_sites = any(cells.are_features(columns.table.sample[column]) for column in found)
        columns.take("sites" if are_sites else "label", found)


def _take_sequence(columns: Columns) -> None:
    """A column called seq may hold one residue, and one called protein may hold the sequence."""
    found = columns.usual("sequence")
    firsts = columns.table.sample[found[0]] if found else ()
    if cells.are_residues(firsts) and (columns.usual("position") or max(map(len, firsts)) == 1):
        columns.by_role.pop("sequence", None)
        columns.take("residue", found)
    elif found:
        columns.take("sequence", found)
    elif "sequence" not in columns.by_role and not columns.has("residue"):
        regions = columns.with_key("region_sequence")
        found = [column for column in columns.free(cells.are_sequences) if column not in regions]
        if len(found) == 1:
            columns.take("sequence", found)
            columns.remarks.append(f"the sequences are read from the column {columns.name_of('sequence')}")


def _take_unnamed_sites(columns: Columns) -> None:
    """Without a header, the one column that lists positions holds the sites."""
    if not (columns.table.has_header or columns.named_roles) and columns.target.kind == "binary":
        found = columns.free(cells.are_position_lists)
        columns.take("sites", found if len(found) == 1 else [])
        if columns.table.id_column in columns.used:
            columns.take("id", columns.free(cells.are_names)[:1])


def _shape(columns: Columns) -> Shape:
    if columns.target.per_protein:
        return Shape.CHAIN
    if columns.has("sites", "start"):
        return Shape.SITES
    if columns.has("position", "residue"):
        return Shape.RESIDUE
    labels = [column for role in ("label", "sites", *STRUCTURE_ROLES) for column in columns.usual(role)]
    labels += columns.predictions()
    if columns.has("sequence"):
        cells_of = columns.table.sample
        has_lines_of_labels = any(
            columns.fit_sequences(cells_of[column]) for column in labels + columns.free()
        )
        if has_lines_of_labels or not columns.target.needs_labels:
            return Shape.CHAIN
    if labels and columns.with_key("position", "pos"):  # a sequence may stand in each of its rows
        return Shape.RESIDUE
    has_features = len(columns.free(cells.are_features)) == 1 and not columns.has("label")
    if columns.usual("sites") or has_features or (columns.usual("start") and columns.usual("end")):
        return Shape.SITES
    has_residue_rows = not columns.has("sequence") and (columns.usual("position") or columns.usual("residue"))
    return Shape.RESIDUE if has_residue_rows else Shape.CHAIN


def _take_for_chains(columns: Columns) -> None:
    is_json = columns.table.format == "jsonl"
    for role in (*_OWN_NAMES, *_OWN_KEYS) if is_json else _OWN_NAMES:
        columns.take_usual(role)
    columns.take_usual("predicted", cells.are_flags)
    if columns.target.is_unused and columns.has("sequence"):
        columns.by_role |= {"label": [], "prediction": []}
        return
    are_lines = partial(_are_lines_of_labels, columns)
    if columns.target.reads_labels or not columns.has("label"):
        for role in STRUCTURE_ROLES:
            columns.take_usual(role)
    has_states = any(cells.filled(columns.sample(role)) for role in STRUCTURE_ROLES)
    if columns.target.reads_labels or not has_states:
        columns.take_usual("label", are_lines)
        columns.take("label", columns.usual("sites", columns.fit_sequences))
    predictions = [column for column in columns.predictions() if are_lines(columns.table.sample[column])]
    if columns.target.per_protein:
        _take_probabilities(columns)
        _take_prediction(columns, predictions)
        return
    _take_prediction(columns, predictions)
    columns.take("mask", columns.with_key(*USUAL_NAMES["mask"]))
    may_be_the_target = columns.target.reads_labels and not columns.has_labels
    if not may_be_the_target and columns.by_role.get("mask") != []:
        columns.take_usual("resolved", are_lines)


def _take_probabilities(columns: Columns) -> None:
    """A protein's predicted class may have a probability for each class beside it."""
    if columns.target.may_be_scores:
        columns.take_usual("score")
        columns.take_usual("threshold")


def _are_lines_of_labels(columns: Columns, firsts: Sequence[Cell]) -> bool:
    """A column called label may hold one class for each protein, or positions. Damaged lines must count."""
    if columns.target.per_protein or columns.fit_sequences(firsts) or not cells.filled(firsts):
        return True
    if cells.are_position_lists(firsts):
        return False
    return cells.are_long(firsts, columns.lengths if columns.has("sequence") else None)


def _take_for_residues(columns: Columns) -> None:
    target = columns.target
    columns.take_usual("residue", cells.are_residues)
    columns.take_usual("position")
    columns.take("position", columns.with_key("residue"))  # its cells are numbers
    columns.take_usual("mask")
    columns.take_usual("threshold")
    if target.is_unused and columns.has("residue"):
        columns.by_role.pop("label", None)
        return
    columns.is_predicted |= columns.is_own_prediction or target.of_predictions

    predictions = columns.predictions()
    is_scored = target.kind == "binary" or (target.kind == "real" and not predictions)
    if target.of_predictions and not (predictions or columns.has(*STRUCTURE_ROLES)):
        predictions = columns.with_key("state", "value")[:1]
    if not (target.reads_labels or columns.has("label", *STRUCTURE_ROLES)):
        columns.take_usual("dssp8")
        columns.take("dssp3", [] if columns.has("dssp8") else columns.usual("dssp3"))
    if not columns.has(*STRUCTURE_ROLES):
        columns.take("label", [column for column in columns.usual("label") if column not in predictions])
        columns.take("label", columns.with_key("sites"))
    is_one_of_many_classes = "p_2" in columns.keys
    if is_scored and not is_one_of_many_classes and (target.of_predictions or not columns.has_labels):
        columns.take_usual("score")
        columns.is_predicted |= columns.has("score") and target.kind == "binary"
    _take_prediction(columns, predictions)


def _take_prediction(columns: Columns, predictions: Sequence[int]) -> None:
    """A table may hold the truth beside a prediction, and the one must not be taken for the other."""
    if columns.has("label", *STRUCTURE_ROLES) and not columns.target.of_predictions:
        columns.by_role.pop("prediction", None)
        return
    columns.take("prediction", predictions)
    if columns.has("prediction", "score"):
        truth = [column for role in ("label", *STRUCTURE_ROLES) for column in columns.by_role.pop(role, [])]
        columns.by_role |= {"truth": truth, "label": columns.by_role.pop("prediction", [])}
        columns.is_predicted |= columns.has("label")


def _take_for_sites(columns: Columns) -> None:
    if not columns.has("start"):
        columns.take_usual("sites")
        columns.take("sites", [] if columns.usual("start") else columns.free(cells.are_features))
    if columns.has("start") or not columns.has("sites"):
        columns.take_usual("start")
        columns.take_usual("end")
        if "label" not in columns.by_role and columns.with_key("label"):
            columns.remarks.append(
                "the column label gives each region's class; if it is the protein's, give --column label="
            )
        columns.take("label", columns.usual("type"))
        if _has_sequences_of_regions(columns):
            columns.by_role["residue"] = columns.by_role.pop("sequence")
    columns.take_usual("residue", lambda firsts: all(map(str.isalpha, cells.filled(firsts))))


def _has_sequences_of_regions(columns: Columns) -> bool:
    starts, ends = (
        [cells.whole_number(as_text(cell)) or 0 for cell in columns.sample(role)] for role in ("start", "end")
    )
    lengths = [end - start + 1 for start, end in zip(starts, ends, strict=False)]
    return columns.has("sequence") and lengths == columns.lengths and max(starts, default=0) > 1


def _take_sets(columns: Columns) -> None:
    """A column of sets counts under any name, since test chains would otherwise be trained on."""
    columns.take_usual("split")
    if "split" not in columns.by_role and (found := columns.free(cells.are_set_names)):
        do_sets_matter = not (columns.target.is_unused or columns.target.of_predictions)
        if len(found) == 1 or do_sets_matter:
            columns.take("split", found)
            columns.remarks.append(f"the sets are read from the column {columns.name_of('split')}")
    if columns.has("split") or "split" not in columns.named_roles:
        columns.take_usual("validation", cells.are_flags)
        columns.take_usual("test", cells.are_flags)
    columns.take_usual("group", cells.are_whole_numbers)


def _take_id(columns: Columns) -> None:
    """A PDB entry and a chain make one id. Beside sequences, a name that repeats is no id."""
    if "id" in columns.by_role:
        return
    sample = columns.table.sample
    entry = columns.usual("id")[:1]
    chain = [] if columns.with_key("id") else columns.usual("chain")[:1]
    is_part_of_id = all(len(cell) <= _LONGEST_CHAIN_NAME for column in chain for cell in sample[column])
    found = (entry + chain if is_part_of_id else chain) or _index(columns)
    may_repeat = columns.shape is not Shape.CHAIN or not columns.has("sequence")
    is_certain = any(columns.keys[column] in ("id", "chain_id") for column in found)
    if may_repeat or is_certain or cells.are_distinct(*(sample[column] for column in found)):
        columns.take("id", found)


def _index(columns: Columns) -> list[int]:
    """Return the column that the table itself offers for the ids, unless it only counts the rows."""
    index = columns.table.id_column
    if index is None or index in columns.used:
        return []
    firsts = columns.table.sample[index]
    was_saved = columns.table.line is not None and cells.are_whole_numbers(firsts)
    counts_residues = columns.shape is Shape.RESIDUE and cells.are_distinct(firsts)
    return [] if was_saved or counts_residues else [index]
