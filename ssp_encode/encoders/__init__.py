"""Encoders: a chain to a matrix. The public name gives their windows to users' own pipelines."""

from typing import TYPE_CHECKING

from ssp_encode._util.exports import lazy

if TYPE_CHECKING:
    from ssp_encode.encoders.transformer import WindowEncoder

__all__ = ["WindowEncoder"]

__getattr__ = lazy(__name__, {"WindowEncoder": ".transformer"})
