"""Which chains a study may use, with a note for every chain that it leaves out."""

from collections.abc import Collection, Iterable

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, note, some
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import STRUCTURE_KEYS, SecondaryStructure, Target, secondary_structure
from ssp_encode.dataset.tracks import ABSENT
from ssp_encode.errors import DataError, UsageError

_PREDICTIONS_FIELDS = (
    "id", "sequence", "position", "residue", "state", "value", "target", "predicted", "threshold",
    "probabilities", "classes",
)  # fmt: skip
_MERGED_BRIDGES = "some labels come from mmCIF ranges, which do not tell a bridge (B) from a strand (E)"


def in_split(data: Dataset, split: str) -> Array:
    """Tell which chains are in the training, the validation or the test set."""
    return np.asarray(data.chains.split == SPLITS.index(split))


def count_and_name(data: Dataset, chosen: Array, what: str = "") -> str:
    """Count some chains and name the first few, as in "12 chains without labels (a, b, c and 9 more)"."""
    words = [counted(int(chosen.sum()), "chain"), what, f"({some(data.chains.ids[chosen], 3)})"]
    return " ".join(filter(None, words))


def without(data: Dataset, unwanted: Array, why: str) -> Dataset:
    """Leave chains out, and say so."""
    if not unwanted.any():
        return data
    if unwanted.all():
        raise DataError(f"no chain is left to use after leaving out {count_and_name(data, unwanted, why)}")
    note(f"left out {count_and_name(data, unwanted, why)}")
    return data.select(~unwanted)


def check_target(data: Dataset, target: Target) -> None:
    """Refuse labels that have too few states for the target."""
    if not isinstance(target, SecondaryStructure):
        return
    too_coarse = (data.chains.states > 0) & (data.chains.states < target.states)
    if too_coarse.any():
        chains = count_and_name(data, too_coarse)
        raise DataError(f"eight states were asked for, but the labels of {chains} have only three")
    if _hides_bridges(data, target):
        note(f"{_MERGED_BRIDGES}; B reads as E")


def check_truth(data: Dataset, target: Target) -> None:
    """Refuse labels that may be looked at, but that nothing may learn from or be scored against."""
    if target.name in data.facts.predicted:
        raise DataError(
            "the data holds only a program's predictions, which are no labels; add observed labels, "
            "or take them for labels with --predictions-as-labels"
        )
    if _hides_bridges(data, target):
        raise DataError(
            f"{_MERGED_BRIDGES}, as eight states and the rule H/E need; give the plain structures, "
            "or the output of `mkdssp --output-format=dssp`"
        )
    check_target(data, target)


def check_by_residue(data: Dataset, what: str, advice: str) -> None:
    """Refuse a target of whole proteins for what works on windows."""
    if data.target().per_protein:
        raise UsageError(f"{what} needs a label for each residue, and these proteins have one each; {advice}")


def _hides_bridges(data: Dataset, target: Target) -> bool:
    return (
        data.facts.bridges_as_strand
        and isinstance(target, SecondaryStructure)
        and target.tells_bridges_from_strands
    )


def has_any_labels(data: Dataset, *targets: Target) -> Array:
    """Tell which chains have labels of one of these targets. Three states are no labels of eight."""
    states = data.chains.states
    return np.asarray(np.any([data.has_labels(one) & (states >= one.states) for one in targets], axis=0))


def labelled(data: Dataset, target: Target, *further: Target) -> Dataset:
    """Keep the chains that have a residue to score, for any of these targets."""
    check_labels(data, target)
    for one in further:
        if not (has_labels := has_any_labels(data, one)).any():
            raise DataError(f"no chain has labels for {one.key}")
        check_truth(data.select(has_labels), one)
    return without(data, ~has_any_labels(data, target, *further), "without labels")


def further_targets(data: Dataset, main: Target, names: Iterable[str]) -> tuple[Target, ...]:
    """Find the targets that a model is to learn beside its main one."""
    structures = [secondary_structure(states, data.reduction) for states in STRUCTURE_KEYS]
    known = {one.key: one for one in [*data.targets.values(), *structures] if one.key != main.key}
    wanted = [name for name in dict.fromkeys(names) if name != main.key]
    for name in wanted:
        if name not in known:
            raise UsageError(
                f"the data has no target {name}; choose from {some(known, 20)}, "
                "or add it to the store with `import --target`"
            )
        if known[name].per_protein or main.per_protein:
            raise UsageError("only targets with a label for each residue can be learnt together")
        if name in _PREDICTIONS_FIELDS or name.startswith("p_"):
            raise UsageError(
                f"predictions have a field {name} of their own; import the target under another name"
            )
    return tuple(known[name] for name in wanted)


def check_labels(data: Dataset, target: Target, lacking: str = "no chain has labels") -> None:
    """Refuse data that has no labels for the target, and say what it has in their place."""
    check_truth(data, target)
    if data.was_labelled(target).any():
        return
    if not isinstance(target, SecondaryStructure):
        raise DataError(f"{lacking} for the target {target.name}; add label files to the data")
    if data.targets:
        raise DataError(f"{lacking} of secondary structure; pick with --target from {some(data.targets)}")
    has_mask = any(not batch.read("mask").all() for batch in data.batches())
    other = (
        "a file of 0 and 1 is a mask, unless --target binary is given"
        if has_mask
        else "other labels than secondary structure need --target binary, classes or real"
    )
    raise DataError(f"{lacking}; add label, DSSP or structure files to the data; {other}")


def encodable(data: Dataset, tracks: Iterable[str]) -> Dataset:
    """Keep the chains that have a sequence and all these tracks."""
    data = without(data, data.hashes == 0, "without a sequence")
    for name in tracks:
        data = without(data, data.tracks[name].status == ABSENT, f"without the track {name}")
    return data


def is_held_out(data: Dataset) -> Array:
    """Tell which chains are marked for validation or test."""
    return np.asarray(in_split(data, "validation") | in_split(data, "test"))


def for_stages(data: Dataset) -> Dataset:
    """Keep the chains that a stage may learn from: those not held out, unless there are no others."""
    held_out = is_held_out(data)
    return data if held_out.all() else data.select(~held_out)


def for_batches(data: Dataset) -> Dataset:
    """Leave out the test set and then the validation set, unless it was asked for or is all that is left."""
    for split in ("test", "validation"):
        if split not in data.chosen_splits and not in_split(data, split).all():
            data = without(data, in_split(data, split), f"marked as the {split} set")
    return data


def scored_chains(data: Dataset, name: str) -> Dataset:
    """Keep the test set. Without one, keep the validation set of data that marks a training set too.

    Data without such marks stays whole, and so do the splits that the user has asked for.
    """
    if data.chosen_splits:
        return data
    if in_split(data, "test").any():
        return without(data, ~in_split(data, "test"), f"of {name} that are not marked as test")
    if in_split(data, "validation").any() and in_split(data, "train").any():
        return without(data, ~in_split(data, "validation"), f"of {name} that are not marked as validation")
    return data


def predictable(data: Dataset, tracks: Collection[str], *, skip_bad: bool) -> Dataset:
    """As `encodable`, for chains whose results the user expects. Leaving any out needs consent."""
    lacking = {"a sequence": data.hashes == 0} | {
        f"the track {name}": data.tracks[name].status == ABSENT for name in tracks
    }
    for what, lacks in () if skip_bad else lacking.items():
        if lacks.any():
            chains = count_and_name(data, lacks, f"of {len(data):,}")
            way_out = ", or go on without them with --skip-bad" if lacks.mean() <= 0.5 else ""
            raise DataError(f"{what} is missing for {chains}; add it{way_out}")
    return encodable(data, tracks)
