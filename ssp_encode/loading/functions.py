"""Importing the function that a user names on the command line. Nothing else runs users' code."""

import importlib.util
import sys
from pathlib import Path

from ssp_encode._util.atomic import remember_inputs
from ssp_encode.errors import DataError, UsageError
from ssp_encode.loading.tracks import EncoderFunction


def import_function(reference: str) -> EncoderFunction:
    """Run ``file.py`` and return its function, given ``file.py:function``."""
    file, _, name = reference.rpartition(":")
    path = Path(file)
    spec = importlib.util.spec_from_file_location(f"ssp_encode_user_{path.stem}", path) if file else None
    if spec is None or spec.loader is None or not name.isidentifier():
        raise UsageError(f"expected FILE.py:FUNCTION, not {reference!r}")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    sys.path.append(str(path.absolute().parent))  # so that the file can import its neighbours
    remember_inputs([path])
    try:
        # Python's cache of compiled files misses an edit of the same length within the same second.
        exec(compile(path.read_bytes(), spec.origin or file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise DataError(f"{path} cannot be imported: {type(error).__name__}: {error}") from error
    function: EncoderFunction | None = getattr(module, name, None)
    if not callable(function):
        raise DataError(f"{path} has no function {name}")
    return function
