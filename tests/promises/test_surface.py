"""The first promise: a program that was written against a release keeps working."""

import importlib

import pytest
from helpers import ROOT, need
from surface import CHANGELOG, PACKAGES, breaks, current_surface, recorded_surface, unannounced


@pytest.fixture(scope="module")
def current():
    need("mmseqs")
    return current_surface()


def test_nothing_that_was_released_has_changed_unless_the_changelog_names_it(current):
    assert list(map(str, unannounced(breaks(recorded_surface(), current), CHANGELOG.read_text()))) == []


@pytest.mark.parametrize(
    ("subject", "fact", "entry"),
    [
        ("ssp-encode rank", "--seed default", "`rank --seed` is 1"),
        ("ssp_encode.validate", "folds default", "`validate` takes five `folds`"),
        ("ssp_encode.train", "argument 2", "`train` has no `encoder`"),
        ("JSON of rank", ".results[].features", "`rank` has no key `features`"),
    ],
)
def test_a_break_needs_its_names_and_an_upgrade_step_in_the_coming_release(subject, fact, entry):
    changed = recorded_surface()
    changed[subject][fact] = "something else"
    found = breaks(recorded_surface(), changed)
    assert len(found) == 1

    assert unannounced(found, f"## Next\n\n- {entry}.\n  To upgrade, do this.\n") == []
    assert unannounced(found, f"## Next\n\n- {entry}.\n- `score`. To upgrade, do this.\n") == found
    assert unannounced(found, f"## Next\n\n## Earlier\n\n- {entry}. To upgrade, do this.\n") == found
    assert unannounced(found, "## Next\n\n- `rank`, `validate`, `train`. To upgrade, do this.\n") == found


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
