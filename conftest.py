"""What the tests and the docstrings' examples share."""

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSP_ENCODE_CACHE", str(tmp_path / "user.cache"))
