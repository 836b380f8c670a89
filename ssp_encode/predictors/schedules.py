"""How each network is trained. docs/methods.md gives the recipes."""

import copy
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import Module
from torch.nn.functional import cross_entropy

from ssp_encode._util.threads import thread_map
from ssp_encode._util.types import Json
from ssp_encode.predictors.networks import CHANNELS, DILATIONS, Inputs, Network

_MLP_EPOCHS, _MLP_BATCH, _MLP_RATE, _MLP_DECAY = 6, 512, 5e-3, 0.3
_PAPER_EPOCHS, _PAPER_BATCH, _PAPER_RATE, _PAPER_MOMENTUM, _PATIENCE = 1000, 128, 1e-3, 0.1, 30
_CNN_EPOCHS, _CNN_BATCH, _CNN_RATE, _CNN_DECAY, _DROPOUT, _INPUT_DROPOUT = 30, 2048, 5e-3, 0.5, 0.4, 0.25
_FEWEST_STEPS = 300  # a small data set gets more epochs
_MOST_CNN_STEPS = 10_000  # and a large one fewer


@dataclass(frozen=True)
class Samples:
    """Standardised inputs, and a class for each residue; −1 where it is context only."""

    inputs: Inputs
    classes: Tensor

    def labelled(self) -> tuple[Tensor, Tensor]:
        return self.inputs.rows[self.classes >= 0], self.classes[self.classes >= 0]


@dataclass(frozen=True)
class Run:
    """One network in training."""

    network: Network
    samples: Samples
    generator: torch.Generator
    each_epoch: Callable[[int], Iterable[int]]

    def shuffled(self, count: int) -> Tensor:
        return torch.randperm(count, generator=self.generator).to(self.samples.classes.device)


def _one_cycle(network: Module, rate: float, decay: float, steps: int) -> Callable[[Tensor], None]:
    """Return the function that takes one AdamW step on a loss."""
    weights = [values for values in network.parameters() if values.ndim > 1]
    others = [values for values in network.parameters() if values.ndim == 1]
    groups: list[Json] = [{"params": weights}, {"params": others, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(steps, 10), pct_start=0.2)

    def step(loss: Tensor) -> None:
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()

    return step


def fit_mlp(run: Run, epochs: int | None) -> Json:
    rows, classes = run.samples.labelled()
    steps = math.ceil(len(rows) / _MLP_BATCH)
    epochs = epochs or max(_MLP_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
    step = _one_cycle(run.network, _MLP_RATE, _MLP_DECAY, epochs * steps)
    for _ in run.each_epoch(epochs):
        order = run.shuffled(len(rows))
        for own, truth in zip(rows[order].split(_MLP_BATCH), classes[order].split(_MLP_BATCH), strict=True):
            step(cross_entropy(run.network(run.samples.inputs.values, own), truth))
    return {"epochs": epochs}


def fit_paper_mlp(run: Run, epochs: int | None, validation: Samples) -> Json:
    """The rate is per sample, so a batch's loss is summed. The epoch with the least validation loss wins."""
    network, (rows, classes) = run.network, run.samples.labelled()
    optimiser = torch.optim.SGD(network.parameters(), _PAPER_RATE, _PAPER_MOMENTUM, fused=True)
    least, best, kept, epoch = math.inf, 0, network.state_dict(), 0
    for epoch in run.each_epoch(epochs or _PAPER_EPOCHS):
        order = run.shuffled(len(rows))
        for own, truth in zip(
            rows[order].split(_PAPER_BATCH), classes[order].split(_PAPER_BATCH), strict=True
        ):
            optimiser.zero_grad()
            torch.autograd.backward(
                cross_entropy(network(run.samples.inputs.values, own), truth, reduction="sum")
            )
            optimiser.step()
        with torch.no_grad():
            loss = float(
                cross_entropy(network.logits(validation.inputs), validation.classes, ignore_index=-1)
            )
        if loss < least:
            least, best, kept = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best >= _PATIENCE:
            break
    network.load_state_dict(kept)
    return {"epochs": epoch + 1, "best_epoch": best + 1}


def fit_cnn(run: Run, epochs: int | None, threads: int | None) -> Json:
    """Each member has a thread and a generator of its own, so the result does not depend on the cores."""
    steps = max(len(run.samples.inputs.values) // _CNN_BATCH, 1)
    usual = min(_CNN_EPOCHS, math.ceil(_MOST_CNN_STEPS / steps))
    epochs = epochs or max(usual, math.ceil(_FEWEST_STEPS / steps))
    members = [
        _member_epoch(
            member, run.samples, torch.Generator().manual_seed(_draw(run.generator, 1 << 62)), epochs, steps
        )
        for member in run.network.get_submodule("members").children()
    ]
    for _ in run.each_epoch(epochs):
        list(thread_map(operator.call, members, threads))
    return {"epochs": epochs}


def _member_epoch(
    member: Module, samples: Samples, generator: torch.Generator, epochs: int, steps: int
) -> Callable[[], None]:
    """Return the function that trains for an epoch: on shuffled segments, cut into batches of one size."""
    values, rows, device = samples.inputs.values, samples.inputs.rows, samples.classes.device
    size, firsts = min(_CNN_BATCH, len(values)), rows[1:][rows.diff() > 1]
    classes = torch.full((len(values),), -1, dtype=torch.int8, device=device).index_copy_(
        0, rows, samples.classes.char()
    )
    present = torch.zeros(len(values), dtype=torch.bool, device=device).index_fill_(0, rows, True)
    segments = torch.arange(len(values), device=device).tensor_split(firsts.tolist())
    hidden = _dropout(_DROPOUT, (len(DILATIONS), size, CHANNELS), generator, device)
    given = _dropout(_INPUT_DROPOUT, (size, values.shape[1]), generator, device)
    step = _one_cycle(member, _CNN_RATE, _CNN_DECAY, epochs * steps)

    def epoch() -> None:
        order = torch.cat(
            [segments[at] for at in torch.randperm(len(segments), generator=generator).tolist()]
        )
        for batch in order[: steps * size].view(steps, size):
            logits = member(values[batch] * given(), present[batch, None].float(), hidden())
            step(cross_entropy(logits, classes[batch].long(), ignore_index=-1, reduction="sum") / size)

    return epoch


def _dropout(
    share: float, shape: tuple[int, ...], generator: torch.Generator, device: torch.device
) -> Callable[[], Tensor]:
    """Return a source of masks. Random numbers are slow to draw, so each is a stretch of one long draw."""
    size = math.prod(shape)
    pool = ((torch.rand(4 * size, generator=generator) >= share) / (1 - share)).to(device)
    return lambda: pool.narrow(0, _draw(generator, 3 * size), size).view(shape)


def _draw(generator: torch.Generator, below: int) -> int:
    return int(torch.randint(below, (), generator=generator))
