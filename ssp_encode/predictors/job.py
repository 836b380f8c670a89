"""One training, with its chains chosen. `train` runs one, and `benchmark` many."""

from dataclasses import dataclass, replace

from ssp_encode._util.messages import note
from ssp_encode._util.numbers import finite_or_none
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import for_learning, marked, without
from ssp_encode.dataset.warnings import note_leaks
from ssp_encode.encoders.encoder import Encoder, single_setting
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.recipe import Recipe
from ssp_encode.predictors.record import ValidationScore, setting_name


@dataclass(frozen=True)
class TrainingJob:
    training: Dataset
    validation: Dataset | None
    encoder: Encoder
    window: int | None
    recipe: Recipe

    @classmethod
    def of(cls, data: Dataset, spec: str, window: int | None, recipe: Recipe) -> "TrainingJob":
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
        data = for_learning(encoder.supplied(data), recipe.target, encoder.tracks)
        aside = marked(data, "validation")
        validation = data.select(aside) if aside.any() else None
        data = without(data, aside, "marked as the validation set")
        if validation is not None:
            note_leaks(data, validation, "validation")
        return cls(data, validation, encoder, window, recipe)

    def __str__(self) -> str:
        return setting_name(self.recipe.model, self.encoder.name, self.window)

    def run(self, *, alone: bool) -> Model:
        """Train, and record the score on the validation chains."""
        from ssp_encode.predictors.fitting import fit

        model = fit(self.training, self.validation, self.encoder, self.window, self.recipe, alone=alone)
        if self.validation is None:
            return model
        target = self.recipe.target
        measures = measures_of(target)
        tallies = measures.tally(self.validation, model.guess(self.validation, target, self.recipe.device))
        score = ValidationScore(
            chains=len(self.validation),
            accuracy=finite_or_none(measures.overall(tallies.sum(axis=0))[target.measure]),
            base_rate=self.validation.scope(target).base_rate,
        )
        return replace(model, description=replace(model.description, validation=score))
