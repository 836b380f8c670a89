"""The result folders of ColabFold and AlphaFold, in which most files are alternatives or raw material."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ssp_encode.dataset.record import Record
from ssp_encode.io.files import Found
from ssp_encode.io.formats.source import stem_of

_COLABFOLD_MODEL = re.compile(r"(?P<job>.+)_(?:un)?relaxed_rank_(?P<rank>\d{1,9})_.*model.*\.(?:pdb|cif)")
_COLABFOLD_RAW_FOLDER = re.compile(r"(?P<job>.+?)_(?:(?:env|all|nofilter|pair\w*|env_\w+)(?:-\w+)?)?")
_ALPHAFOLD_2_MODEL = re.compile(r"(?:ranked_(?P<rank>\d{1,9})|(?:un)?relaxed_model_\d.*)\.(?:pdb|cif)")
_ALPHAFOLD_3_SAMPLE = re.compile(r"seed-\d+_sample-\d+")
_SERVER_MODEL = re.compile(r"(?P<job>fold_.+)_model_(?P<rank>\d)\.cif")
_SERVER_RAW_FILE = re.compile(r"fold_.+_(?:template_hit_\d+_chains_\w+\.cif|paired_msa_chains_\w+\.a3m)")
_UNRANKED = 10**9


class _Model(NamedTuple):
    job: tuple[Path, str]  # its folder, and its name where a folder may hold several
    rank: int


def pass_over_alternatives(found: Found) -> None:
    """Keep each job's best model, relaxed if it has been, and its joined alignment. Named files stay."""
    unnamed = [path for path, named_outright in found.files.items() if not named_outright]
    jobs = defaultdict(list)
    with_samples = {path.parent.parent for path in unnamed if "_sample-" in path.parent.name}
    for path in unnamed:
        if model := _model(path, with_samples):
            jobs[model.job].append((model.rank, path))
    for models in jobs.values():
        for _, path in sorted(models)[1:]:
            found.pass_over(path, "an alternative to the best model of its job")
    alignments = {(path.parent, path.stem) for path in found.files if path.name.endswith(".a3m")}
    for path in filter(found.files.__contains__, unnamed):
        if _SERVER_RAW_FILE.fullmatch(path.name) or (alignments and _is_colabfold_material(path, alignments)):
            found.pass_over(path, "raw material of a structure prediction")


def name_after_jobs(records: Iterable[Record], found: Found) -> None:
    """Call the chains of a ColabFold job's best model like JOB:A. The model's own name stays as an alias."""
    for record in records:
        model = _COLABFOLD_MODEL.match(record.path.name)
        if model and record.id and not found.files.get(record.path):
            record.aliases += (record.id,)
            record.id = model["job"] + record.id.removeprefix(stem_of(record.path.name))


def _model(path: Path, with_samples: set[Path]) -> _Model | None:
    """Tell which job a file is a model of. AlphaFold 3 copies its best sample to the folder above."""
    name = path.name
    if ".pdb" not in name and ".cif" not in name:
        return None
    if model := _COLABFOLD_MODEL.match(name) or _SERVER_MODEL.match(name):
        return _Model((path.parent, model["job"]), int(model["rank"]))
    if model := _ALPHAFOLD_2_MODEL.match(name):
        return _Model((path.parent, ""), int(model["rank"] or _UNRANKED))
    if _ALPHAFOLD_3_SAMPLE.fullmatch(path.parent.name):
        return _Model((path.parent.parent, ""), _UNRANKED)
    if "_model.cif" in name and path.parent in with_samples:
        return _Model((path.parent, ""), 0)
    return None


def _is_colabfold_material(path: Path, alignments: set[tuple[Path, str]]) -> bool:
    """JOB.csv is the job's input, whose sequences the alignment has too."""
    if path.suffix == ".csv" and (path.parent, path.stem) in alignments:
        return True
    return any(
        (folder.parent, raw["job"]) in alignments
        for folder in path.parents[:2]
        if (raw := _COLABFOLD_RAW_FOLDER.fullmatch(folder.name))
    )
