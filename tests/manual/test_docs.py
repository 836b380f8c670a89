"""What the manual tells users to type, and the notebooks."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from helpers import ROOT, need
from nbclient import NotebookClient

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "data/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]

# Most examples need only run, so they train for less time than they do for a user.
SHORT_PROBES = {
    "ssp_encode.ranking.probe.MOST_RESIDUES": 15_000,
    "ssp_encode.ranking.probe_network._MOST_PASSES": 2,
}
SHORT_TRAINING = {
    "ssp_encode.predictors.schedules._MLP_EPOCHS": 1,
    "ssp_encode.predictors.schedules._FEWEST_STEPS": 50,
}


@pytest.fixture
def in_short(monkeypatch):
    for name, value in (SHORT_PROBES | SHORT_TRAINING).items():
        monkeypatch.setattr(name, value)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(monkeypatch):
    """Make the test's folder look like a checkout with its environment active."""
    for name in ("data", "examples", "scripts"):
        Path(name).symlink_to(ROOT / name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def shell(script):
    ended = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture
def typed(checkout, cli):
    """Run a script's lines. A plain command runs in this process, which spares it seconds of imports."""

    def run(script):
        printed = []
        for line in script.replace("|\n", "|").splitlines():
            is_plain = line.startswith("ssp-encode ") and not re.search(r"[|<>*$;&\\]", line)
            printed.append(cli(*shlex.split(line)[1:]).out if is_plain else shell(line))
        return "".join(printed)

    return run


@pytest.mark.slow
def test_the_readme_shows_what_its_commands_print(typed):
    """The probe is in float32, so its last digit follows the processor."""
    lines = [line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines()]
    commands = [line.replace("scripts/run", "ssp-encode") for line in lines if line.startswith("scripts/run")]
    assert len(commands) >= 2
    shown = blocks(ROOT / "README.md", "text")[0]
    printed = shell(commands[0])
    typed("\n".join(commands[1:]))

    def forecasts(text):
        rows = re.findall(r"^  (\S.*? +\d+)[*~ ] +\d+  (\S+)  \S+ to", text, re.MULTILINE)
        return {" ".join(setting.split()): float(score) for setting, score in rows}

    assert len(forecasts(shown)) >= 5
    assert forecasts(printed) == pytest.approx(forecasts(shown), abs=0.4)
    assert shown.startswith("Use PSSM at window") and printed.startswith("Use PSSM at window")


@pytest.mark.slow
def test_the_tutorial(typed, in_short, small_store, esm2):
    """It goes on with a part of the data, since the whole would take a sixth of all the tests' time."""
    need("psiblast", "mmseqs")
    rows = (ROOT / "examples/proteins.csv").read_text().splitlines(keepends=True)
    Path("some.csv").write_text("".join(rows[:51]))
    script = "".join(blocks(ROOT / "docs/tutorial.md", "sh"))
    printed = typed(
        script.replace("split demo", f"split '{small_store}'").replace("examples/proteins.csv", "some.csv")
    )
    assert "Use ESM-2 8M, layer" in printed and "Ours" in Path("table.tex").read_text()
    assert "Kyte and Doolittle" in Path("table.html").read_text()


@pytest.mark.slow
def test_the_examples_of_targets_and_tables(typed, in_short):
    assert "against a base rate" in typed("".join(blocks(ROOT / "docs/targets.md", "sh")))
    assert "1,000 chains" in typed("".join(blocks(ROOT / "docs/tables.md", "sh")))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(checkout, in_short, page, small_store, capsys):
    Path("proteins.h5").symlink_to(small_store)
    Path("example.py").write_text("".join(blocks(page, "python")))
    runpy.run_path("example.py", run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, request):
    if "esm2" in path.read_text():
        request.getfixturevalue("esm2")
    notebook = nbformat.read(path, 4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert "site-packages" not in path.read_text()
    settings = SHORT_PROBES | (
        SHORT_TRAINING if re.search(r"\.(train|benchmark)\(", path.read_text()) else {}
    )
    lines = [f"import {name.rpartition('.')[0]}; {name} = {value}" for name, value in settings.items()]
    notebook.cells.insert(0, nbformat.v4.new_code_cell("\n".join(lines)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(path.parent)}}).execute()
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    }
    assert {"image/png", "text/html"} <= shown
