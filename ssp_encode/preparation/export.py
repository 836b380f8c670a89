"""`export`: a data set in a format that other programs read."""

from ssp_encode._util.atomic import replacing
from ssp_encode._util.types import PathLike
from ssp_encode.choices import EXPORT_FORMATS
from ssp_encode.errors import check_choice
from ssp_encode.formats.export import export_file
from ssp_encode.loading.given import Data, as_dataset


def export(
    data: Data, path: PathLike, format: str = "jsonl", *, states: int = 3, force: bool = False
) -> None:
    """Write the data out. It reads back as the same data, or a note says what the format cannot hold.

    Parameters
    ----------
    data
        The chains.
    path
        The file to write. It appears whole or not at all.
    format
        ``"jsonl"``, ``"fasta"``, ``"three-line"``, ``"csv"`` or ``"npz"``. Only the last holds every track.
    states
        3 or 8.
    force
        Replace the file if it exists.

    Raises
    ------
    UsageError
        If the format is none of those.
    DataError
        If the file exists and ``force`` is not set, or cannot be written.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.export({"a": "MQIFVK"}, "a.fasta", "fasta")
    >>> ssp_encode.load("a.fasta").ids
    ['a']
    """
    check_choice("format", format, EXPORT_FORMATS)
    with replacing(path, force=force) as partial:
        data = as_dataset(data)
        export_file(data, format, data.target(states), partial)
