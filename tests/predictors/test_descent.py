"""The written-out gradients take the steps of autograd and torch's own optimiser."""

import copy

import pytest
import torch

from ssp_encode.dataset.target import Target
from ssp_encode.encoders.windows import one_band
from ssp_encode.predictors.networks import Perceptron
from ssp_encode.predictors.outputs import output_for
from ssp_encode.predictors.schedules import Descent


@pytest.mark.parametrize("outputs", [1, 2, 8])
def test_steps_equal_those_of_sgd(outputs):
    torch.manual_seed(0)
    values = torch.randn(60, 4)
    rows = torch.arange(1, 51)
    labels = torch.randn(50) if outputs == 1 else torch.randint(outputs, (50,))
    target = Target.of("y", "real" if outputs == 1 else "classes", "abcdefgh"[:outputs])
    loss = output_for(target).loss
    ours = Perceptron(one_band(4, 3), outputs, torch.sigmoid)
    theirs = copy.deepcopy(ours)

    Descent(ours, rate=0.01, momentum=0.3).run(ours.windows(values, rows), labels, batch_size=16)
    optimiser = torch.optim.SGD(theirs.parameters(), lr=0.01, momentum=0.3)
    for batch_rows, batch_labels in zip(rows.split(16), labels.split(16), strict=True):
        optimiser.zero_grad()
        loss(theirs(values, batch_rows), batch_labels, "sum").backward()
        optimiser.step()

    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-6, rtol=0)
