"""Files that are easily taken for data, refused by name."""

import re
from collections.abc import Iterator

from ssp_encode.errors import NotDataError
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_DECIMALS = r"\s*(?:-?\d*\.\d+\s+){%d}-?\d*\.\d+\s*$"
_KNOWN = {
    re.compile(
        _DECIMALS % 19
    ): "this is JPred's .pssm (20 logistic values a row, with no header and no residue "
    "column), not a PSI-BLAST PSSM; JPred keeps that as .profile",
    re.compile(
        _DECIMALS % 23
    ): "this is JPred's .hmm (24 values a row), not a PSI-BLAST PSSM; JPred keeps that as .profile",
    re.compile(
        "PssmWithParameters"
    ): "this is an ASN.1 checkpoint from -out_pssm; run psiblast with -out_ascii_pssm",
    re.compile(
        r"Query profile of sequence|\s*Pos\s+Cns\s"
    ): "this is an MMseqs2 profile, which holds a consensus in place of the query",
    re.compile("%%"): "this is a Matrix Market file, not a PSIPRED .mtx",
    re.compile(r"Query\s+\S"): "this is an HH-suite hit list (.hhr), not a profile (.hhm)",
    re.compile("HMMER[23]"): "this is a HMMER model, not an HH-suite profile; give its alignment instead",
    re.compile("CLUSTAL"): "this is a Clustal alignment; save it as aligned FASTA or Stockholm",
}


def _cause(source: Source) -> str | None:
    return next(
        (cause for pattern, cause in _KNOWN.items() if pattern.match(source.opening[0], 0, 2000)), None
    )


def detect(source: Source) -> bool:
    return _cause(source) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    raise NotDataError(source.path, 1, str(_cause(source)))
