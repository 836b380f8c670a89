"""One training, with its chains chosen. `train` runs one, and the trainer of the experiments many."""

from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode._util.types import finite_or_none
from ssp_encode.compute.devices import choose_device, refusing_without_memory
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import count_and_name, has_any_labels, in_split, without
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder, single_setting
from ssp_encode.encoders.windows import no_window
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.leakage import OverlapOptions
from ssp_encode.evaluation.measures import measures_of
from ssp_encode.predictors.description import ValidationScore, predictor_title, setting_name
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.prepare import Prepared, prepare


@dataclass(frozen=True)
class TrainingJob:
    training: Prepared
    validation: Dataset | None
    encoder: Encoder
    window: int | None
    options: TrainingOptions
    also: tuple[Target, ...] = ()  # learnt beside the training's own target

    @classmethod
    def of(
        cls,
        data: Dataset,
        target: Target,
        spec: str,
        window: int | None,
        options: TrainingOptions,
        overlap: OverlapOptions,
        also: tuple[Target, ...] = (),
    ) -> "TrainingJob":
        """Read the setting, which without a SPEC is the model's default, and set the marked chains aside."""
        spec = spec or options.architecture.encoder_for(data) or ""
        if not spec:
            raise UsageError(f"{options.model} needs an encoder and a window; `rank` recommends both")
        if options.architecture.takes_window:
            encoder, window = single_setting(spec, window)
        else:
            if target.per_protein:
                no_window(None if window is None else [window])
            elif window is not None or "@" in spec:
                note(f"{options.model} sees whole chains, so the window is not used")
            encoder = Encoder.parse(spec).without_windows()
            window = None
        prepared = prepare(
            encoder.supplied(data, options.device), target, encoder.tracks, groups=overlap.groups, also=also
        ).as_rows(encoder.tracks)
        training = without(
            prepared.chains, in_split(prepared.chains, "validation"), "marked as the validation set"
        )
        return cls(
            Prepared.of(training, target),
            _validation_chains(prepared, overlap),
            encoder,
            window,
            options,
            also,
        )

    def __str__(self) -> str:
        return setting_name(self.options.model, self.encoder.name, self.window)

    @property
    def title(self) -> str:
        return predictor_title(self.options.model, self.encoder.name, self.window)

    def with_seed(self, seed: int) -> "TrainingJob":
        return replace(self, options=replace(self.options, seed=seed))

    def run(self, *, alone: bool) -> Model:
        """Train, and record the score on the validation chains."""
        from ssp_encode.predictors.fitting import fit

        advice = "give fewer chains, or fewer features with a stage such as :pca=64"
        with refusing_without_memory(choose_device(self.options.device), f"training {self}", advice):
            model = fit(
                self.training,
                self.validation,
                self.encoder,
                self.window,
                self.options,
                alone=alone,
                also=self.also,
            )
        record = model.description
        for target in (self.training.target, *self.also):
            record = record.with_changes(target, validation=self._validation_score(model, target))
        return replace(model, description=record)

    def _validation_score(self, model: Model, target: Target) -> ValidationScore | None:
        if self.validation is None or not (has_labels := has_any_labels(self.validation, target)).any():
            return None
        chains = self.validation.select(has_labels)
        measures = measures_of(target)
        by_chain = measures.chain_sums(chains, model.predicted_values(chains, target, self.options.device))
        return ValidationScore(
            chains=len(chains),
            accuracy=finite_or_none(measures.overall(by_chain.sum(axis=0))[target.measure]),
            base_rate=chains.scope(target).base_rate,
        )


def _validation_chains(prepared: Prepared, overlap: OverlapOptions) -> Dataset | None:
    """Take the chains that are marked for validation, as far as their groups have no training chain."""
    chains = prepared.chains
    is_marked = in_split(chains, "validation")
    is_related = is_marked & np.isin(prepared.groups, prepared.groups[~is_marked])
    if is_related.any():
        outcome = "scores on them run high" if overlap.keep_overlap else "they do not validate"
        related = count_and_name(chains, is_related, "of the validation set")
        note(f"the training set has a relative of {related}, so {outcome}")
    validates = is_marked if overlap.keep_overlap else is_marked & ~is_related
    return chains.select(validates) if validates.any() else None
