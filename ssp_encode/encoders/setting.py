"""A setting: what a ranking scores and a predictor is trained on."""

from typing import NamedTuple

from ssp_encode._util.types import Json


class Setting(NamedTuple):
    """An encoder SPEC and a window."""

    encoder: str
    window: int

    def to_dict(self) -> Json:
        return self._asdict()

    def __str__(self) -> str:
        return f"{self.encoder} at window {self.window}"
