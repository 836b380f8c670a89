"""Labels from PDB and mmCIF files, through mkdssp."""

import re
from contextlib import suppress

from ssp_encode.formats import dssp, mmcif
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.registry import Format, read_records
from ssp_encode.formats.source import Source
from ssp_encode.programs.running import Runner
from ssp_encode.support.errors import ParseError, ProgramError

_PDB_RECORD = re.compile(r"(HEADER|TITLE |COMPND|REMARK|CRYST1|SEQRES|MODEL |ATOM  |HETATM|PFRMAT|EXPDTA)")
_ATOM = re.compile(rb"^ATOM  .{24}[ \d-]{4}\.\d{3}", re.MULTILINE)
_HEADER = b"HEADER    PROTEIN                                 01-JAN-00   XXXX              \n"
_SELENOMETHIONINE = re.compile(rb"^HETATM(?=.{11}MSE)", re.MULTILINE)
# What mkdssp needs. It rejects many a file for a flaw in the other records.
_NEEDED = re.compile(rb"^(?:SEQRES|MODRES|ATOM  |HETATM|TER).*", re.MULTILINE)


def is_structure(source: Source) -> bool:
    """Tell whether a file holds atoms, as PDB or mmCIF."""
    if mmcif.is_mmcif(source):
        return b"_atom_site." in source.data
    return _PDB_RECORD.match(source.opening[0]) is not None and _ATOM.search(source.data) is not None


def annotate(source: Source, options: ReadOptions, runner: Runner) -> list[Record]:
    """Return a record for each protein chain of the first model.

    mkdssp's mmCIF output has the full sequence; its classic output, where the chain ids fit in it, tells
    bridges from strands.
    """
    name, data = ("in.cif", source.data) if mmcif.is_mmcif(source) else ("in.pdb", _tidied(source.data))
    with runner.folder() as folder:
        (folder / name).write_bytes(data)
        try:
            runner.run("mkdssp", "--output-format=mmcif", name, "out.cif", folder=folder)
            text = (folder / "out.cif").read_text(encoding="utf-8", errors="replace")
        except (ProgramError, OSError) as error:
            raise source.error(None, " ".join(str(error).split())) from None
        classic = None
        with suppress(ProgramError, ParseError):
            runner.run("mkdssp", "--output-format=dssp", name, "out.dssp", folder=folder)
            classic = {
                (row.chain, row.number): row.state for row in dssp.residues(Source(folder / "out.dssp"))
            }
    reader = Format(
        "structure", is_structure, lambda *_: mmcif.read_annotated(source, text, options, classic or None)
    )
    return read_records(source, reader, options)


def _tidied(data: bytes) -> bytes:
    """Keep a PDB file's sequences and first model, under the header that mkdssp insists on."""
    lines = _NEEDED.findall(_SELENOMETHIONINE.sub(b"ATOM  ", data.partition(b"\nENDMDL")[0]))
    return _HEADER + b"".join(line + b"\n" for line in lines) + b"END\n"
