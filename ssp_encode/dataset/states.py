"""Secondary-structure states, and the rules that reduce eight to three."""

import re
from functools import cache

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.errors import check_choice

STATES = {3: "HEC", 8: "HGIEBTSC"}
STORED_LETTERS = b"HGIEBTSCP?"
REDUCTIONS = ("HGI/EB", "HG/EB", "H/EB", "H/E")  # what counts as helix / as strand; the first is the default


def check_reduction(rule: str) -> str:
    """Return a rule's standard spelling."""
    standard = re.sub(r"[-_,]", "/", rule.upper())
    check_choice("8→3 rule", standard, REDUCTIONS)
    return standard


@cache
def class_table(states: int, reduction: str) -> Array:
    """Map stored letters to class numbers; −1 for an unknown state."""
    table = np.full(256, -1, np.int8)
    table[list(STORED_LETTERS[:-1])] = states - 1  # coil, which takes P and whatever the rule leaves
    for number, letters in enumerate(reduction.split("/") if states == 3 else STATES[8]):
        table[list(letters.encode())] = number
    return table


def spell(classes: Array, states: int) -> str:
    """Write class numbers as letters, and −1 as ``?``."""
    return np.frombuffer(f"{STATES[states]}?".encode(), np.uint8)[classes].tobytes().decode()
