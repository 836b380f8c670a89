"""How a forecast, which is the probe's held-out score, and the gain of one over another are written."""

from ssp_encode._util.types import Json, as_list
from ssp_encode.report.blocks import p_value, percent, span, with_interval
from ssp_encode.stats import Difference, Estimate

MARGIN = 0.002  # a simpler setting may be forecast this much lower, and still be preferred


def forecast_dict(forecast: Estimate | None) -> Json | None:
    return None if forecast is None else {"score": forecast.value, "interval": as_list(forecast.interval)}


def gain_dict(gain: Difference | None) -> Json | None:
    if gain is None:
        return None
    return {"score": gain.value, "interval": as_list(gain.interval), "p": gain.p_value}


def forecast_text(forecast: Estimate | Difference) -> str:
    return with_interval(forecast.value, forecast.interval)


def gain_text(gain: Difference) -> str:
    return f"{percent(gain.value)} points (95% interval {span(gain.interval)}, p = {p_value(gain.p_value)})"
