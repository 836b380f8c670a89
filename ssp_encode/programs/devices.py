"""Choosing where torch runs."""

from ssp_encode.support.choices import DEVICES
from ssp_encode.support.errors import ProgramError, check_choice


def choose_device(device: str) -> str:
    """Resolve "auto", and refuse a device that this machine lacks."""
    import torch

    check_choice("device", device, DEVICES)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device != "auto" and not present[device]:
        raise ProgramError(f"torch finds no {device} device on this machine; use --device cpu")
    return next(name for name in present if present[name]) if device == "auto" else device
