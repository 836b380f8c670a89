"""A setting: what a ranking scores and a predictor is trained on."""

from typing import NamedTuple


class Setting(NamedTuple):
    """An encoder SPEC and a window."""

    encoder: str
    window: int

    def __str__(self) -> str:
        return f"{self.encoder} at window {self.window}"
