"""The installed program."""

import importlib.metadata
import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from helpers import EXAMPLES, ROOT, start
from packaging.requirements import Requirement

from ssp_encode.choices import SHIPPED
from ssp_encode.cli.application import commands


@pytest.mark.parametrize("command", commands.commands)
def test_help_has_an_example(cli, command):
    assert f"  ssp-encode {command} " in cli(command, "--help").out.partition("Example")[2]


def test_help_imports_nothing_heavy():
    code = "import sys\nfrom ssp_encode.cli import main\ntry: main()\nfinally: print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "ssp_encode.cli.tables" in modules
    assert not {"numpy", "scipy", "pandas", "torch", "rich", "h5py", "Bio"}.intersection(modules)


def test_a_closed_pipe_gives_no_traceback():
    process = start("export", "demo", "--format", "jsonl", "-qq")
    assert list(json.loads(process.stdout.readline()))[:5] == ["id", "sequence", "states", "pssm", "freq"]
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()


def test_piped_output_is_plain():
    out, err = start("rank", EXAMPLES, "--windows", "1,3").communicate()
    assert "\x1b" not in out + err and "note:" not in out and out.startswith("Use ")


def link_requirements(requirements, packages):
    """Link these packages and all that they require into a folder. Installing them takes a minute."""
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        package = importlib.metadata.distribution(requirement.name)
        names = {file.parts[0] for file in package.files} - {"..", "__pycache__"}
        new = [name for name in names if not (packages / name).exists()]
        for name in new:
            (packages / name).symlink_to(package.locate_file(name))
        if new:
            link_requirements(package.requires or (), packages)


@pytest.mark.slow
def test_the_wheel_runs_in_a_new_environment_without_torch():
    shutil.copytree(ROOT / "ssp_encode", "source/ssp_encode", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "source"],
        check=True,
        capture_output=True,
    )
    (wheel,) = Path("dist").glob("*.whl")
    shipped = {f"ssp_encode/shipped/{name}.model" for name in SHIPPED}
    assert {"ssp_encode/py.typed", *shipped} <= set(zipfile.ZipFile(wheel).namelist())
    assert wheel.stat().st_size < 15_000_000
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "new"], check=True)
    install = [sys.executable, "-m", "pip", "--python", "new/bin/python", "install", "--no-deps", wheel]
    subprocess.run(install, check=True, capture_output=True)
    (packages,) = Path("new").glob("lib/*/site-packages")
    link_requirements(
        tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], packages
    )

    def program(*arguments):
        return subprocess.run(["new/bin/ssp-encode", *arguments], capture_output=True, text=True)

    ranking = program("rank", "demo", "--windows", "1,3", "--report", "r.html")
    assert "Use PSSM at window" in ranking.stdout
    assert program("train", "demo", "--model", "cnn", "-o", "m").stderr.endswith("pip install '.[train]'\n")
    (line,) = program("rank", "demo", "--encoders", "onehot,esm2-8m").stderr.splitlines()
    assert line.endswith("pip install '.[embed]'")
