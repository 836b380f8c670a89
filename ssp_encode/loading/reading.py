"""Reading every file that was found into records."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ssp_encode._util.inputs import remember_inputs
from ssp_encode._util.magic import HDF5
from ssp_encode._util.messages import note, progress
from ssp_encode._util.threads import thread_map
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.columns import Spool
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Ignored, Skipped
from ssp_encode.errors import DataError, NotDataError, ParseError, UsageError
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.registry import PROFILE_ENDINGS, Format, read_records, recognise, unrecognised
from ssp_encode.formats.source import Source, stem_of
from ssp_encode.formats.stored_records import records_of
from ssp_encode.formats.structures import is_structure
from ssp_encode.loading.files import Found, matches
from ssp_encode.programs import mkdssp
from ssp_encode.programs.running import Runner, find_program
from ssp_encode.store.reader import open_store


@dataclass
class Contents:
    """What the files hold."""

    records: list[Record] = field(default_factory=list)
    stores: dict[Path, Dataset] = field(default_factory=dict)
    omitted: list[Skipped] = field(default_factory=list)

    def files(self) -> tuple[str, ...]:
        """Return the full path of each file that gave a record."""
        here = os.getcwd()  # noqa: PTH109  (joining texts is several times faster)
        paths = dict.fromkeys(str(record.path) for record in self.records)
        return tuple(os.path.join(here, path) for path in paths)  # noqa: PTH118

    def stored_records(self) -> list[Record]:
        """Return a record for each chain of each store."""
        return [record for path, store in self.stores.items() for record in records_of(store, path)]


def read_files(found: Found, options: ReadOptions, roles: Mapping[str, str]) -> Contents:
    """Read the files. A damaged one gives a damaged record; one that is no data joins ``found.ignored``."""
    for pattern in roles:
        if not any(matches(path, pattern) for path in found.files):
            raise UsageError(f"the role's pattern {pattern!r} matches no file")
    contents = Contents()
    structures: list[Path | Source] = []  # a file is read again when its turn comes, which a pipe cannot be
    spool = Spool()

    def spool_tracks(record: Record) -> None:
        record.tracks = {name: spool.keep(values) for name, values in (record.tracks or {}).items()}

    with progress("Reading files", len(found.files)) as advance:
        for path, named_outright in found.files.items():
            role = _role_of(path, roles)
            file_options = replace(options, role=role) if role else options
            file_format = None
            try:
                source = Source(path, may_be_piped=named_outright)
                if source.start.startswith(HDF5):
                    source.check_not_piped("a store")
                    contents.stores[path] = open_store(path)
                elif file_format := recognise(source, file_options):
                    contents.records += read_records(source, file_format, file_options, spool_tracks)
                elif is_structure(source):
                    structures.append(source if source.is_piped else path)
                else:
                    raise unrecognised(source)
            except NotDataError as error:
                if named_outright:
                    raise
                found.ignore(path, error.cause)
            except ParseError as error:
                contents.records.append(_damaged(path, error, file_format))
            advance(1)
    contents.records += _annotated(structures, options)
    _omit_useless(contents)
    _drop_stray_stores(contents, found)
    remember_inputs([*contents.files(), *(store for store in contents.stores if found.files[store])])
    _report_ignored(found.ignored, nothing_left=not (contents.records or contents.stores))
    return contents


def _role_of(path: Path, roles: Mapping[str, str]) -> str | None:
    """Where several patterns name a file, the first decides."""
    return next((role for pattern, role in roles.items() if matches(path, pattern)), None)


def _report_ignored(ignored: Sequence[Ignored], *, nothing_left: bool) -> None:
    if nothing_left and not ignored:
        raise DataError("no data was found: there are no files")
    if nothing_left:
        listed = "".join(f"\n  {entry.file}: {entry.reason}" for entry in ignored[:10])
        raise DataError(f"no data was found; passed over:{listed}")
    if ignored:
        note(
            f"passed over {counted(len(ignored), 'file')}, "
            f"such as {ignored[0].file} ({ignored[0].reason}); `info` lists them"
        )


def _damaged(path: Path, error: ParseError, file_format: Format | None = None) -> Record:
    """Where the content tells nothing, the name may still tell that the file is a profile."""
    by_name = "pssm" if PROFILE_ENDINGS.intersection(path.suffixes[-2:]) else ""
    name = file_format.name if file_format else by_name
    return Record(path, stem=stem_of(path.name), format=name, fault=str(error))


def _annotated(paths: list[Path | Source], options: ReadOptions) -> list[Record]:
    if not paths:
        return []
    find_program("mkdssp")
    records = []
    with Runner() as runner, progress("Running mkdssp", len(paths)) as advance:

        def annotate(file: Path | Source) -> list[Record]:
            source = file if isinstance(file, Source) else Source(file)
            try:
                return mkdssp.annotate(source, options, runner)
            except ParseError as error:
                return [_damaged(source.path, error)]

        for chains in thread_map(annotate, paths, None, ahead=8):
            records += chains
            advance(1)
    return records


def _omit_useless(contents: Contents) -> None:
    contents.omitted = [
        Skipped(one.name, f"{one.place}: {one.omitted}") for one in contents.records if one.omitted
    ]
    if contents.omitted:
        contents.records = [record for record in contents.records if not record.omitted]
        names = some((chain.id for chain in contents.omitted), 3)
        note(
            f"left out {counted(len(contents.omitted), 'chain')} ({names}), "
            f"such as {contents.omitted[0].reason}"
        )


def _drop_stray_stores(contents: Contents, found: Found) -> None:
    """A store that lies among raw files was most likely made from them."""
    if contents.records or any(found.files[path] for path in contents.stores):
        for path in [path for path in contents.stores if not found.files[path]]:
            del contents.stores[path]
            found.ignore(path, "a store among other data; name it to use it")
