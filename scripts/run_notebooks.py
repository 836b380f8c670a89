"""Run the notebooks in place, so that they can be read with their outputs. Arguments name some of them."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"

if __name__ == "__main__":
    os.environ["PYTHONWARNINGS"] = "ignore"  # a library's warning would name a path of this machine
    named = [Path(argument) for argument in sys.argv[1:]]
    for path in named or sorted(FOLDER.glob("*.ipynb")):
        notebook = nbformat.read(path, 4)  # type: ignore[no-untyped-call]
        NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": str(FOLDER)}}).execute()
        nbformat.write(notebook, path)  # type: ignore[no-untyped-call]
