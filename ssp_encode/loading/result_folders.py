"""ColabFold's result folders, in which most files are alternatives or raw material."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ssp_encode.dataset.record import Record
from ssp_encode.formats.source import stem_of
from ssp_encode.loading.files import Found

_MODEL = re.compile(r"(?P<job>.+)_(?P<kind>(?:un)?relaxed)_rank_(?P<rank>\d{1,9})_.*model.*\.(?:pdb|cif)")
_RAW_FOLDER = re.compile(r"(?P<job>.+?)_(?:env|all|pair\w*|env_\w+)?")


def pass_over_alternatives(found: Found) -> None:
    """Keep each job's best model, relaxed if it has been, and its joined alignment. Named files stay."""
    jobs = defaultdict(list)
    for path, named_outright in list(found.files.items()):
        if named_outright:
            continue
        if "relaxed_rank_" in path.name and (model := _MODEL.match(path.name)):
            jobs[path.parent, model["job"]].append((int(model["rank"]), model["kind"], path))
    for models in jobs.values():
        for *_, path in sorted(models)[1:]:
            found.pass_over(path, "an alternative to the best model of its job")
    alignments = {(path.parent, path.stem) for path in found.files if path.name.endswith(".a3m")}
    for path in [path for path, named in found.files.items() if alignments and not named]:
        if _is_raw_material(path, alignments):
            found.pass_over(path, "raw material of a ColabFold job")


def name_after_jobs(records: Iterable[Record], found: Found) -> None:
    """Call the chains of a job's best model like JOB:A. The model's own name stays as an alias."""
    for record in records:
        model = _MODEL.match(record.path.name)
        if model and record.id and not found.files.get(record.path):
            record.aliases += (record.id,)
            record.id = model["job"] + record.id.removeprefix(stem_of(record.path.name))


def _is_raw_material(path: Path, alignments: set[tuple[Path, str]]) -> bool:
    return any(
        (folder.parent, raw["job"]) in alignments
        for folder in path.parents[:2]
        if (raw := _RAW_FOLDER.fullmatch(folder.name))
    )
