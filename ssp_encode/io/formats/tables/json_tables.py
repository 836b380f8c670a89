"""Tables in JSON: an object for each row, or one object that holds the whole table."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ssp_encode.io.formats.source import Source
from ssp_encode.io.formats.tables.table import SAMPLE_ROWS, Row, Table, as_value

_OPENING = re.compile(rb"\s*\[?\s*\{")
_KEY = re.compile(rb'"([^"\\]{1,80})"\s*:')
_SEQUENCE = re.compile(rb'"[A-Z][A-Z ]{14}')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")


def starts_like_json(source: Source) -> bool:
    return _OPENING.match(source.head) is not None


def first_keys(source: Source) -> list[str]:
    """List the keys at the start of a file, at any depth."""
    return [key.decode() for key in dict.fromkeys(_KEY.findall(source.head))]


def may_be_table(source: Source, count_known: Callable[[list[str]], int]) -> bool:
    """Tell by the start of the file. A structure predictor's scores are large, and not worth parsing."""
    keys = first_keys(source)
    return bool(count_known(keys) or "columns" in keys or _SEQUENCE.search(source.head))


class JsonTable(Table):
    """The keys are the columns. Only one row is in memory at a time, unless one object holds them all."""

    format = "jsonl"

    def __init__(self, source: Source) -> None:
        self._source = source
        values = (value for _, value in self._values())
        first = list(islice(values, 2))
        self._nested = _nested_rows(first[0]) if len(first) == 1 and isinstance(first[0], dict) else None
        keys = _keys(chain(first, islice(values, SAMPLE_ROWS)) if self._nested is None else self._nested)
        further_key = re.compile(rf'"(?!(?:{"|".join(map(re.escape, keys))})")[^"]*"\s*:')
        if self._nested is None and further_key.search(source.text):
            keys = list(dict.fromkeys([*keys, *_keys(values)]))
        super().__init__(source.path, source.stem, keys)
        if "" in keys:
            self.id_column = keys.index("")

    def rows(self, columns: Sequence[int], *, may_be_short: bool = False) -> Iterator[Row]:
        keys = [self.names[column] for column in columns]
        for line, value in self._values() if self._nested is None else enumerate(self._nested, 1):
            if isinstance(value, dict):
                yield Row(line, [as_value(value.get(key)) for key in keys])
            else:
                yield Row(line, [""] * len(keys), f"not a chain in JSON ({value})")

    def _values(self) -> Iterator[tuple[int, Any]]:
        """Yield each value with its line, or the error in its place."""
        text = self._source.text
        decoder = json.JSONDecoder()
        is_list = self._source.head.lstrip().startswith(b"[")
        line = 1
        counted = end = 0
        while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
            start = gap.end()
            line += text.count("\n", counted, start)
            counted = start
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                value = getattr(error, "msg", "it is nested too deeply")
                next_line = text.find("\n", start)
                end = len(text) if is_list or next_line < 0 else next_line
            yield line, value
        if is_list and not text.rstrip().endswith("]"):
            yield line, "the list is not closed, so the file is probably truncated"


def _keys(values: Iterable[Any]) -> list[str]:
    return list({key: None for value in values if isinstance(value, dict) for key in value})


def _nested_rows(whole: dict[str, Any]) -> list[Any] | None:
    """Find the rows in a file's only object. Return None if that object is itself the only row."""
    values = list(whole.values())
    if isinstance(whole.get("data"), list) and isinstance(whole.get("columns"), list):  # pandas' "split"
        names = list(map(str, whole["columns"]))
        return [
            dict(zip(names, row, strict=True))
            if isinstance(row, list) and len(row) == len(names)
            else "the row does not fit the columns"
            for row in whole["data"]
        ]
    if isinstance(whole.get("data"), list):  # as DisProt's download has them
        return list(whole["data"])
    lengths = {len(value) if isinstance(value, list) else None for value in values}
    if len(lengths) == 1 and None not in lengths:  # a list for each column
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    if not (values and all(isinstance(value, dict) for value in values)):
        return None
    if all(map(str.isdigit, values[0])):  # pandas' default: each column by the numbers of the rows
        return [{name: column.get(row) for name, column in whole.items()} for row in values[0]]
    return [{"": name, **row} for name, row in whole.items()]  # an object for each id
