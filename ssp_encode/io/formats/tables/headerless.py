"""Files whose layout tells their columns: GFF3, lists of positions, and rows with a cell for each residue."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode
from urllib.parse import unquote

from ssp_encode.io.formats.delimited import Header, split
from ssp_encode.io.formats.source import Entries, Source
from ssp_encode.io.formats.tables.table import SAMPLE_ROWS, Row, Table

_GFF_ROW = re.compile(r"[^\t]+\t[^\t]*\t[^\t]+\t\d+\t\d+\t[^\t]+\t[-+.?]\t[012.](\t|$)")
_GFF_FASTA = re.compile(r"^(##FASTA.*\n|(?=>))", re.MULTILINE)
_ID_AND_REST = re.compile(r'"?>?([^\s,;"]+?)"?(?::\s+|\s*[,;|]\s*(?=[\d"\[]|$)|[\s,;]+|$)(.*)')
_POSITION = r"[A-Z]?[1-9]\d{0,5}(?:(?:-|\.\.)[1-9]\d{0,5})?"
_POSITIONS = re.compile(rf'["\[]*(?:{_POSITION}(?:[\s,;|"]+{_POSITION})*)?[\]"\s,;|]*')
_TITLE = re.compile(r"^\D*$|[A-Za-z]{4}")  # what follows a line's first word
_LIST_IN_A_CELL = re.compile(r'[\t"][^\t"]*\d[,; ]+\d')
_MOST_TITLES = 4
_VALUE = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?|\S?|nan?", re.IGNORECASE)
_MOST_LEADING = 3  # cells before the labels: the id, the sequence and a name
_ROWS_EXAMINED = 20


class _Lines(Table):
    def __init__(self, source: Source, names: list[str]) -> None:
        super().__init__(source.path, source.stem, names)
        self._source = source

    def rows(self, columns: Sequence[int], *, may_be_short: bool = False) -> Iterator[Row]:
        for line, cells in self._all_cells():
            yield Row(line, [cells[column] for column in columns])

    def _all_cells(self) -> Iterator[tuple[int, list[str]]]:
        raise NotImplementedError


def is_gff(source: Source) -> bool:
    first_row = next((line for line in source.opening if not line.startswith("#")), "")
    return source.opening[0].startswith("##gff-version") or _GFF_ROW.match(first_row) is not None


class GffTable(_Lines):
    """A row for each feature, for each chain that the file declares, and for each sequence at its end."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, ["id", "type", "start", "end", "sequence"])
        self.is_predicted = b"Number of predicted TMRs" in source.head

    def _all_cells(self) -> Iterator[tuple[int, list[str]]]:
        features, _, fasta = [*_GFF_FASTA.split(self._source.text, 1), "", ""][:3]
        lines = features.split("\n")
        for number, line in enumerate(lines, 1):
            if line.startswith("##sequence-region") and len(words := line.split()) > 1:
                yield number, [unquote(words[1]), "", "", "", ""]
            elif line.strip() and not line.startswith(("#", "//")):
                yield number, [*self._feature(number, line), ""]
        entries = Entries.parse(fasta.encode())
        for number, name, letters in zip(entries.lines, entries.ids, entries.letters, strict=True):
            yield len(lines) - 1 + number, [name, "", "", "", letters.decode()]

    def _feature(self, number: int, line: str) -> list[str]:
        cells = [unquote(cell.strip()) for cell in line.split("\t")]
        if self.is_predicted and len(cells) >= 4:  # DeepTMHMM leaves out the source
            return cells[:4]
        if len(cells) < 8:
            raise self.error(
                number, f"a row of GFF3 has nine columns between tabs, and this has {len(cells)}"
            )
        return [cells[0], *cells[2:5]]


class SiteList(_Lines):
    """A line for each chain: its id, and then its positions, with any separators."""

    def __init__(self, source: Source, above: int) -> None:
        super().__init__(source, ["id", "sites"])
        self._above = above

    @classmethod
    def find(cls, source: Source, header: Header | None) -> "SiteList | None":
        """Unless a header says that they are sites, numbers that could be columns are no list."""
        lines = source.first_lines(SAMPLE_ROWS)
        rests = {number: cells[1] for number, line in enumerate(lines) if (cells := _id_and_rest(line))}
        with_positions = (number for number, rest in rests.items() if not _TITLE.search(rest))
        first = next(with_positions, len(lines))
        titles = [number for number, rest in rests.items() if number < first and re.search("[A-Za-z]", rest)]
        above = header.line if header else max(titles, default=-1) + 1
        lists = [rest for number, rest in rests.items() if number >= above]
        positions = [re.findall(_POSITION, rest) for rest in lists if _POSITIONS.fullmatch(rest)]
        sound = [listed for listed in positions if len(set(listed)) == len(listed)]
        if not any(sound) or 2 * len(sound) <= len(lists) or len(titles) > _MOST_TITLES:
            return None
        has_ranges = any(re.search(r"[-.A-Z]", position) for listed in sound for position in listed)
        is_one_cell = any(_LIST_IN_A_CELL.search(line) for line in lines[above:])
        could_be_columns = len(set(map(len, filter(None, sound)))) == 1 and not (has_ranges or is_one_cell)
        return None if could_be_columns and not header else cls(source, above)

    def _all_cells(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in self._source.numbered():
            if number > self._above and (cells := _id_and_rest(line)):
                yield number, [cells[0], cells[1].replace('"', "")]


def _id_and_rest(line: str) -> tuple[str, str] | None:
    found = None if line.startswith("#") else _ID_AND_REST.fullmatch(line.strip())
    return (found[1], found[2]) if found else None


class SpreadRows(_Lines):
    """A line for each chain: its id, perhaps a few more cells, and then a cell for each residue's label."""

    has_header = False

    def __init__(self, source: Source, names: list[str], above: int) -> None:
        super().__init__(source, names)
        self._above = above

    @classmethod
    def find(cls, source: Source) -> "SpreadRows | None":
        """The rows of any other table have one width, which is not the length of their sequences."""
        lines = dict(enumerate(map(_spread, source.first_lines(_ROWS_EXAMINED))))
        are_values = {
            number: [bool(_VALUE.fullmatch(cell)) for cell in row[1:]] for number, row in lines.items()
        }
        rows = {number: lines[number] for number, found in are_values.items() if sum(found) > _MOST_LEADING}
        leading = mode([are_values[number].index(True) + 1 for number in rows] or [0])
        if not 0 < leading <= _MOST_LEADING:
            return None
        labels = [len(row) - leading for row in rows.values()]
        fitting = sum(
            len(row[leading - 1]) == count for row, count in zip(rows.values(), labels, strict=True)
        )
        names = ["id", *map(str, range(2, leading + 1)), "labels"]
        if leading > 1 and 2 * fitting > len(rows):
            names[-2] = "sequence"
        elif (len(set(labels)) == 1 and sum(map(any, lines.values())) > 1) or min(rows) > _MOST_TITLES:
            return None
        return cls(source, names, min(rows))

    def _all_cells(self) -> Iterator[tuple[int, list[str]]]:
        leading = len(self.names) - 1
        for number, line in self._source.numbered():
            if number > self._above and any(cells := _spread(line)):
                yield number, [*(cells + [""] * leading)[:leading], ";".join(cells[leading:])]


def _spread(line: str) -> list[str]:
    separator = next((separator for separator in "\t;|," if separator in line), " ")
    return [] if line.startswith("#") else split(line, separator)
