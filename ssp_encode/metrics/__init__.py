"""Correlation metrics. The public names score plain tables; `ssp_encode.rank` scores proteins."""

from ssp_encode.metrics.any_table import correlation_ratio, score_table

__all__ = ["correlation_ratio", "score_table"]
