"""How to train. It can be imported without torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssp_encode.predictors.architectures import Architecture


@dataclass(frozen=True)
class Recipe:
    """How to train, whatever the data, target, encoder and window."""

    model: str
    epochs: int | None
    device: str
    seed: int

    @property
    def architecture(self) -> "Architecture":
        from ssp_encode.predictors.architectures import ARCHITECTURES

        return ARCHITECTURES[self.model]
