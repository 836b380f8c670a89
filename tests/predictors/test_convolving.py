import pytest
import torch

from ssp_encode.predictors.networks import convolved


@pytest.mark.parametrize("length", [1, 9, 50])
@pytest.mark.parametrize("dilation", [1, 8])
def test_values_and_gradients_equal_those_of_torch(length, dilation):
    generator = torch.Generator().manual_seed(0)
    shapes = [(length, 3), (4, 3, 5), (4,), (length, 4)]
    *inputs, slopes = (torch.randn(shape, generator=generator, requires_grad=True) for shape in shapes)
    rows, kernel, bias = inputs
    ours = convolved(rows, kernel, bias, dilation)
    theirs = torch.nn.functional.conv1d(rows.T, kernel, bias, padding="same", dilation=dilation).T
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, slopes), torch.autograd.grad(theirs, inputs, slopes)
    )
