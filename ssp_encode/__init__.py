"""Choose the representation for a protein predictor: what it will score, and what it will cost.

The public surface is the names in ``__all__`` here and in ``association``, ``encoders``, ``evaluation`` and
``metrics``. Every other module is internal. ``__init__.pyi`` lists the names, and each is imported when it is
first used.
"""

import lazy_loader

from ssp_encode._version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
