"""Running PSI-BLAST for one sequence at a time, with a cache of finished searches."""

import math
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.atomic import remember_inputs, staged
from ssp_encode._util.cache import JSON, Cache, digest, file_stamps
from ssp_encode._util.messages import inform
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.alphabet import blosum62, one_hot
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.errors import DataError, ProgramError
from ssp_encode.io.formats.pssm import read_pssm
from ssp_encode.io.formats.source import Source
from ssp_encode.io.programs import Runner

_INDEX_ENDINGS = (".pin", ".pal")


@dataclass(frozen=True)
class SearchOutcome:
    """What a search has found."""

    text: str  # the PSSM file; empty if there is no hit
    tracks: Mapping[str, Array]  # PROFILE_TRACKS; without a hit, stand-ins from BLOSUM62
    cached: bool


class ProfileSearch:
    """Searches of one database, with one set of parameters."""

    def __init__(
        self,
        runner: Runner,
        database: Path,
        rounds: int,
        evalue: float,
        max_hits: int,
        cache: PathLike | None,
    ) -> None:
        self._runner = runner
        self._evalue = evalue
        self._finished = Cache(cache, "psiblast", JSON)
        version = runner.run("psiblast", "-version").split()[1]
        prefix, stamps = _find_database(database, runner, cache)
        parameters = {
            "num_iterations": rounds,
            "inclusion_ethresh": evalue,
            "comp_based_stats": 1,
            "max_target_seqs": max_hits,
        }
        self._arguments = [
            *("-db", f'"{prefix}"'),  # BLAST takes an unquoted blank for a list of databases
            *(word for name, value in parameters.items() for word in (f"-{name}", value)),
            *("-save_pssm_after_last_round", "-outfmt", "6 evalue", "-out", "hits"),
        ]
        self._conditions = digest(version, stamps, parameters)  # with the sequence, all that decides a result
        recorded = {**parameters, "save_pssm_after_last_round": True, "database": database.name}
        self.origin = Origin("psiblast", version, parameters=recorded)

    def __call__(self, sequence: str, chain_id: str) -> SearchOutcome:
        """Search, unless the cache has the result. The id is for messages."""
        key = digest(self._conditions, sequence)
        kept = self._finished.get(key)
        cached = kept is not None
        try:
            text = self._run(sequence) if kept is None else kept
            tracks = self._parsed(text, sequence) if text else _stand_ins(sequence)
        except ProgramError as error:
            raise ProgramError(f"chain {chain_id}: {error.message}") from None
        if not cached:  # only a result that could be parsed is kept
            self._finished.put(key, text)
        return SearchOutcome(text, tracks, cached)

    def _run(self, sequence: str) -> str:
        with self._runner.folder() as folder:
            (folder / "query").write_text(f">query\n{sequence}\n", encoding="ascii")
            try:
                self._runner.run(
                    "psiblast", "-query", "query", "-out_ascii_pssm", "pssm", *self._arguments, folder=folder
                )
            except ProgramError as error:
                if "Karlin" not in str(error):
                    raise
                return ""  # it has no statistics for a query such as XXX, which can have no hit
            # psiblast writes no file without hits, and one of no worth if every hit is by chance.
            evalues = [
                float(line) for line in (folder / "hits").read_text().splitlines() if line[:1].isdigit()
            ]
            found = (folder / "pssm").exists() and min(evalues, default=math.inf) <= self._evalue
            return (folder / "pssm").read_text(encoding="ascii") if found else ""

    def _parsed(self, text: str, sequence: str) -> dict[str, Array]:
        with self._runner.folder() as folder:
            (folder / "pssm").write_text(text, encoding="ascii")
            record = next(read_pssm(Source(folder / "pssm"), ReadOptions()))
        printed = (record.sequence or b"").decode()
        pairs = zip(sequence, printed, strict=False)
        if len(printed) != len(sequence) or any(theirs not in (ours, "X") for ours, theirs in pairs):
            raise ProgramError("psiblast wrote a PSSM for other residues than the query's")
        return {name: values[:] for name, values in (record.tracks or {}).items()}


def _stand_ins(sequence: str) -> dict[str, Array]:
    """Return the profile of a sequence alone. As in psiblast's files, an unknown residue scores −1."""
    letters = one_hot(np.frombuffer(sequence.encode(), np.uint8))
    scores = np.where(letters.any(axis=1, keepdims=True), letters @ blosum62(), -1)
    return {"pssm": scores.astype(np.int8), "freq": (100 * letters).astype(np.uint8)}


def _find_database(path: Path, runner: Runner, cache: PathLike | None) -> tuple[Path, object]:
    """Return a database's prefix, and what tells it from any other. A FASTA file is made into one."""
    name = path.with_suffix("") if path.suffix in _INDEX_ENDINGS else path
    if prefix := _prefix(name, Path()):
        files = _database_files(prefix, set())
        remember_inputs([path, *files])
        return prefix, file_stamps(files)
    if not path.is_file():
        raise DataError(
            f"{path}: neither a protein BLAST database (there is no {path.name}.pin or .pal) nor a FASTA file"
        )
    remember_inputs([path])
    stamps = file_stamps([path])
    home = Path(cache or runner.scratch).absolute() / "databases" / digest(stamps)
    if not home.is_dir():
        _make_database(Source(path), home, runner)
    return home / "db", stamps


def _prefix(name: Path, first_folder: Path) -> Path | None:
    """Look a database up as BLAST does: in one folder, and then in those of BLASTDB."""
    for folder in [str(first_folder), *filter(None, os.environ.get("BLASTDB", "").split(os.pathsep))]:
        prefix = (Path(folder) / name).absolute()
        if any(Path(f"{prefix}{ending}").is_file() for ending in _INDEX_ENDINGS):
            return prefix
    return None


def _database_files(prefix: Path, seen: set[Path]) -> list[Path]:
    """List a database's files. An alias names other databases, and perhaps lists that narrow them down."""
    seen.add(prefix.resolve())
    alias = Path(f"{prefix}.pal")
    files = [Path(f"{prefix}{ending}") for ending in (*_INDEX_ENDINGS, ".psq")]
    lines = alias.read_text(errors="replace").splitlines() if alias.is_file() else []
    for key, *names in filter(None, (re.findall(r'"[^"]*"|\S+', line) for line in lines)):
        for name in (Path(name.strip('"')) for name in names if key.endswith("LIST")):
            volume = _prefix(name, prefix.parent) if key == "DBLIST" else None
            if volume is None:
                files.append(prefix.parent / name)
            elif volume.resolve() not in seen:
                files += _database_files(volume, seen)
    return files


def _make_database(source: Source, home: Path, runner: Runner) -> None:
    if not source.head.lstrip().startswith((b">", b";")):
        raise source.error(1, "neither FASTA nor the name of a BLAST database")
    inform(f"making a BLAST database from {source.path}")
    home.parent.mkdir(parents=True, exist_ok=True)
    with staged(home, wait=True) as partial:
        partial.mkdir()
        with (
            source.open_text() as text,
            (partial / "fasta").open("w", encoding="ascii", errors="replace") as plain,
        ):
            shutil.copyfileobj(text, plain)
        arguments = ("-in", "fasta", "-out", "db", "-dbtype", "prot", "-blastdb_version", 4)
        runner.run("makeblastdb", *arguments, folder=partial)
        (partial / "fasta").unlink()
