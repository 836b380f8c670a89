"""The first promise: a program that was written against a release keeps working."""

import importlib

import pytest
from helpers import ROOT, need
from surface import PACKAGES, breaks, current_surface, recorded_surface


@pytest.fixture(scope="module")
def current():
    need("mmseqs")
    return current_surface()


def test_nothing_that_was_released_has_changed(current):
    assert breaks(recorded_surface(), current) == []


def test_the_whole_surface_is_recorded(current):
    recorded = recorded_surface()
    new = [
        (subject, fact) for subject in current for fact in current[subject].keys() - recorded.get(subject, {})
    ]
    assert new == [], "if these are meant to be public for good, record them with `python tests/surface.py`"


def test_the_manual_names_the_whole_surface():
    api = (ROOT / "docs/python.md").read_text()
    manual = (ROOT / "docs/commands.md").read_text()
    for subject, facts in recorded_surface().items():
        if subject.startswith("ssp-encode "):
            flags = {fact.split()[0] for fact in facts if fact.startswith("-")}
            assert [word for word in [f"`{subject.split()[1]} ", *flags] if word not in manual] == []
    for package in map(importlib.import_module, PACKAGES):
        assert [name for name in package.__all__ if f"`{name}" not in api] == []
