"""What commands print beside a study's result: JSON, `info`'s tables, and a line on what was written."""

import json
from collections.abc import Iterator
from pathlib import Path

from ssp_encode._util.messages import counted, notes_so_far, some
from ssp_encode._util.types import Json
from ssp_encode.choices import MODEL_MEANINGS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.overview import Overview, TrackOverview
from ssp_encode.evaluation.wording import SCORE_NAMES, beside_base_rate, score_text
from ssp_encode.predictors.description import ModelRecord
from ssp_encode.report.blocks import Block, percent
from ssp_encode.report.output import say, show_block


def print_json(record: Json) -> None:
    print(json.dumps(record | {"notes": notes_so_far()}, indent=2, allow_nan=False))


def show_overview(overview: Overview, *, as_json: bool) -> None:
    """Print what a data set holds, and what was left out of it."""
    if as_json:
        print_json(overview.to_dict())
        return
    for block in _overview_blocks(overview):
        show_block(block)


def show_saved(data: Dataset, path: Path) -> None:
    tracks = f", with the tracks {some(data.tracks, 8)}" if data.tracks else ""
    say(f"Wrote {counted(len(data), 'chain')} ({counted(data.residues, 'residue')}) to {path}{tracks}.")


def show_model(record: ModelRecord, path: Path) -> None:
    training = record.training
    history = training.history
    how = (
        f"for {counted(history.epochs, 'epoch')}"
        if history.penalty is None
        else f"with a penalty of {history.penalty:.3g},"
    )
    sentences = [
        f"Trained {record.title}, {how} on {training.scope}.",
        f"That is {MODEL_MEANINGS[record.model]}.",
    ]
    for learnt in record.targets:
        target = learnt.target
        of_target = f" for {target.name}" if len(record.targets) > 1 and not target.states else ""
        if score := learnt.validation:
            chains = counted(score.chains, f"validation {target.chain_word}")
            sentences.append(
                f"{SCORE_NAMES[target.measure]}{of_target} is {score_text(target.measure, score.accuracy)} "
                f"on the {chains}{beside_base_rate(score.base_rate)}."
            )
        if learnt.threshold is not None:
            sentences.append(
                f"A {target.unit} is positive{of_target} from a probability of {learnt.threshold:g}."
            )
    say(" ".join([*sentences, f"Wrote {path}."]))


def _overview_blocks(overview: Overview) -> Iterator[Block]:
    size = f"{counted(overview.chains, overview.target.chain_word)}, {counted(overview.residues, 'residue')}"
    yield Block(size, [], list(_facts(overview)), labels=2)
    if overview.tracks:
        rows = [
            [name, _origin(track), f"{track.width:,}", f"{track.chains:,}"]
            for name, track in overview.tracks.items()
        ]
        yield Block("Tracks", ["name", "origin", "width", "chains"], rows, labels=2)
    if overview.resembling is not None:
        rows = [[chain.id, chain.resembles, percent(chain.identity)] for chain in overview.resembling]
        title = f"{counted(len(rows), 'chain')} with a homologue in the other set"
        yield Block(title, ["chain", "resembles", "identity"] if rows else [], rows, labels=2)
    if overview.commands:
        yield Block("Made by", [], [[command] for command in overview.commands])
    if overview.skipped:
        yield Block("Skipped", [], [[chain.id, chain.reason] for chain in overview.skipped], labels=2)
    if overview.ignored:
        yield Block(
            "Files passed over", [], [[file.file, file.reason] for file in overview.ignored], labels=2
        )


def _facts(overview: Overview) -> Iterator[tuple[str, str]]:
    scored = overview.scored_residues
    target = overview.target
    labelled = counted(overview.labelled_chains, target.chain_word)
    yield "labelled", labelled if target.per_protein else f"{labelled}, {counted(scored, 'scored residue')}"
    if target.title:
        yield "target", target.title
    if spread := overview.spread:
        yield (
            "values",
            f"{spread.lowest:.4g} to {spread.highest:.4g}, mean {spread.mean:.4g}, SD {spread.deviation:.4g}",
        )
    else:
        shares = (f"{state} {percent(count / scored)}%" for state, count in overview.class_counts.items())
        yield target.classes_word, "  ".join(shares) if scored else "none"
    if others := [
        f"{name} ({other.full_kind})" for name, other in overview.targets.items() if name != target.name
    ]:
        yield "other targets", ", ".join(others)
    if overview.eight_state_chains and target.reduction:
        yield (
            "eight states",
            f"{counted(overview.eight_state_chains, 'chain')}, reduced by {target.reduction}",
        )
    for split, count in overview.splits.items():
        if count and target.per_protein:
            yield f"marked {split}", counted(count, "protein")
        elif count:
            residues = counted(overview.split_residues[split], "residue")
            yield (
                f"marked {split}",
                f"{counted(count, 'chain')}, {residues}, {overview.split_scored_residues[split]:,} scored",
            )
    yield "homology groups", f"{overview.groups:,}" if overview.groups else "none"


def _origin(track: TrackOverview) -> str:
    stand_ins = f"; stand-ins for {counted(len(track.stand_ins), 'chain')}" if track.stand_ins else ""
    return f"{track.origin}{stand_ins}"
