"""Profiles from PSI-BLAST."""

import math
import os
import shutil
import uuid
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssp_encode._util.atomic import filling
from ssp_encode._util.cache import Cache, digest, file_stamps
from ssp_encode._util.escaping import file_names
from ssp_encode._util.messages import inform, note, progress
from ssp_encode._util.threads import thread_map
from ssp_encode._util.types import Array, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.alphabet import blosum62, one_hot
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import ABSENT, PRESENT, STAND_IN, Dataset, Track
from ssp_encode.errors import DataError, ProgramError, UsageError
from ssp_encode.formats import pssm
from ssp_encode.formats.record import ReadOptions
from ssp_encode.formats.source import Source
from ssp_encode.programs.running import Runner

TRACKS = ("pssm", "freq")
_INDEX_ENDINGS = (".pin", ".pal")
_AHEAD = 64  # searches differ a hundredfold in length, so a job must be able to run far ahead


@dataclass(frozen=True)
class _Searches:
    runner: Runner
    arguments: tuple[object, ...]
    evalue: float
    finished: Cache
    conditions: str  # all that a result depends on but the sequence

    def text(self, sequence: str, name: str) -> tuple[str, bool]:
        """Return the PSSM file, empty if there is no hit, and whether it came from the cache."""
        key = digest(self.conditions, sequence)
        if isinstance(text := self.finished.get(key), str):
            return text, True
        with self.runner.folder() as folder:
            (folder / "query").write_text(f">query\n{sequence}\n", encoding="ascii")
            try:
                self.runner.run(
                    "psiblast", "-query", "query", "-out_ascii_pssm", "pssm", *self.arguments, folder=folder
                )
            except ProgramError as error:
                raise ProgramError(f"chain {name}: {error}") from None
            # psiblast writes no file without hits, and one of no worth if every hit is by chance.
            hits = [float(line) for line in (folder / "hits").read_text().splitlines() if line[:1].isdigit()]
            found = (folder / "pssm").exists() and min(hits, default=math.inf) <= self.evalue
            text = (folder / "pssm").read_text(encoding="ascii") if found else ""
        self.tracks(text, sequence, name)  # only a sound result is kept
        self.finished.put(key, text)
        return text, False

    def tracks(self, text: str, sequence: str, name: str) -> list[Array]:
        """Return the log-odds and the percentages."""
        if not text:
            letters = one_hot(np.frombuffer(sequence.encode(), np.uint8))
            scores = np.where(letters.any(axis=1, keepdims=True), letters @ blosum62(), -1)
            return [scores.astype(np.int8), (100 * letters).astype(np.uint8)]
        with self.runner.folder() as folder:
            (folder / "pssm").write_text(text, encoding="ascii")
            record = next(pssm.read(Source(folder / "pssm"), ReadOptions()))
        theirs = (record.sequence or b"").decode()
        if len(theirs) != len(sequence) or any(
            b not in (a, "X") for a, b in zip(sequence, theirs, strict=True)
        ):
            raise ProgramError(f"chain {name}: psiblast wrote a PSSM for other residues than the query's")
        return [(record.tracks or {})[track][:] for track in TRACKS]


def profile(
    data: Dataset,
    database: PathLike,
    *,
    rounds: int = 3,
    evalue: float = 1e-3,
    jobs: int | None = None,
    cache: PathLike | None = None,
    pssm_folder: PathLike | None = None,
    force: bool = False,
) -> Dataset:
    """Return the data with the tracks ``pssm`` and ``freq``, from the hits of PSI-BLAST's last round.

    A sequence without hits gets its BLOSUM62 rows, and is listed among the tracks' stand-ins in ``info()``.

    Parameters
    ----------
    database
        A BLAST database, or a FASTA file from which one is made.
    evalue
        The threshold for a hit to enter the profile.
    cache
        A folder for finished searches, from which an interrupted run resumes.
    pssm_folder, force
        Also write psiblast's own files there, as ``<id>.pssm``; ``force`` replaces existing ones.
    """
    if rounds < 1 or not evalue > 0:
        raise UsageError("psiblast needs at least one round and a positive E-value")
    owners: dict[str, list[int]] = {}
    for at, chain in enumerate(data.each()):
        if chain.sequence:
            owners.setdefault(chain.sequence.replace("*", "X"), []).append(at)
    if not owners:
        raise DataError("no chain has a sequence to search with")
    parameters = {"num_iterations": rounds, "inclusion_ethresh": evalue, "comp_based_stats": 1}
    ids, files = data.ids, [f"{name}.pssm" for name in file_names(data.ids)]
    pieces: list[list[Column | None]] = [[None] * len(data) for _ in TRACKS]
    status, spool, reused = np.full(len(data), ABSENT, np.uint8), Spool(), 0
    with (
        Runner() as runner,
        filling(pssm_folder, files, force=force) if pssm_folder else nullcontext() as folder,
    ):
        version = runner.run("psiblast", "-version").split()[1]
        prefix, stamps = _database(Path(database), runner, cache)
        arguments = (
            *("-db", f'"{prefix}"'),  # BLAST takes an unquoted blank for a list of databases
            *(item for name, value in parameters.items() for item in (f"-{name}", value)),
            *("-save_pssm_after_last_round", "-outfmt", "6 evalue", "-out", "hits"),
        )
        searches = _Searches(
            runner, arguments, evalue, Cache(cache, "psiblast"), digest(version, stamps, parameters)
        )
        order = sorted(owners, key=len, reverse=True)
        texts = thread_map(
            lambda sequence: searches.text(sequence, ids[owners[sequence][0]]), order, jobs, ahead=_AHEAD
        )
        with progress("Running psiblast", len(order)) as advance:
            for sequence, (text, cached) in zip(order, texts, strict=True):
                tracks = [
                    spool.keep(values) for values in searches.tracks(text, sequence, ids[owners[sequence][0]])
                ]
                for at in owners[sequence]:
                    pieces[0][at], pieces[1][at] = tracks
                    status[at] = PRESENT if text else STAND_IN
                    if folder and text:
                        (folder / files[at]).write_text(text, encoding="ascii")
                reused += cached
                advance(1)
    inform(f"ran {len(order) - reused:,} of {len(order):,} searches; {reused:,} were finished before")
    if (alone := status == STAND_IN).any():
        note(
            f"{counted(int(alone.sum()), 'chain')} had no hits and got BLOSUM62 rows: "
            f"{some(data.chains.ids[alone], 3)}"
        )
    recorded = {**parameters, "save_pssm_after_last_round": True, "database": Path(database).name}
    origin = {"program": "psiblast", "version": version, "parameters": recorded}
    for name, own in zip(TRACKS, pieces, strict=True):
        data = data.with_track(name, Track(join(own, data.chains.lengths), status, origin))
    return data


def _database(path: Path, runner: Runner, cache: PathLike | None) -> tuple[Path, object]:
    """Return a database's prefix, and what tells it from any other."""
    for folder in ["", *filter(None, os.environ.get("BLASTDB", "").split(os.pathsep))]:
        prefix = (Path(folder) / (path.with_suffix("") if path.suffix in _INDEX_ENDINGS else path)).absolute()
        if any(Path(f"{prefix}{ending}").is_file() for ending in _INDEX_ENDINGS):
            parts = [part for part in prefix.parent.iterdir() if part.name.startswith(f"{prefix.name}.")]
            return prefix, file_stamps(part for part in parts if part.suffix in (*_INDEX_ENDINGS, ".psq"))
    if not path.is_file():
        raise DataError(
            f"{path}: neither a protein BLAST database (there is no {path.name}.pin or .pal) nor a FASTA file"
        )
    stamps = file_stamps([path])
    home = Path(cache or runner.scratch).absolute() / "databases" / digest(stamps)
    if not home.is_dir():
        _make_database(Source(path), home, runner)
    return home / "db", stamps


def _make_database(source: Source, home: Path, runner: Runner) -> None:
    if not source.head.lstrip().startswith((b">", b";")):
        raise source.error(1, "neither FASTA nor the name of a BLAST database")
    inform(f"making a BLAST database from {source.path}")
    partial = home.with_name(f".{uuid.uuid4().hex}")
    partial.mkdir(parents=True)
    try:
        with (
            source.open_text() as text,
            (partial / "fasta").open("w", encoding="ascii", errors="replace") as plain,
        ):
            shutil.copyfileobj(text, plain)
        runner.run(
            "makeblastdb",
            "-in",
            "fasta",
            "-out",
            "db",
            "-dbtype",
            "prot",
            "-blastdb_version",
            4,
            folder=partial,
        )
        (partial / "fasta").unlink()
        partial.rename(home)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
