"""Zip archives, which are read as folders are, without being unpacked."""

import io
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from ssp_encode import limits
from ssp_encode.formats.source import ZIP, Source
from ssp_encode.formats.workbooks import is_workbook
from ssp_encode.loading.files import Found, reason_to_ignore
from ssp_encode.loading.result_folders import pass_over_alternatives


def is_archive(source: Source) -> bool:
    """Workbooks and NumPy's .npz files are archives too, but have readers of their own."""
    is_npz = b".npy" in source.start[:200] and source.path.suffix != ".zip"
    return source.start.startswith(ZIP) and not (is_workbook(source.start) or is_npz)


def members(source: Source) -> Found:
    """List an archive's files, each under a path below the archive's own."""
    try:
        if source.is_plain_file:
            archive = zipfile.ZipFile(source.path)
        else:
            with source.open() as stream:
                archive = zipfile.ZipFile(io.BytesIO(stream.read(limits.TEXT_BYTES)))
    except (zipfile.BadZipFile, OSError, NotImplementedError) as error:
        raise source.error(None, f"the archive is damaged or truncated ({error})") from None
    files = sorted((one for one in archive.infolist() if not one.is_dir()), key=lambda one: one.filename)
    if sum(file.file_size for file in files) > limits.ARRAY_BYTES:
        raise source.error(None, f"it unpacks to more than the limit of {limits.ARRAY_BYTES >> 30} GiB")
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
            found.openers[path] = partial(_open, archive, file)
    pass_over_alternatives(found)
    return found


def _open(archive: zipfile.ZipFile, file: zipfile.ZipInfo) -> IO[bytes]:
    stream: Any = archive.open(file)
    stream.name = ""  # so that its content alone tells whether it is packed once more
    return cast(IO[bytes], stream)
