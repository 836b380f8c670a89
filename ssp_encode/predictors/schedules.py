"""How each network is trained. docs/methods.md gives the recipes."""

import copy
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.nn import Module, functional

from ssp_encode._util.messages import progress
from ssp_encode._util.threads import thread_map
from ssp_encode.compute.devices import fastest_precision
from ssp_encode.predictors.description import History
from ssp_encode.predictors.networks import DILATIONS, EncodedData, Network, Perceptron

_MLP_EPOCHS = 6
_MLP_BATCH = 512
_MLP_RATE = 5e-3
_MLP_DECAY = 0.3

_PAPER_EPOCHS = 1000
_PAPER_BATCH = 128
_PAPER_RATE = 1e-3
_PAPER_MOMENTUM = 0.1
_PAPER_PATIENCE = 30
_BATCHES_GATHERED = 16  # their windows are gathered at once

_CNN_EPOCHS = 20
_CNN_BATCH = 2048


class _Hyperparameters(NamedTuple):
    """How convolutions are trained."""

    rate: float
    decay: float
    hidden_dropout: float
    input_dropout: float
    precision: str = "float32"  # of the products


_CNN = _Hyperparameters(rate=5e-3, decay=0.5, hidden_dropout=0.4, input_dropout=0.25)
_HEAD = _Hyperparameters(rate=2e-3, decay=0.2, hidden_dropout=0.2, input_dropout=0.2)
_HEAD_EPOCHS = 5
_TEMPERATURES = torch.logspace(-1, 1, 201, base=3)

_FEWEST_STEPS = 300  # a small data set gets more epochs
_MOST_CNN_STEPS = 10_000  # and a large one fewer


def _adamw_text(batch: int, rate: float, decay: float) -> str:
    return (
        f"in batches of {batch:,} residues with AdamW (Loshchilov and Hutter 2019; weight decay {decay}, "
        f"a one-cycle rate up to {rate})"
    )


def _convolutions_text(given: _Hyperparameters) -> str:
    dropout = f"a dropout of {given.input_dropout} on the inputs and {given.hidden_dropout} inside"
    return f"{_adamw_text(_CNN_BATCH, given.rate, given.decay)} and {dropout}"


# For a methods paragraph: each network, and its training.
RECIPES = {
    "mlp": ("one hidden layer of 75 ReLU units", _adamw_text(_MLP_BATCH, _MLP_RATE, _MLP_DECAY)),
    "paper-mlp": (
        "Armano and Tamponi's hidden layer of 75 logistic units",
        f"in batches of {_PAPER_BATCH} with SGD (a rate of {_PAPER_RATE} a sample, "
        f"momentum {_PAPER_MOMENTUM}), until the validation loss had not fallen for {_PAPER_PATIENCE} epochs",
    ),
    "cnn": (
        "the mean of four networks of five residual dilated convolutions with 64 channels",
        _convolutions_text(_CNN),
    ),
    "head": (
        "five residual dilated convolutions with 160 channels and a fitted temperature",
        _convolutions_text(_HEAD),
    ),
}


@dataclass(frozen=True)
class Run:
    """One network in training, with standardised samples."""

    network: Network
    samples: EncodedData
    validation: EncodedData | None  # given if the architecture needs it
    epochs: int | None  # in place of the schedule's own number
    generator: torch.Generator
    alone: bool  # no other training runs beside it, so it may show its progress and use all cores

    def each_epoch(self, count: int) -> Iterator[int]:
        with progress("Training epochs", count, quiet=not self.alone) as advance:
            for epoch in range(count):
                yield epoch
                advance(1)

    def batches(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Go through the labelled residues once, in a new order, and yield their rows and labels."""
        rows, classes = self._labelled
        order = torch.randperm(len(rows), generator=self.generator).to(rows.device)
        return zip(rows[order].split(size), classes[order].split(size), strict=True)

    @property
    def labelled_residues(self) -> int:
        return len(self._labelled[0])

    @cached_property
    def _labelled(self) -> tuple[Tensor, Tensor]:
        return self.samples.labelled()


def fit_mlp(run: Run) -> History:
    steps = math.ceil(run.labelled_residues / _MLP_BATCH)
    epochs = run.epochs or max(_MLP_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
    step = _one_cycle(run.network, _MLP_RATE, _MLP_DECAY, epochs * steps)
    for _ in run.each_epoch(epochs):
        for rows, labels in run.batches(_MLP_BATCH):
            step(run.samples.outputs.loss(run.network(run.samples.inputs.values, rows), labels, "mean"))
    return History(epochs)


def fit_paper_mlp(run: Run) -> History:
    """The rate is per sample, so a batch's loss is summed. The epoch with the least validation loss wins."""
    assert run.validation is not None
    network = cast(Perceptron, run.network)
    descent = Descent(network, _PAPER_RATE, _PAPER_MOMENTUM)
    has_classes = run.samples.outputs.each[0].has_probabilities
    least_loss = math.inf
    best_epoch = 0
    best_weights = network.state_dict()
    for epoch in run.each_epoch(run.epochs or _PAPER_EPOCHS):
        for rows, labels in run.batches(_PAPER_BATCH * _BATCHES_GATHERED):
            wanted = labels[:, 0].long() if has_classes else labels[:, 0]
            descent.run(network.windows(run.samples.inputs.values, rows), wanted, _PAPER_BATCH)
        with torch.no_grad():
            logits = network.logits(run.validation.inputs)
            validation_loss = float(run.validation.outputs.loss(logits, run.validation.labels, "mean"))
        if validation_loss < least_loss:
            least_loss = validation_loss
            best_epoch = epoch
            best_weights = copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= _PAPER_PATIENCE:
            break
    network.load_state_dict(best_weights)
    return History(epoch + 1, best_epoch + 1)


def fit_cnn(run: Run) -> History:
    """Each member has a thread and a generator of its own, so the result does not depend on the cores."""
    values = run.samples.inputs.values
    steps = max(len(values) // _CNN_BATCH, 1)
    usual_epochs = min(_CNN_EPOCHS, math.ceil(_MOST_CNN_STEPS / steps))
    epochs = run.epochs or max(usual_epochs, math.ceil(_FEWEST_STEPS / steps))
    member_epochs = []
    for member in run.network.get_submodule("members").children():
        generator = torch.Generator().manual_seed(_draw(run.generator, 1 << 62))
        member_epochs.append(_member_epoch(member, run.samples, _CNN, generator, epochs, steps))
    threads = None if run.alone and values.device.type == "cpu" else 1
    for _ in run.each_epoch(epochs):
        list(thread_map(operator.call, member_epochs, threads))
    return History(epochs)


def fit_head(run: Run) -> History:
    """Train one wide network for a few epochs, and calibrate its probabilities on the validation chains."""
    validation = run.validation
    assert validation is not None
    values = run.samples.inputs.values
    steps = max(len(values) // _CNN_BATCH, 1)
    epochs = run.epochs or max(_HEAD_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
    has_bfloat16 = fastest_precision(values.device.type) == "bfloat16"  # float16 would lose gradients
    hyperparameters = _HEAD._replace(precision="bfloat16") if has_bfloat16 else _HEAD
    member = run.network.get_submodule("members.0")
    epoch = _member_epoch(member, run.samples, hyperparameters, run.generator, epochs, steps)
    for _ in run.each_epoch(epochs):
        epoch()
    with torch.no_grad():
        _calibrate(member.get_submodule("output"), run.network.logits(validation.inputs), validation)
        for weights in member.parameters():
            weights.copy_(weights.half())  # as they are saved
    return History(epochs)


def _calibrate(last_layer: Module, logits: Tensor, validation: EncodedData) -> None:
    """Divide each target's logits by the temperature that suits its validation residues best."""
    outputs = validation.outputs
    for output, columns, labels in zip(outputs.each, outputs.columns, validation.labels.T, strict=True):
        if output.has_probabilities and not labels.isnan().all():
            losses = [output.loss(logits[:, columns] / one, labels, "mean") for one in _TEMPERATURES.tolist()]
            temperature = float(_TEMPERATURES[int(torch.stack(losses).argmin())])
            for weights in last_layer.parameters():
                weights[columns] /= temperature


def _one_cycle(network: Module, rate: float, decay: float, steps: int) -> Callable[[Tensor], None]:
    """Return the function that takes one AdamW step on a loss, at a rate that rises and falls once."""
    weights = [values for values in network.parameters() if values.ndim > 1]
    biases = [values for values in network.parameters() if values.ndim == 1]
    groups: list[dict[str, Any]] = [{"params": weights}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(steps, 10), pct_start=0.2)

    def step(loss: Tensor) -> None:
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()

    return step


def _member_epoch(
    member: Module,
    samples: EncodedData,
    hyperparameters: _Hyperparameters,
    generator: torch.Generator,
    epochs: int,
    steps: int,
) -> Callable[[], None]:
    """Return the function that trains for an epoch: on shuffled segments, cut into batches of one size."""
    values = samples.inputs.values
    rows = samples.inputs.rows
    device = values.device
    size = min(_CNN_BATCH, len(values))
    labels = samples.by_row()
    present = torch.zeros(len(values), dtype=torch.bool, device=device).index_fill_(0, rows, True)
    segment_starts = rows[1:][rows.diff() > 1]
    segments = torch.arange(len(values), device=device).tensor_split(segment_starts.tolist())
    dtype = getattr(torch, hyperparameters.precision)
    hidden_shape = (len(DILATIONS), size, cast(int, member.channels))
    hidden_noise = _dropout(hyperparameters.hidden_dropout, hidden_shape, generator, device, dtype)
    input_noise = _dropout(hyperparameters.input_dropout, (size, values.shape[1]), generator, device, dtype)
    step = _one_cycle(member, hyperparameters.rate, hyperparameters.decay, epochs * steps)

    def epoch() -> None:
        order = torch.randperm(len(segments), generator=generator).tolist()
        shuffled = torch.cat([segments[segment] for segment in order])
        for batch in shuffled[: steps * size].view(steps, size):
            inputs = values.index_select(0, batch).to(dtype).mul_(input_noise())
            with nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype):
                logits = member(inputs, present[batch, None].float(), hidden_noise())
            step(samples.outputs.loss(logits.float(), labels[batch], "sum") / size)

    return epoch


def _dropout(
    share: float, shape: tuple[int, ...], generator: torch.Generator, device: torch.device, dtype: torch.dtype
) -> Callable[[], Tensor]:
    """Return a source of masks. Random numbers are slow to draw, so each is a stretch of one long draw."""
    size = math.prod(shape)
    pool = ((torch.rand(4 * size, generator=generator) >= share) / (1 - share)).to(device, dtype)
    return lambda: pool.narrow(0, _draw(generator, 3 * size), size).view(shape)


def _draw(generator: torch.Generator, below: int) -> int:
    return int(torch.randint(below, (), generator=generator))


class Descent:
    """Takes the steps that `torch.optim.SGD` would take on a perceptron's loss, summed over each batch.

    The gradients are written out, because on small batches autograd's bookkeeping takes most of the time.
    """

    def __init__(self, network: Perceptron, rate: float, momentum: float) -> None:
        layers = (network.hidden, network.output)
        self._parameters = [values.detach() for layer in layers for values in layer.parameters()]
        self._velocities = [torch.zeros_like(values) for values in self._parameters]
        self._rate = rate
        self._momentum = momentum

    def run(self, windows: Tensor, labels: Tensor, batch_size: int) -> None:
        """Take a step on each batch of these samples, which must all have a label."""
        is_real = labels.is_floating_point()
        outputs = len(self._parameters[-1])
        wanted = labels[:, None] if is_real else functional.one_hot(labels, outputs).float()
        with torch.inference_mode():
            for batch in zip(windows.split(batch_size), wanted.split(batch_size), strict=True):
                self._step(*batch, is_real=is_real)

    def _step(self, windows: Tensor, wanted: Tensor, *, is_real: bool) -> None:
        hidden_weights, hidden_biases, output_weights, output_biases = self._parameters
        hidden = functional.linear(windows, hidden_weights, hidden_biases).sigmoid_()
        outputs = functional.linear(hidden, output_weights, output_biases)
        output_errors = (outputs if is_real else outputs.softmax(1)).sub_(wanted)
        hidden_errors = (output_errors @ output_weights).mul_(hidden)
        hidden_errors.addcmul_(hidden_errors, hidden, value=-1)  # the logistic's slope is h − h²
        gradients = (
            hidden_errors.T @ windows,
            hidden_errors.sum(0),
            output_errors.T @ hidden,
            output_errors.sum(0),
        )
        for values, velocity, gradient in zip(self._parameters, self._velocities, gradients, strict=True):
            torch.add(gradient, velocity, alpha=self._momentum, out=velocity)
            values.sub_(velocity, alpha=self._rate)
