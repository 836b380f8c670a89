"""Zip and tar archives, which are read as folders are."""

import io
import shutil
import tarfile
import warnings
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from ssp_encode import limits
from ssp_encode._util.messages import note
from ssp_encode.io.files import Found, reason_to_ignore
from ssp_encode.io.formats.source import ZIP, Opener, Source, TemporaryCopy, is_workbook

_TAR_MARK_PLACE = 257
_LONGEST_TAR_ENDING = 1 << 24  # bytes of padding


def is_archive(source: Source) -> bool:
    """Workbooks and NumPy's .npz files are archives too, but have readers of their own."""
    is_npz = b".npy" in source.start[:200] and source.path.suffix != ".zip"
    return is_tar(source) or (source.start.startswith(ZIP) and not (is_workbook(source.start) or is_npz))


def is_tar(source: Source) -> bool:
    return source.start[_TAR_MARK_PLACE:].startswith((b"ustar\0", b"ustar  \0"))


def as_zip(tar: Source) -> Opener:
    """Copy a tar archive's files into a temporary zip archive. A packed tar is read in order alone."""
    return TemporaryCopy(partial(_write_zip, tar)).open


def _write_zip(source: Source, copy: IO[bytes]) -> None:
    try:
        with (
            source.open() as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=tarfile.BLOCKSIZE) as tar,
            zipfile.ZipFile(copy, "w") as archive,
            warnings.catch_warnings(action="ignore"),  # of a repeated name; as in tar, the last counts
        ):
            size = 0
            for member in tar:
                size += member.size
                _check_size(source, size)
                if member.issym() or member.islnk():
                    note(f"{source.path}: the link {member.name} is not followed")
                elif member.isfile() and (content := tar.extractfile(member)):
                    name = member.name.encode(errors="replace").decode()
                    with archive.open(name, "w", force_zip64=member.size > zipfile.ZIP64_LIMIT // 2) as file:
                        shutil.copyfileobj(content, file)
            # tarfile takes a damaged or missing header for the end, which two empty blocks mark.
            ending = stream.read(_LONGEST_TAR_ENDING)
            if not ending or ending.strip(b"\0"):
                raise tarfile.ReadError("its list of files does not end properly")
    except tarfile.TarError as error:
        raise source.error(None, f"the archive is damaged or truncated ({error})") from None


def _check_size(source: Source, size: int) -> None:
    if size > limits.ARRAY_BYTES:
        raise source.error(None, f"it unpacks to more than the limit of {limits.ARRAY_BYTES >> 30} GiB")


def archive_members(source: Source) -> Found:
    """List an archive's files, each under a path below the archive's own."""
    try:
        if is_tar(source):
            archive = zipfile.ZipFile(as_zip(source)())
        elif source.is_plain_file:
            archive = zipfile.ZipFile(source.path)
        else:
            with source.open() as stream:
                archive = zipfile.ZipFile(io.BytesIO(stream.read(limits.TEXT_BYTES)))
    except (zipfile.BadZipFile, OSError, NotImplementedError) as error:
        raise source.error(None, f"the archive is damaged or truncated ({error})") from None
    files = sorted((one for one in archive.infolist() if not one.is_dir()), key=lambda one: one.filename)
    _check_size(source, sum(file.file_size for file in files))
    if any(file.flag_bits & 1 for file in files):
        raise source.error(None, "the archive is encrypted; unpack it first")
    found = Found()
    for file in files:
        parts = PurePosixPath(file.filename.replace("\\", "/").lstrip("/")).parts
        path = Path(source.path, *parts)
        if reason := next(filter(None, map(reason_to_ignore, parts)), None):
            found.ignore(path, reason)
        else:
            found.files[path] = False
            found.openers[path] = partial(_open_member, archive, file)
    return found


def _open_member(archive: zipfile.ZipFile, file: zipfile.ZipInfo) -> IO[bytes]:
    stream: Any = archive.open(file)
    stream.name = ""  # so that its content alone tells whether it is packed once more
    return cast(IO[bytes], stream)
