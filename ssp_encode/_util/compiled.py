"""How this package's kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache the result. Kernels release the GIL, so plain threads run them."""
    return cast(Function, numba.njit(cache=True, nogil=True)(function))
