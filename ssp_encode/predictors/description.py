"""What a model says of itself. The model file holds it, and ``train --json`` prints it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.overview import Scope
from ssp_encode.dataset.target import STRUCTURE_KEYS, Target, secondary_structure
from ssp_encode.dataset.track_checks import TrainedTrack
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_title, setting_title
from ssp_encode.errors import UsageError, check_choice
from ssp_encode.metrics.ridge import ridge_methods


@dataclass(frozen=True)
class History:
    """How long a training ran."""

    epochs: int
    best_epoch: int | None = None  # whose weights were kept, where training stops early
    penalty: float | None = None  # that a ridge regression has chosen


@dataclass(frozen=True)
class Training:
    """What a model was trained on, and how."""

    scope: Scope
    history: History
    seed: int
    device: str
    g_as_helix: bool | None  # how the labels seemed to treat G

    @classmethod
    def from_dict(cls, saved: Json) -> "Training":
        history = History(saved["epochs"], saved.get("best_epoch"), saved.get("penalty"))
        return cls(Scope.from_dict(saved), history, saved["seed"], saved["device"], saved["g_as_helix"])

    def to_dict(self) -> Json:
        history = {key: value for key, value in asdict(self.history).items() if value is not None}
        return (
            self.scope.to_dict()
            | history
            | {"seed": self.seed, "device": self.device, "g_as_helix": self.g_as_helix}
        )


@dataclass(frozen=True)
class ValidationScore:
    """A model's main score on the chains that the data marks for validation."""

    chains: int
    accuracy: float | None  # in the target's measure
    base_rate: float | None = None


@dataclass(frozen=True)
class LearntTarget:
    """One of a model's targets, with what the training has found out about it."""

    target: Target
    validation: ValidationScore | None = None
    threshold: float | None = None  # the probability from which a binary target's residue is positive
    bounds: tuple[float, float] | None = None  # that a real target's predictions are kept within

    @classmethod
    def from_dict(cls, saved: Json) -> "LearntTarget":
        has_states = saved["reduction"] is not None  # version 1 knew no other target
        return cls(
            secondary_structure(saved["states"], saved["reduction"])
            if has_states
            else Target.from_dict(saved["target"]),
            None if saved["validation"] is None else ValidationScore(**saved["validation"]),
            saved.get("threshold"),
            (saved["bounds"][0], saved["bounds"][1]) if "bounds" in saved else None,
        )

    def to_dict(self) -> Json:
        return {
            "target": self.target.to_dict(),
            "measure": self.target.measure,
            "threshold": self.threshold,
            "states": len(self.target.classes),
            "reduction": self.target.reduction,
            "validation": None if self.validation is None else asdict(self.validation),
            **({} if self.bounds is None else {"bounds": list(self.bounds)}),
        }


@dataclass(frozen=True)
class ModelRecord:
    """All that is needed to rebuild a model's network and to feed it."""

    model: str  # the name of its architecture
    encoder: str
    window: int | None
    targets: tuple[LearntTarget, ...]  # the main one first
    tracks: Mapping[str, TrainedTrack]
    training: Training

    @classmethod
    def from_dict(cls, saved: Json) -> "ModelRecord":
        """Read what `to_dict` wrote."""
        tracks = {
            name: TrainedTrack(track["width"], Origin.from_dict(track["origin"]))
            for name, track in saved["tracks"].items()
        }
        return cls(
            model=saved["model"],
            encoder=saved["encoder"],
            window=saved["window"],
            targets=tuple(map(LearntTarget.from_dict, [saved, *saved.get("also", ())])),
            tracks=tracks,
            training=Training.from_dict(saved["training"]),
        )

    def to_dict(self) -> Json:
        tracks = {
            name: {"width": track.width, "origin": track.origin.to_dict()}
            for name, track in self.tracks.items()
        }
        return {
            "model": self.model,
            "encoder": self.encoder,
            "window": self.window,
            **self.targets[0].to_dict(),
            "also": [one.to_dict() for one in self.targets[1:]],
            "tracks": tracks,
            "training": self.training.to_dict(),
        }

    @property
    def target(self) -> Target:
        """The main target."""
        return self.targets[0].target

    def target_called(self, name: str | None, states: int | None) -> Target | None:
        """Return the target that the user has asked for, if any. Refuse one that the model lacks."""
        if name is not None and states is not None:
            raise UsageError("give either --states, for secondary structure, or --target")
        if states is not None:
            check_choice("number of states", states, tuple(STRUCTURE_KEYS))
            name = STRUCTURE_KEYS[states]
        if name is None:
            return None
        known = {one.target.key: one.target for one in self.targets}
        if name.lower() not in known:
            held = (f"{target.states} states" if target.states else key for key, target in known.items())
            wanted = name if states is None else f"{states} states"
            raise UsageError(f"the model does not predict {wanted}; it predicts {some(held, 20)}")
        return known[name.lower()]

    def target_like(self, other: Target) -> Target:
        """Return the target that has the other's name, or else the main one."""
        return next((one.target for one in self.targets if one.target.key == other.key), self.target)

    def with_changes(self, target: Target, **changes: Any) -> "ModelRecord":
        """Change what is known of one target."""
        targets = (replace(one, **changes) if one.target.key == target.key else one for one in self.targets)
        return replace(self, targets=tuple(targets))

    def __str__(self) -> str:
        return setting_name(self.model, self.encoder, self.window)

    @property
    def title(self) -> str:
        return predictor_title(self.model, self.encoder, self.window)


def setting_name(model: str, encoder: str, window: int | None) -> str:
    return f"{model} on {encoder if window is None else Setting(encoder, window)}"


def predictor_title(model: str, encoder: str, window: int | None) -> str:
    """As `setting_name`, in plain words."""
    return (
        f"{model} on {encoder_title(encoder) if window is None else setting_title(Setting(encoder, window))}"
    )


def network_sentence(model: str, epochs: Iterable[int], target: Target) -> str:
    """Describe a network and its training, for a methods paragraph."""
    if model == "ridge":
        return f"The model was {ridge_methods(has_classes=bool(target.classes))}."
    from ssp_encode.predictors.schedules import RECIPES

    fewest, most = min(counts := list(epochs)), max(counts)
    length = counted(most, "epoch") if fewest == most else f"{fewest} to {most} epochs"
    network, training = RECIPES[model]
    return f"The {model} was {network} on standardised inputs, trained for {length} {training}."
