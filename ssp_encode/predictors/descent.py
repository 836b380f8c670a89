"""Gradient descent with momentum for a perceptron of logistic units.

The gradients are written out, because on small batches autograd's bookkeeping takes most of a step's time.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ssp_encode.predictors.networks import Perceptron


class Descent:
    """Takes the steps that `torch.optim.SGD` would take on the output's loss, summed over each batch."""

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
