"""Files that are easily taken for data, refused by name."""

import re
from collections.abc import Iterator

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError
from ssp_encode.formats.source import Source

_DECIMALS = r"\s*(?:-?\d*\.\d+\s+){%d}-?\d*\.\d+\s*$"
_USE_PROFILE = "not a PSI-BLAST PSSM; JPred keeps that as .profile"
# How each kind of file starts, and what it is.
_KNOWN = {
    _DECIMALS % 19: f"JPred's .pssm (20 logistic values per row, with no header or residues), {_USE_PROFILE}",
    _DECIMALS % 23: f"JPred's .hmm (24 values per row), {_USE_PROFILE}",
    "PssmWithParameters": "an ASN.1 checkpoint from -out_pssm; run psiblast with -out_ascii_pssm",
    r"Query profile of sequence|\s*Pos\s+Cns\s": "an MMseqs2 profile, which holds a consensus, not the query",
    "%%": "a Matrix Market file, not a PSIPRED .mtx",
    r"Query\s+\S": "an HH-suite hit list (.hhr), not a profile (.hhm)",
    "HMMER[23]": "a HMMER model, not an HH-suite profile; give its alignment instead",
    "#DeepConCNF_SAS": "RaptorX's accessibility (.acc), whose B, M and E are no secondary structure",
    "CLUSTAL": "a Clustal alignment; save it as aligned FASTA or Stockholm",
}


def _cause(source: Source) -> str | None:
    first_line = source.opening[0][:2000]
    return next((f"this is {what}" for start, what in _KNOWN.items() if re.match(start, first_line)), None)


def detect(source: Source) -> bool:
    return _cause(source) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    raise NotDataError(source.path, 1, str(_cause(source)))
