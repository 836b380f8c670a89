"""Q3, Q8, Matthews, segment overlap and significance. `ssp_encode.score` scores whole data sets."""

# The function takes the place of the module of its name, which `from ... import` still finds.
from ssp_encode.evaluation.sov import sov

__all__ = ["sov"]
