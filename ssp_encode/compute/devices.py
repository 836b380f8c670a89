"""Choosing where torch runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from ssp_encode.choices import DEVICES, PRECISIONS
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


def trainings_at_once(threads: int | None, scheduler: str | None, device: str) -> int | None:
    """Torch's mps backend crashes if two threads use it."""
    return 1 if scheduler is None and choose_device(device) == "mps" else threads


def choose_precision(precision: str, device: str) -> str:
    """Resolve "auto" to half precision where the device has instructions for it. Elsewhere it is slower."""
    import torch

    check_choice("precision", precision, PRECISIONS)
    if precision != "auto":
        return precision
    if device == "cpu":
        capabilities = torch.cpu.get_capabilities()
        is_native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
        return "bfloat16" if is_native else "float32"
    if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bfloat16"
    return "float16"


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
