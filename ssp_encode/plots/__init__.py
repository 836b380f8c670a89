"""Figures from results' JSON records. None touches pyplot's global state or needs a screen."""
