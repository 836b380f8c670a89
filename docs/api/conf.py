"""How Sphinx builds the API reference from the docstrings."""

from typing import Any

from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

from ssp_encode import __version__

project = "ssp_encode"
release = __version__
author = "The ssp_encode developers"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "py:obj"
autodoc_typehints = "none"  # the prose says what each parameter takes
autodoc_member_order = "bysource"
napoleon_use_rtype = False
napoleon_use_ivar = True

# A reference that leads nowhere is a warning, unless it names another library's type.
nitpicky = True
nitpick_ignore_regex = [("py:.*", r"numpy\..*|mapping|sequence|iterator")]


def setup(app: Sphinx) -> None:
    """Let a docstring name anything public without its module, as in `Dataset`."""

    def search_all_modules(app: Sphinx, document: Any) -> None:
        for reference in document.findall(pending_xref):
            reference["refspecific"] = True

    app.connect("doctree-read", search_all_modules)
