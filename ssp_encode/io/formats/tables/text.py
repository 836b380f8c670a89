"""Tables of delimited text, which a workbook's sheets become too."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode._util.escaping import from_cell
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
from ssp_encode.io.formats.source import NOT_TEXT, Source
from ssp_encode.io.formats.tables.frames import coded_series
from ssp_encode.io.formats.tables.table import SAMPLE_ROWS, Block, Coded, Row, Table, as_text, key_of

_BLOCK_CHARACTERS = 1 << 21
_WORTH_PANDAS = 1 << 16  # characters; the csv module reads fewer than these before pandas is imported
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

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """Only one block's text is in memory at a time."""
        self._source.check_size()
        above = self._header.line
        with self._source.open_text() as stream:
            for _ in range(above):
                stream.readline()
            while text := stream.read(_BLOCK_CHARACTERS):
                text = (text + stream.readline()).removesuffix("\n") + "\n"
                if text.count('"') % 2:  # a quoted cell may go on in the next lines
                    text += _rest_of_cell(stream)
                if len(text) > _WORTH_PANDAS and self._is_regular(text):
                    yield self._checked(self._block_by_pandas(text, above, columns))
                elif rows := list(self._rows(text.split("\n"), above, columns)):
                    yield self._checked(self.block_of(rows))
                above += text.count("\n")

    def _is_regular(self, text: str) -> bool:
        """Tell whether each line is one row of the header's width. pandas would not say if it were not."""
        separator = self._header.separator
        if separator == " " or "'" in text or "\0" in text:
            return False
        characters = np.frombuffer(text.encode(), np.uint8)
        is_end = characters == ord("\n")
        is_mark = is_end | (characters == ord(separator))
        if '"' in text:
            is_mark &= ~np.logical_xor.accumulate(characters == ord('"'))
        ends = is_end[is_mark]
        width = len(self.names)
        return len(ends) == width * np.count_nonzero(is_end) and bool(ends[width - 1 :: width].all())

    def _block_by_pandas(self, text: str, above: int, columns: Sequence[int]) -> Block:
        import pandas as pd

        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=self._header.separator,
            header=None,
            usecols=set(columns),
            dtype={column: object if self._seldom_repeats(column) else "category" for column in columns},
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        coded = [coded_series(frame[column]) for column in columns]
        if " " in text or "\u00a0" in text:
            coded = [
                one._replace(values=object_array([cell.strip() for cell in one.values])) for one in coded
            ]
        return Block(np.arange(len(frame)) + above + 1, coded)

    def _seldom_repeats(self, column: int) -> bool:
        cells = list(map(as_text, self.sample[column]))
        return 2 * len(set(cells)) > len(cells) and not "".join(cells).isdigit()

    def _checked(self, block: Block) -> Block:
        """The encoding was told by the start of the file, and a later letter may prove it wrong."""
        for column in block.columns:
            if "\ufffd" in "".join(column.values):
                rows = np.array(["\ufffd" in value for value in column.values])[column.codes]
                raise self.error(int(block.lines[rows.argmax()]), NOT_TEXT)
        return block

    def plain_numbers(self, column: Coded, lines: Array) -> Array:
        """Undo decimal commas, thousands and percentages."""
        text = "\n".join(column.values)
        if "," not in text and "%" not in text and self._header.separator != ";":
            return column.values
        examined = len(lines) if "," in text and "." in text else _MOST_EXAMINED
        cells = zip(lines[:examined].tolist(), column.values[column.codes[:examined], None], strict=True)
        mark = decimal_mark(self._source, self._header, cells)
        if {",": ".", ".": ","}[mark] not in text and "%" not in text:
            return object_array([value.replace(mark, ".") for value in column.values])
        values = numbers(column.values.tolist(), mark)
        return np.where(np.isnan(values), column.values, values.astype(str))


def _rest_of_cell(stream: Iterable[str]) -> str:
    lines = []
    for line in islice(stream, SAMPLE_ROWS):
        lines.append(line.removesuffix("\n") + "\n")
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
        is_known = count_known([name for name in names if len(name) > 1])  # N is a residue too
        if _are_data(names) and not is_known:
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
