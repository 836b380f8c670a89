"""Q3, Q8, Matthews, segment overlap and significance. `ssp_encode.score` scores whole data sets."""

from ssp_encode.evaluation.overlap import sov

__all__ = ["sov"]
