"""Choosing where torch runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ssp_encode._util.messages import note
from ssp_encode._util.threads import thread_count
from ssp_encode.choices import DEVICES
from ssp_encode.errors import ProgramError, check_choice

_TIMED_SIZE = 768
_TIMED_PRODUCTS = 3
_MOST_TIMED_SECONDS = 0.5


def choose_device(device: str) -> str:
    """Resolve "auto", and refuse a device that this machine lacks or that torch cannot run on."""
    import torch

    check_choice("device", device, DEVICES)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    chosen = next(name for name in present if present[name]) if device == "auto" else device
    if not present[chosen]:
        raise ProgramError(f"torch finds no {device} device on this machine; use --device cpu")
    if chosen != "cpu" and (fault := _fault_of(chosen)):
        if device != "auto":
            raise ProgramError(f"torch cannot run on the {device} device ({fault}); use --device cpu")
        note(f"torch cannot run on the {chosen} device ({fault}), so the processor is used")
        return "cpu"
    return chosen


@cache
def _fault_of(device: str) -> str | None:
    """Run one kernel, since torch also reports a card that is older than its build supports."""
    import torch

    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return None


def is_out_of_memory(error: Exception) -> bool:
    """Tell torch's failed allocations. Only CUDA's have a class of their own, so the message decides."""
    return isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("out of memory", "DefaultCPUAllocator")
    )


@contextmanager
def refusing_without_memory(device: str, job: str, advice: str) -> Iterator[None]:
    """Turn a failed allocation into an error that names the job, and says what would need less."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        elsewhere = "" if device == "cpu" else ", or use --device cpu"
        raise ProgramError(f"{device} ran out of memory while {job}; {advice}{elsewhere}") from None


def trainings_at_once(threads: int | None, scheduler: str | None, device: str) -> int | None:
    """Torch's mps backend crashes if two threads use it."""
    return 1 if scheduler is None and choose_device(device) == "mps" else threads


def has_int8() -> bool:
    """Tell whether torch multiplies 8-bit integers on this processor, faster than it does floats."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx2")) and hasattr(torch.ops.onednn, "qlinear_pointwise")


def has_bfloat16() -> bool:
    """Tell whether this processor has instructions that multiply in bfloat16."""
    import torch

    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def fastest_precision(device: str, *, allows_int8: bool = False) -> str:
    """Choose by the device's instructions. Without those for half precision, it is slower than float32.

    AMX multiplies bfloat16 so fast that int8 is not worth its rounding.
    """
    import torch

    if device == "cpu":
        if allows_int8 and not torch.cpu.get_capabilities().get("amx_bf16"):
            return "int8"
        return "bfloat16" if has_bfloat16() else "float32"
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


def product_speed(device: str, precision: str) -> float:
    """Time a few matrix products of a language model's size, and return the operations in a second."""
    import torch

    from ssp_encode.compute.model_layers import linear_layer

    matrix = torch.ones(_TIMED_SIZE, _TIMED_SIZE, device=device)
    layer = linear_layer(matrix, matrix[0], precision, lowest_input=0)
    seconds: list[float] = []
    with torch_threads(thread_count(None)):
        while len(seconds) < _TIMED_PRODUCTS and sum(seconds) < _MOST_TIMED_SECONDS:
            rows = matrix.clone()
            start = time.perf_counter()
            layer(rows)[0, 0].item()  # reading a value waits for the device
            seconds.append(time.perf_counter() - start)
    return 2 * _TIMED_SIZE**3 / min(seconds)
