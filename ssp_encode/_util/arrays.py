"""Taking a user's values as a NumPy array."""

from typing import Any

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.errors import DataError


def as_array(values: Any) -> Array:
    """A torch tensor may be on a GPU, have a gradient, or be in a precision that NumPy lacks."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values
    try:
        return np.asarray(values)
    except ValueError:
        raise DataError("an array was expected, but the rows differ in length") from None
