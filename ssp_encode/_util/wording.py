"""Lists and counts, as messages word them."""

from collections.abc import Iterable


def some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(number: int, noun: str) -> str:
    """Put a number before its noun.

    >>> counted(1, "chain"), counted(1200, "chain")
    ('1 chain', '1,200 chains')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
