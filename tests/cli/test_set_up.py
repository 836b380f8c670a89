"""The script that prepares .venv."""

import shutil
import subprocess
from pathlib import Path

from helpers import ROOT, need, write


def test_it_goes_on_where_the_pinned_torch_has_no_wheel():
    need("bash")
    shutil.copytree(ROOT / "scripts", "scripts")
    write("pyproject.toml", "")
    write(".venv/bin/pip", "").chmod(0o755)
    python = '#!/bin/sh\necho "$*" >> log\ncase "$*" in *torch*) exit 1 ;; esac\n'
    write(".venv/bin/python", python).chmod(0o755)
    subprocess.run(["scripts/run", "train"], check=True)
    *_, pinned, ranged, command = Path("log").read_text().splitlines()
    assert "torch==" in pinned and ranged.endswith(".[train]") and command.endswith("ssp_encode train")
