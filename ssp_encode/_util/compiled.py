"""How this package's loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache the result. Kernels release the GIL, so plain threads run them."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # numba finds no folder to write to, as in a read-only installation without a home
        return cast(Function, numba.njit(nogil=True)(function))
