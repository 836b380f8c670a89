"""Labels from PDB and mmCIF files, through mkdssp."""

import re
from contextlib import suppress
from typing import NamedTuple

from ssp_encode.errors import ParseError, ProgramError
from ssp_encode.formats import dssp, mmcif
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.registry import Format, read_records
from ssp_encode.formats.source import Source
from ssp_encode.programs.running import Runner

_PDB_RECORD = re.compile(r"(HEADER|TITLE |COMPND|REMARK|CRYST1|SEQRES|MODEL |ATOM  |HETATM|PFRMAT|EXPDTA)")
_ATOM = re.compile(rb"^ATOM  .{24}[ \d-]{4}\.\d{3}", re.MULTILINE)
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


class _Annotation(NamedTuple):
    """mkdssp's two outputs."""

    mmcif_text: str  # it has the full sequence
    classic: mmcif.Classic | None  # it tells bridges from strands, but long chain ids do not fit in it


def annotate(source: Source, options: ReadOptions, runner: Runner) -> list[Record]:
    """Return a record for each protein chain of the first model."""
    try:
        annotation, renamed = _annotated(source, runner)
    except ProgramError as error:
        raise source.error(None, " ".join(str(error).split())) from None
    if annotation is None:
        raise source.error(None, "mkdssp finds no protein chain with a full backbone")
    reader = Format(
        "structure", is_structure, lambda *_: mmcif.read_annotated(source, options, *annotation, renamed)
    )
    return read_records(source, reader, options)


def _annotated(source: Source, runner: Runner) -> tuple[_Annotation | None, dict[str, str]]:
    """Return what mkdssp makes of a file, and a map from the chains in that to the file's own ids."""
    if not mmcif.is_mmcif(source):
        return _run("in.pdb", _tidied(source.data), runner), {}
    try:
        if annotation := _run("in.cif", source.data, runner):
            return annotation, {}
    except ProgramError:
        if b"_pdbx_poly_seq_scheme." in source.data:
            raise
    # Molecular viewers and predictors write atoms alone, in which mkdssp sees no polymer.
    pdb, renamed = _as_pdb(source)
    return _run("in.pdb", _tidied(pdb), runner), renamed


def _run(name: str, data: bytes, runner: Runner) -> _Annotation | None:
    """Return None if mkdssp has assigned nothing."""
    with runner.folder() as folder:
        (folder / name).write_bytes(data)
        runner.run("mkdssp", "--output-format=mmcif", name, "out.cif", folder=folder)
        with suppress(ParseError):
            annotated = Source(folder / "out.cif")
            try:
                runner.run("mkdssp", "--output-format=dssp", name, "out.dssp", folder=folder)
            except ProgramError:
                return _Annotation(annotated.text, None) if mmcif.detect(annotated) else None
            classic = {
                (row.chain, row.number): row.state for row in dssp.residues(Source(folder / "out.dssp"))
            }
            return _Annotation(annotated.text, classic) if classic else None
    return None


def _as_pdb(source: Source) -> tuple[bytes, dict[str, str]]:
    """Rewrite an mmCIF file's first model as PDB, and map the chain letters that this needs to the ids."""
    import gemmi

    try:
        structure = gemmi.make_structure_from_block(mmcif.first_block(source.text))
        del structure[1:]
        structure.merge_chain_parts()
        ids = [chain.name for chain in structure[0]]
        structure.shorten_chain_names()
        renamed = dict(zip([chain.name for chain in structure[0]], ids, strict=True))
        if any(len(letter) > 1 for letter in renamed):
            raise ValueError(f"{len(ids)} chains are too many for one letter each")
        structure.setup_entities()  # so that a TER record ends each polymer
        text = structure.make_pdb_string(gemmi.PdbWriteOptions(minimal=True))
    except (ValueError, RuntimeError, IndexError) as error:
        raise source.error(
            None, f"mkdssp finds no polymer, and the atoms cannot be rewritten as PDB ({error})"
        ) from None
    return text.encode(), renamed


def _tidied(data: bytes) -> bytes:
    """Keep a PDB file's sequences and first model, under the header that mkdssp insists on.

    Selenomethionine becomes methionine, as mkdssp would otherwise drop it from a file without SEQRES.
    """
    model = _SELENIUM.sub(b"", data.partition(b"\nENDMDL")[0])
    lines = _NEEDED.findall(_SELENOMETHIONINE.sub(b"ATOM  ", model).replace(b"MSE", b"MET"))
    return _HEADER + b"".join(line + b"\n" for line in lines) + b"END\n"
