"""Reading every file that was found into records."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ssp_encode._util.atomic import remember_inputs
from ssp_encode._util.messages import counted, note, progress, some
from ssp_encode._util.threads import thread_map
from ssp_encode.dataset.columns import Spool
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.declaration import unused_labels
from ssp_encode.dataset.history import Ignored, Skipped
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError, NotDataError, ParseError, UsageError
from ssp_encode.io import mkdssp
from ssp_encode.io.archives import archive_members, is_archive
from ssp_encode.io.files import Found, matches
from ssp_encode.io.formats.registry import (
    PROFILE_ENDINGS,
    Format,
    checked_records,
    is_readable,
    other_target,
    read_records,
    recognise,
    table_format,
)
from ssp_encode.io.formats.source import Source, stem_of
from ssp_encode.io.formats.structures import is_structure
from ssp_encode.io.formats.tables.frames import FrameTable
from ssp_encode.io.formats.tables.reader import columns_of, read_table_records
from ssp_encode.io.programs import Runner, find_program
from ssp_encode.io.result_folders import name_after_jobs, pass_over_alternatives
from ssp_encode.io.store import HDF5, open_store, records_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class Contents:
    """What the files hold."""

    records: list[Record] = field(default_factory=list)
    stores: dict[Path, Dataset] = field(default_factory=dict)
    archives: list[Path] = field(default_factory=list)
    omitted: list[Skipped] = field(default_factory=list)

    def files(self) -> tuple[str, ...]:
        """Return the full path of each file that gave a record."""
        here = os.getcwd()  # noqa: PTH109  (joining texts is several times faster)
        paths = dict.fromkeys(map(str, [*self.archives, *(record.path for record in self.records)]))
        return tuple(os.path.join(here, path) for path in paths)  # noqa: PTH118

    def stored_records(self) -> list[Record]:
        """Return a record for each chain of each store."""
        return [record for path, store in self.stores.items() for record in records_of(store, path)]

    def stored_targets(self) -> list[Target]:
        """Return the targets that the stores and the exports define."""
        exported = {
            id(record.definitions): record.definitions for record in self.records if record.definitions
        }
        definitions = [*(store.targets for store in self.stores.values()), *exported.values()]
        return [target for by_name in definitions for target in by_name.values()]


def read_files(found: Found, options: ReadOptions, roles: Mapping[str, str]) -> Contents:
    """Read the files. A damaged one gives a damaged record; one that is no data joins ``found.ignored``."""
    pass_over_alternatives(found)
    reader = _Reader(options, roles)
    reader.read_all(found)
    contents = reader.contents
    # An archive that lies among other data most likely holds the same.
    are_alone = not (contents.records or contents.stores or reader.structures)
    for archive in list(reader.stray_archives):
        if are_alone:
            reader.read_archive(archive, found)
        else:
            found.ignore(archive.path, "an archive among other data; name it to use it")
    if unused := [pattern for pattern in roles if pattern not in reader.used_patterns]:
        raise UsageError(f"the role's pattern {unused[0]!r} matches no file")
    annotated = _annotated(reader.structures, options)
    name_after_jobs(annotated, found)
    contents.records += annotated
    _omit_useless(contents)
    _drop_stray_stores(contents, found)
    remember_inputs([*contents.files(), *(store for store in contents.stores if found.files[store])])
    _report_ignored(found.ignored, nothing_left=not (contents.records or contents.stores))
    return contents


def read_frame(frame: "DataFrame", options: ReadOptions) -> list[Record]:
    """Read a DataFrame as the same table in a file would be read."""
    table = FrameTable(frame)
    return checked_records(table, "table", read_table_records(columns_of(table, options)), options)


class _Reader:
    """Sends each file to its format. Structures wait, so that mkdssp can take them on all cores."""

    def __init__(self, options: ReadOptions, roles: Mapping[str, str]) -> None:
        self.contents = Contents()
        self.structures: list[Path | Source] = []  # a plain file is opened again when its turn comes
        self.stray_archives: list[Source] = []
        self.used_patterns: set[str] = set()
        self._options = options
        self._roles = roles
        self._spool = Spool()

    def read_all(self, found: Found) -> None:
        with progress("Reading files", len(found.files), quiet=bool(found.openers)) as advance:
            for path, named_outright in found.files.items():
                try:
                    self._read(found.source(path), found)
                except NotDataError as error:
                    if named_outright:
                        raise
                    found.ignore(path, error.cause)
                except ParseError as error:
                    self.contents.records.append(_damaged(path, error))
                advance(1)

    def read_archive(self, source: Source, around: Found) -> None:
        found = archive_members(source)
        pass_over_alternatives(found)
        self.read_all(found)
        self.contents.archives.append(source.path)
        around.ignored += found.ignored

    def _read(self, source: Source, found: Found) -> None:
        path = source.path
        options = self._options_for(path)
        if source.start.startswith(HDF5):
            source.check_plain_file("a store")
            self.contents.stores[path] = open_store(path)
        elif is_archive(source):
            if path in found.openers:
                raise NotDataError(path, None, "an archive within an archive is not read")
            if found.files[path]:
                self.read_archive(source, found)
            else:
                self.stray_archives.append(source)
        else:
            self._read_records(source.first_sheet(lambda sheet: is_readable(sheet, options)), options)

    def _read_records(self, source: Source, options: ReadOptions) -> None:
        file_format = recognise(source, options)
        if file_format is None and is_structure(source):
            self.structures.append(source.path if source.is_plain_file else source)
            return
        file_format = file_format or table_format(source, options)
        try:
            records = read_records(source, file_format, options, self._spool_tracks)
        except NotDataError:
            raise
        except ParseError as error:
            records = [_damaged(source.path, error, file_format)]
        # If the first chain is damaged, that may be because the whole file is of another target.
        if records[0].fault and (misfit := other_target(source, options)):
            if options.target.is_unused:  # labels that do not matter may be of any kind
                self._read_records(source, replace(options, target=unused_labels()))
                return
            records = [_damaged(source.path, misfit, file_format)]
        self.contents.records += records

    def _options_for(self, path: Path) -> ReadOptions:
        """Where several patterns give a file a role, the first decides."""
        patterns = [pattern for pattern in self._roles if matches(path, pattern)]
        self.used_patterns.update(patterns)
        return replace(self._options, role=self._roles[patterns[0]]) if patterns else self._options

    def _spool_tracks(self, record: Record) -> None:
        record.tracks = {name: self._spool.keep(values) for name, values in (record.tracks or {}).items()}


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
    return Record(path, stem=stem_of(path.name), format=name, fault=error.message)


def _annotated(paths: list[Path | Source], options: ReadOptions) -> list[Record]:
    if not paths:
        return []
    if not options.target.is_unused:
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
