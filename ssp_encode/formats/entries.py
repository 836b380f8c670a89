"""The records of a FASTA-like file, before anyone knows what they hold."""

import re
from dataclasses import dataclass
from functools import cached_property

_COMMENT = re.compile(rb"^[;#].*", re.MULTILINE)
_OPENING = re.compile(rb"(?:[ \t\0]*\n|[;#].*\n)*+[ \t]*>")


def starts_like_fasta(head: bytes) -> bool:
    """Tell whether the first line that is no comment starts with ``>``."""
    return _OPENING.match(head) is not None


@dataclass(frozen=True)
class Entries:
    """Parallel lists, one item per record."""

    lines: list[int]
    headers: list[str]
    bodies: list[bytes]  # as written, with line ends

    @classmethod
    def parse(cls, data: bytes) -> "Entries":
        entries = cls([], [], [])
        opening = _OPENING.match(data)
        if opening is None:
            return entries
        line = data.count(b"\n", 0, opening.end()) + 1
        data = data[opening.end() :].replace(b"\0", b"")
        if (b";" in data and b"\n;" in data) or (b"#" in data and b"\n#" in data):  # one byte is found faster
            data = _COMMENT.sub(b"", b">" + data)[1:]
        for record in data.split(b"\n>"):
            header, _, body = record.partition(b"\n")
            entries.lines.append(line)
            entries.headers.append(header.decode())
            entries.bodies.append(body)
            line += record.count(b"\n") + 1
        return entries

    @cached_property
    def ids(self) -> list[str]:
        """Each header up to its first blank."""
        return [(header.split(None, 1) or [""])[0] for header in self.headers]

    @cached_property
    def letters(self) -> list[bytes]:
        """Each body without white space."""
        together = b"".join(self.bodies)
        if b" " in together or b"\t" in together:
            return [body.translate(None, b" \t\n") for body in self.bodies]
        return [body.replace(b"\n", b"") for body in self.bodies]

    @cached_property
    def text(self) -> bytes:
        """All letters, in upper case."""
        return b"".join(self.letters).upper()


NO_ENTRIES = Entries([], [], [])
