"""The API reference, which Sphinx makes from the docstrings. .ci/run builds it."""

import importlib
import inspect
import re

import pytest
from helpers import ROOT
from surface import PACKAGES

PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in map(importlib.import_module, PACKAGES)
    for name in package.__all__
}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}


def test_it_lists_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: ([\w.]+)", (ROOT / "docs/api/index.rst").read_text(), re.MULTILINE)
    assert PUBLIC.keys() - set(listed) == set()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_each_parameter_its_result_its_errors_and_an_example(name):
    signature = inspect.signature(FUNCTIONS[name])
    _, *parts = re.split(r"^(\w[\w ]*)\n-+\n", inspect.getdoc(FUNCTIONS[name]), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    headings = re.findall(r"^\S.*", sections["Parameters"], re.MULTILINE)
    assert re.findall(r"\w+", " ".join(headings)) == list(signature.parameters)
    assert ("Returns" in sections) == (signature.return_annotation is not None)
    assert "Error" in sections["Raises"]
    assert ">>>" in sections["Examples"]
