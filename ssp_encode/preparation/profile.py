"""`profile`: tracks from PSI-BLAST."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np

from ssp_encode._util.atomic import filling
from ssp_encode._util.escaping import file_names
from ssp_encode._util.messages import counted, inform, note, progress, some
from ssp_encode._util.threads import thread_map
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.tracks import ABSENT, PRESENT, STAND_IN, Track
from ssp_encode.errors import DataError, UsageError, real_number, whole_number
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.io.programs import Runner
from ssp_encode.preparation.psiblast import ProfileSearch

_AHEAD = 64  # searches differ a hundredfold in length, so a job must be able to run far ahead


def profile(
    data: Data,
    database: PathLike,
    *,
    rounds: int = 3,
    evalue: float = 1e-3,
    jobs: int | None = None,
    cache: PathLike | None = None,
    pssm_folder: PathLike | None = None,
    force: bool = False,
    max_hits: int = 500,
) -> Dataset:
    """Add the tracks ``pssm`` and ``freq``, from the hits of PSI-BLAST's last round.

    A sequence without hits gets its BLOSUM62 rows, and is listed among the tracks' stand-ins in ``info()``.

    Parameters
    ----------
    data
        The chains to search with. Identical sequences are searched once.
    database
        A BLAST database, or a FASTA file from which one is made.
    rounds
        The number of PSI-BLAST's iterations.
    evalue
        The threshold for a hit to enter the profile.
    jobs
        The number of searches to run at once; by default one per core.
    cache
        A folder for finished searches, from which an interrupted run resumes.
    pssm_folder
        Also write psiblast's own files there, as ``<id>.pssm``.
    force
        Replace such files where they exist.
    max_hits
        psiblast's ``-max_target_seqs``. A profile rests on about twice as many sequences at most.

    Returns
    -------
    Dataset
        The chains with their profiles.

    Raises
    ------
    UsageError
        If ``rounds``, ``evalue`` or ``max_hits`` is not positive.
    DataError
        If no chain has a sequence, the database cannot be found, or a file would be replaced.
    ProgramError
        If ``psiblast`` is missing or fails.

    References
    ----------
    Altschul et al. (1997), Gapped BLAST and PSI-BLAST.

    Examples
    --------
    >>> import ssp_encode
    >>> data = ssp_encode.load("data/sequences.fasta")  # doctest: +SKIP
    >>> sorted(ssp_encode.profile(data, "uniref90", cache="searches").tracks)  # doctest: +SKIP
    ['freq', 'pssm']
    """
    rounds = whole_number("the number of rounds", rounds, least=1)
    max_hits = whole_number("the number of hits", max_hits, least=1)
    evalue = real_number("the E-value", evalue)
    if evalue <= 0:
        raise UsageError("psiblast needs a positive E-value")
    data = as_dataset(data)
    chains_of = _chains_by_sequence(data)
    queries = sorted(chains_of, key=len, reverse=True)
    ids = data.ids
    files = [f"{name}.pssm" for name in file_names(ids)]
    pieces: dict[str, list[Column | None]] = {name: [None] * len(data) for name in PROFILE_TRACKS}
    status = np.full(len(data), ABSENT, np.uint8)
    spool = Spool()
    reused = 0
    with (
        Runner() as runner,
        filling(pssm_folder, files, force=force) if pssm_folder else nullcontext() as folder,
    ):
        search = ProfileSearch(runner, Path(database), rounds, evalue, max_hits, cache)
        outcomes = thread_map(
            lambda query: search(query, ids[chains_of[query][0]]), queries, jobs, ahead=_AHEAD
        )
        with progress("Running psiblast", len(queries)) as advance:
            for query, outcome in zip(queries, outcomes, strict=True):
                tracks = {name: spool.keep(values) for name, values in outcome.tracks.items()}
                for chain in chains_of[query]:
                    status[chain] = PRESENT if outcome.text else STAND_IN
                    for name, values in tracks.items():
                        pieces[name][chain] = values
                    if folder and outcome.text:
                        (folder / files[chain]).write_text(outcome.text, encoding="ascii")
                reused += outcome.cached
                advance(1)
    inform(f"ran {len(queries) - reused:,} of {len(queries):,} searches; {reused:,} were finished before")
    if without_hits := list(data.chains.ids[status == STAND_IN]):
        note(
            f"{counted(len(without_hits), 'chain')} had no hits and got BLOSUM62 rows: "
            f"{some(without_hits, 3)}"
        )
    for name in PROFILE_TRACKS:
        data = data.with_track(name, Track(join(pieces[name], data.chains.lengths), status, search.origin))
    return data


def _chains_by_sequence(data: Dataset) -> dict[str, list[int]]:
    """Map each distinct query to the places of its chains."""
    chains_of: dict[str, list[int]] = {}
    for place, chain in enumerate(data.each()):
        if chain.sequence:
            chains_of.setdefault(chain.sequence.replace("*", "X"), []).append(place)
    if not chains_of:
        raise DataError("no chain has a sequence to search with")
    return chains_of
