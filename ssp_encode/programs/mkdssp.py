"""Labels from PDB and mmCIF files, through mkdssp."""

import io
import re
import string
from contextlib import suppress

from ssp_encode.errors import ParseError, ProgramError
from ssp_encode.formats import dssp, mmcif
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.registry import Format, read_records
from ssp_encode.formats.source import Source
from ssp_encode.programs.running import Runner

_PDB_RECORD = re.compile(r"(HEADER|TITLE |COMPND|REMARK|CRYST1|SEQRES|MODEL |ATOM  |HETATM|PFRMAT|EXPDTA)")
_ATOM = re.compile(rb"^ATOM  .{24}[ \d-]{4}\.\d{3}", re.MULTILINE)
_CHAIN_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits
_HEADER = b"HEADER    PROTEIN                                 01-JAN-00   XXXX              \n"
_SELENIUM = re.compile(rb"^(?:MODRES.{6}|(?:ATOM  |HETATM).{6}SE...)MSE.*", re.MULTILINE)
_SELENOMETHIONINE = re.compile(rb"^HETATM(?=.{11}MSE)", re.MULTILINE)
# What mkdssp needs. It rejects many a file for a flaw in the other records.
_NEEDED = re.compile(rb"^(?:SEQRES|MODRES|ATOM  |HETATM|TER).*", re.MULTILINE)


def is_structure(source: Source) -> bool:
    """Tell whether a file holds atoms, as PDB or mmCIF."""
    if mmcif.is_mmcif(source):
        return b"_atom_site." in source.data
    return _PDB_RECORD.match(source.opening[0]) is not None and _ATOM.search(source.data) is not None


def annotate(source: Source, options: ReadOptions, runner: Runner) -> list[Record]:
    """Return a record for each protein chain of the first model."""
    is_cif, renamed = mmcif.is_mmcif(source), dict[str, str]()
    try:
        output = (
            _run("in.cif", source.data, runner) if is_cif else _run("in.pdb", _tidied(source.data), runner)
        )
    except ProgramError as error:
        if not is_cif or b"_pdbx_poly_seq_scheme." in source.data:
            raise source.error(None, " ".join(str(error).split())) from None
        output = None
    if (
        output is None and is_cif
    ):  # molecular viewers and predictors write atoms alone, where mkdssp sees no polymer
        data, renamed = _as_pdb(source)
        try:
            output = _run("in.pdb", _tidied(data), runner)
        except ProgramError as error:
            raise source.error(None, " ".join(str(error).split())) from None
    if output is None:
        raise source.error(None, "mkdssp finds no protein chain with a full backbone")
    reader = Format(
        "structure", is_structure, lambda *_: mmcif.read_annotated(source, options, *output, renamed)
    )
    return read_records(source, reader, options)


def _run(name: str, data: bytes, runner: Runner) -> tuple[str, mmcif.Classic | None] | None:
    """Return mkdssp's two outputs, or None if it has assigned nothing.

    The mmCIF one has the full sequence. The classic one, where the chain ids fit in it, tells bridges from
    strands.
    """
    with runner.folder() as folder:
        (folder / name).write_bytes(data)
        runner.run("mkdssp", "--output-format=mmcif", name, "out.cif", folder=folder)
        with suppress(ParseError):
            annotated = Source(folder / "out.cif")
            with suppress(ProgramError):
                runner.run("mkdssp", "--output-format=dssp", name, "out.dssp", folder=folder)
                rows = {
                    (row.chain, row.number): row.state for row in dssp.residues(Source(folder / "out.dssp"))
                }
                return (annotated.text, rows) if rows else None
            return (annotated.text, None) if mmcif.detect(annotated) else None
    return None


def _as_pdb(source: Source) -> tuple[bytes, dict[str, str]]:
    """Rewrite an mmCIF file's first model as PDB, and map the chain letters that this needs to the ids."""
    from Bio.PDB import PDBIO, MMCIFParser

    text, writer = io.StringIO(), PDBIO()
    try:
        model = next(iter(MMCIFParser(QUIET=True).get_structure("", io.StringIO(source.text))))
        chains = list(model)
        renamed = dict(zip(_CHAIN_LETTERS[: len(chains)], [chain.id for chain in chains], strict=True))
        for letter, chain in zip(renamed, chains, strict=True):
            chain.detach_parent()
            chain.id = letter
        writer.set_structure(model)
        writer.save(text)
    except Exception as error:  # Biopython raises many kinds
        raise source.error(
            None, f"mkdssp finds no polymer, and the atoms cannot be rewritten as PDB ({error})"
        ) from None
    return text.getvalue().encode(), renamed


def _tidied(data: bytes) -> bytes:
    """Keep a PDB file's sequences and first model, under the header that mkdssp insists on.

    Selenomethionine becomes methionine, as mkdssp would otherwise drop it from a file without SEQRES.
    """
    model = _SELENIUM.sub(b"", data.partition(b"\nENDMDL")[0])
    lines = _NEEDED.findall(_SELENOMETHIONINE.sub(b"ATOM  ", model).replace(b"MSE", b"MET"))
    return _HEADER + b"".join(line + b"\n" for line in lines) + b"END\n"
