"""Encoders, which map a chain to a matrix. `WindowEncoder` gives their windows to users' own pipelines."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
