"""One training, with its chains chosen. `train` runs one, and the trainer of the experiments many."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ssp_encode._util.messages import note
from ssp_encode._util.types import finite_or_none
from ssp_encode.choices import MODELS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import in_split, without
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder, single_setting
from ssp_encode.errors import UsageError, check_choice, check_seed, require_extra, whole_number
from ssp_encode.evaluation.leakage import note_leaks
from ssp_encode.evaluation.measures import measures_of
from ssp_encode.predictors.description import ValidationScore, setting_name
from ssp_encode.predictors.model import Model
from ssp_encode.preparation.prepare import Prepared, prepare

if TYPE_CHECKING:
    from ssp_encode.predictors.architectures import Architecture


@dataclass(frozen=True)
class Recipe:
    """How to train, whatever the data, target, encoder and window."""

    model: str
    epochs: int | None
    device: str
    seed: int

    @classmethod
    def of(cls, model: str, epochs: int | None, device: str, seed: int) -> "Recipe":
        """Check a user's arguments, and that torch is installed."""
        check_choice("model", model, MODELS)
        epochs = None if epochs is None else whole_number("the number of epochs", epochs, least=1)
        seed = check_seed(seed)
        require_extra("train", "torch", "safetensors")
        return cls(model, epochs, device, seed)

    @property
    def architecture(self) -> "Architecture":
        from ssp_encode.predictors.architectures import ARCHITECTURES

        return ARCHITECTURES[self.model]


@dataclass(frozen=True)
class TrainingJob:
    training: Prepared
    validation: Dataset | None
    encoder: Encoder
    window: int | None
    recipe: Recipe

    @classmethod
    def of(
        cls, data: Dataset, target: Target, spec: str, window: int | None, recipe: Recipe
    ) -> "TrainingJob":
        """Read the setting, which without a SPEC is the model's default, and set the marked chains aside."""
        spec = spec or recipe.architecture.encoder_for(data) or ""
        if not spec:
            raise UsageError(f"{recipe.model} needs an encoder and a window; `rank` recommends both")
        if recipe.architecture.takes_window:
            encoder, window = single_setting(spec, window)
        else:
            if window is not None or "@" in spec:
                note(f"{recipe.model} sees whole chains, so the window is not used")
            encoder = Encoder.parse(spec).without_windows()
            window = None
        chains = prepare(encoder.supplied(data), target, encoder.tracks).chains
        aside = in_split(chains, "validation")
        validation = chains.select(aside) if aside.any() else None
        training = without(chains, aside, "marked as the validation set")
        if validation is not None:
            note_leaks(training, validation, "validation")
        return cls(Prepared.of(training, target), validation, encoder, window, recipe)

    def __str__(self) -> str:
        return setting_name(self.recipe.model, self.encoder.name, self.window)

    def with_seed(self, seed: int) -> "TrainingJob":
        return replace(self, recipe=replace(self.recipe, seed=seed))

    def run(self, *, alone: bool) -> Model:
        """Train, and record the score on the validation chains."""
        from ssp_encode.predictors.fitting import fit

        model = fit(self.training, self.validation, self.encoder, self.window, self.recipe, alone=alone)
        if self.validation is None:
            return model
        target = self.training.target
        measures = measures_of(target)
        tallies = measures.tally(self.validation, model.guess(self.validation, target, self.recipe.device))
        score = ValidationScore(
            chains=len(self.validation),
            accuracy=finite_or_none(measures.overall(tallies.sum(axis=0))[target.measure]),
            base_rate=self.validation.scope(target).base_rate,
        )
        return replace(model, description=replace(model.description, validation=score))
