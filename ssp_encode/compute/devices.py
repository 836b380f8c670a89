"""Choosing where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssp_encode.choices import DEVICES
from ssp_encode.errors import ProgramError, check_choice


def choose_device(device: str) -> str:
    """Resolve "auto", and refuse a device that this machine lacks."""
    import torch

    check_choice("device", device, DEVICES)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return next(name for name in present if present[name])
    if not present[device]:
        raise ProgramError(f"torch finds no {device} device on this machine; use --device cpu")
    return device


def set_torch_threads(threads: int) -> int:
    """Set the number of threads that torch computes with, and return what it was."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    return before


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Set that number for a while."""
    before = set_torch_threads(threads)
    try:
        yield
    finally:
        set_torch_threads(before)
