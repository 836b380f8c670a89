"""A user's choices on how to train. They can be imported without torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssp_encode.choices import MODELS
from ssp_encode.errors import UsageError, check_choice, check_seed, require_extra, whole_number

if TYPE_CHECKING:
    from ssp_encode.predictors.architectures import Architecture


@dataclass(frozen=True)
class TrainingOptions:
    """How to train, whatever the data, target, encoder and window."""

    model: str
    epochs: int | None
    device: str
    seed: int

    @classmethod
    def of(
        cls, model: str | None, epochs: int | None, device: str, seed: int, *, per_protein: bool = False
    ) -> "TrainingOptions":
        """Check a user's arguments, and that torch is installed."""
        model = model or ("ridge" if per_protein else "mlp")
        check_choice("model", model, MODELS)
        if per_protein and (model != "ridge" or epochs is not None):
            raise UsageError(
                "one label for each protein is learnt by ridge, which has no epochs; "
                "leave out --model and --epochs"
            )
        if model == "ridge" and not per_protein:
            raise UsageError("ridge learns one label for each protein, so it needs --per-protein")
        epochs = None if epochs is None else whole_number("the number of epochs", epochs, least=1)
        seed = check_seed(seed)
        require_extra("train", "torch", "safetensors")
        return cls(model, epochs, device, seed)

    @property
    def architecture(self) -> "Architecture":
        from ssp_encode.predictors.architectures import ARCHITECTURES

        return ARCHITECTURES[self.model]
