"""A setting: what a ranking scores and a predictor is trained on."""

from typing import NamedTuple

from ssp_encode._util.types import Json


class Setting(NamedTuple):
    """An encoder SPEC, and the widest window of its parts."""

    encoder: str
    window: int

    def to_dict(self) -> Json:
        return self._asdict()

    def __str__(self) -> str:
        every_part_has_one = all("@" in part for part in self.encoder.split("+"))
        return self.encoder if every_part_has_one else f"{self.encoder} at window {self.window}"
