"""Tables of delimited text, which a workbook's sheets become too."""

import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode._util.escaping import from_cell
from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode.dataset.alphabet import looks_like_protein
from ssp_encode.io.formats.delimited import (
    SEPARATORS,
    TITLE_LINES,
    Header,
    decimal_mark,
    numbers,
    rows_of,
    split,
)
from ssp_encode.io.formats.source import NOT_TEXT, Source, count_lines
from ssp_encode.io.formats.tables.frames import coded_series
from ssp_encode.io.formats.tables.table import SAMPLE_ROWS, Block, Coded, Row, Table, as_text, key_of

if TYPE_CHECKING:
    from pandas import DataFrame

_BLOCK_CHARACTERS = 1 << 21
_WORTH_PANDAS = 1 << 16  # characters; the csv module reads fewer than these before pandas is imported
_MOST_THREADS = 2  # each holds some blocks, and more could not be kept busy
_WIDEST_CELL = 64  # bytes; a longer one is read as an object
_ROWS_BELOW = 8  # that tell a header from a title
_MOST_EXAMINED = 2_000  # numbers, to tell the decimal mark
_NUMBERS = re.compile(r"[-+\d\s.,;\[\]()]*\d[-+\d\s.,;\[\]()]*")


class TextTable(Table):
    """The rows below a header. Without a header, the columns are called 1, 2 and so on."""

    def __init__(self, source: Source, header: Header) -> None:
        super().__init__(source.path, source.stem, header.names, header.line or 1)
        self.has_header = header.is_written
        self._source = source
        self._header = header
        if not (header.is_written and header.names[0]):
            self.id_column = 0

    def rows(self, columns: Sequence[int], *, may_be_short: bool = False) -> Iterator[Row]:
        lines = self._source.lines[self._header.line :]
        return self._rows(lines, self._header.line, columns, may_be_short=may_be_short)

    def first_rows(self) -> Iterator[Row]:
        lines = self._source.first_lines(self._header.line + SAMPLE_ROWS)[self._header.line :]
        lines = lines if any(lines) else self._source.lines[self._header.line :]
        return self._rows(lines, self._header.line, range(len(self.names)), may_be_short=True)

    def _rows(
        self, lines: Iterable[str], above: int, columns: Sequence[int], *, may_be_short: bool = False
    ) -> Iterator[Row]:
        for line, cells in rows_of(self._source, self._header, lines, above, may_be_short=may_be_short):
            yield Row(line, [from_cell(cells[column]) for column in columns])

    def blocks(self, columns: Sequence[int], numeric: Collection[int]) -> Iterator[Block]:
        """Only a few blocks' text is in memory at a time."""
        self._source.check_size()

        def read(piece: tuple[int, bytes]) -> Block:
            above, text = piece
            if len(text) > _WORTH_PANDAS and self._is_regular(text):
                return self._checked(self._block_by_pandas(text, above, columns, numeric))
            return self._checked(self.block_of(list(self._rows(text.decode().split("\n"), above, columns))))

        if self._source.is_small:
            return map(read, self._pieces())
        return thread_map(read, self._pieces(), min(thread_count(None), _MOST_THREADS))

    def _pieces(self) -> Iterator[tuple[int, bytes]]:
        """Yield whole rows of text, each time with the number of lines above them."""
        above = self._header.line
        with self._source.open_text() as stream:
            for _ in range(above):
                stream.readline()
            while start := stream.read(_BLOCK_CHARACTERS):
                text = start + stream.readline()
                if '"' in text and text.count('"') % 2:  # a quoted cell may go on in the next lines
                    text += _rest_of_cell(stream)
                encoded = text.encode() if text.endswith("\n") else f"{text}\n".encode()
                yield above, encoded
                above += count_lines(encoded)

    def _is_regular(self, text: bytes) -> bool:
        """Tell whether each line is one row of the header's width. pandas would not say if it were not."""
        separator = self._header.separator
        if separator == " " or b"\0" in text:
            return False
        characters = np.frombuffer(text, np.uint8)
        is_end = characters == ord("\n")
        is_mark = is_end | (characters == ord(separator))
        if b'"' in text:
            is_mark &= ~np.logical_xor.accumulate(characters == ord('"'))
        marks = np.flatnonzero(is_mark)
        width = len(self.names)
        return len(marks) == width * np.count_nonzero(is_end) and bool(
            is_end[marks[width - 1 :: width]].all()
        )

    def _block_by_pandas(
        self, text: bytes, above: int, columns: Sequence[int], numeric: Collection[int]
    ) -> Block:
        """Text is read as bytes of one width, which spares a Python object for each cell."""
        import pandas as pd

        def parse(types: Mapping[int, object]) -> "DataFrame":
            return pd.read_csv(
                io.BytesIO(text),
                sep=self._header.separator,
                decimal=self._decimal_mark(numeric),
                header=None,
                usecols=set(columns),
                dtype=types,
                keep_default_na=False,
                na_values={column: ["", "NA", "nan"] for column in numeric},
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )

        widths = {column: self._width(column) for column in columns if column not in numeric}
        frame = parse({column: f"S{width}" for column, width in widths.items()})
        arrays = {column: frame[column].to_numpy(f"S{width}") for column, width in widths.items()}
        coded = {
            column: coded_series(frame[column]) for column in numeric if frame[column].dtype.kind in "if"
        }
        for column, array in arrays.items():
            if not array.view(np.uint8)[array.itemsize - 1 :: array.itemsize].any():  # no cell has been cut
                coded[column] = _coded_bytes(array)
        if others := [column for column in columns if column not in coded]:
            frame = parse(dict.fromkeys(columns, object))
            coded |= {column: _cleaned(coded_series(frame[column])) for column in others}
        return Block(np.arange(len(frame)) + above + 1, [coded[column] for column in columns])

    def _width(self, column: int) -> int:
        """Return a multiple of 8 bytes that holds the first cells, with one to spare."""
        longest = max(map(len, self.sample[column]), default=0)
        return min(8 * (longest // 8 + 1), _WIDEST_CELL)

    def _decimal_mark(self, numeric: Collection[int]) -> str:
        """Tell it by the first rows. A later number that has the other mark stays text."""
        if self._header.separator == ",":
            return "."
        firsts = ((self._header.line + 1, map(as_text, self.sample[column])) for column in numeric)
        return decimal_mark(self._source, self._header, firsts)

    def _checked(self, block: Block) -> Block:
        """The encoding was told by the start of the file, and a later letter may prove it wrong."""
        for column in block.columns:
            if column.values.dtype == object and "\ufffd" in "".join(column.values):
                rows = np.array(["\ufffd" in value for value in column.values])[column.codes]
                raise self.error(int(block.lines[rows.argmax()]), NOT_TEXT)
        return block

    def plain_numbers(self, column: Coded, lines: Array) -> Array:
        """Undo decimal commas, thousands and percentages."""
        if column.values.dtype != object:
            return column.values
        text = "\n".join(column.values)
        is_plain = not re.search(r"%|[^\S\n]", text)
        if is_plain and "," not in text and self._header.separator != ";":
            return column.values
        examined = len(lines) if "," in text and "." in text else _MOST_EXAMINED
        cells = zip(lines[:examined].tolist(), column.values[column.codes[:examined], None], strict=True)
        mark = decimal_mark(self._source, self._header, cells)
        if is_plain and {",": ".", ".": ","}[mark] not in text:
            return object_array([value.replace(mark, ".") for value in column.values])
        values = numbers(column.values.tolist(), mark)
        return np.where(np.isnan(values), column.values, values.astype(str))


def _coded_bytes(cells: Array) -> Coded:
    """A short cell is taken as one number. Longer ones, such as ids, mostly repeat the row above."""
    import pandas as pd

    words = cells.view(np.uint64).reshape(len(cells), -1)
    if words.shape[1] == 1:
        codes, distinct = pd.factorize(words[:, 0])
        values = distinct.view(cells.dtype)
    else:
        differs = reduce(np.logical_or, (word[1:] != word[:-1] for word in words.T))
        starts = np.flatnonzero(np.append(True, differs))
        numbers, values = pd.factorize(cells[starts].astype(object))
        codes = np.repeat(numbers, np.diff(starts, append=len(cells)))
    return _cleaned(Coded(codes, object_array([value.decode() for value in values.tolist()])))


def _cleaned(column: Coded) -> Coded:
    return column._replace(values=object_array([from_cell(value.strip()) for value in column.values]))


def _rest_of_cell(stream: Iterable[str]) -> str:
    lines = []
    for line in islice(stream, SAMPLE_ROWS):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def known_header(source: Source, count_known: Callable[[list[str]], int]) -> Header | None:
    """Find the line with most of the names that columns are known by. It must have at least two."""
    lines = source.first_lines(TITLE_LINES + _ROWS_BELOW)
    best = None
    most = 0
    for number, line in enumerate(lines[:TITLE_LINES], 1):
        for separator in filter(line.__contains__, SEPARATORS + " "):
            names = split(line, separator)
            known = count_known(names)
            if known < 2 or sum(map(bool, names)) < 2 or known <= most:
                continue
            widths = [len(split(below, separator)) for below in lines[number:][:_ROWS_BELOW] if below.strip()]
            if separator != " " or len(names) in widths[:2]:  # the words of a title may be such names too
                best = Header(number, separator, names)
                most = known
    return best


def any_header(source: Source, count_known: Callable[[list[str]], int]) -> Header | None:
    """Find a table by its shape alone: most lines have one number of cells. Its first row may be data."""
    lines = source.first_lines(TITLE_LINES + _ROWS_BELOW)
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip(SEPARATORS + ' "')}
    separator = max("\t;,| ", key=lambda separator: len(_even_rows(filled, separator)))
    rows = _even_rows(filled, separator)
    for number, cells in rows.items():
        names = split(filled[number], separator)
        if _are_data(names) and not count_known(names):
            numbers = [str(place) for place in range(1, len(cells) + 1)]
            return Header(number - 1, separator, numbers, is_written=False)
        if sum(map(bool, names)) > 1:  # a title may be padded with empty cells
            return Header(number, separator, names)
    for number, line in islice(filled.items(), 3):
        if len(names := split(line, ",")) == 1 and key_of(names[0]) in ("sequence", "seq"):
            return Header(number, ",", names)
    return None


def _even_rows(lines: Mapping[int, str], separator: str) -> dict[int, list[str]]:
    """Split the lines that have the commonest number of cells. Return none if they are too few."""
    rows = {number: split(line, separator, keep_empty=True) for number, line in lines.items()}
    counts = Counter(len(cells) for cells in rows.values() if len(cells) > 1)
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    without_comments = sum(not line.startswith("#") for line in lines.values())
    fewest = max(2, without_comments * (0.9 if separator == " " else 0.5))  # prose has blanks too
    return {
        number: cells for number, cells in rows.items() if len(cells) == width and counts[width] >= fewest
    }


def _are_data(cells: Sequence[str]) -> bool:
    """A header's names are no numbers or sequences, and the first has no digit, as an id has."""
    if sum(map(bool, cells)) < 2:
        return False
    return any(map(str.isdigit, cells[0].removeprefix("Unnamed: 0"))) or any(
        _NUMBERS.fullmatch(cell) or (len(cell) > 14 and cell.isalpha() and looks_like_protein(cell.encode()))
        for cell in cells
    )
