import hashlib
import itertools
from pathlib import Path

import pytest
from PIL import Image

from ssp_encode import __version__
from ssp_encode.report.figures import Forest, ForestRow
from ssp_encode.report.style import palette

QUICK = ["--encoders", "psoh,pssm", "--windows", "1,5", "--probe", "none"]


def test_several_files_at_a_chosen_width(cli, small_store):
    plots = itertools.chain(*(["--plot", f"figure.{kind}"] for kind in ("png", "tiff", "pdf")))
    cli("rank", small_store, *QUICK, *plots, "--plot-width", "85mm")
    for name in ("figure.png", "figure.tiff"):
        with Image.open(name) as image:
            assert image.info["dpi"][0] == pytest.approx(300, abs=0.1)
            assert image.width == pytest.approx(300 * 85 / 25.4, abs=1)
    pdf = Path("figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("count", [2, 7, 8, 40])
def test_colours_do_not_repeat(count):
    assert len(set(palette(count))) == count


def test_a_bad_width_is_refused_before_any_work(cli):
    assert "column, page" in cli("rank", "missing", "--plot", "a.png", "--plot-width", "85", status=2).err


def test_the_report_holds_all_that_it_takes_to_repeat_it(cli, small_store):
    cli("validate", small_store, *QUICK, "--folds", 2, "--epochs", 2, "--no-cache", "--report", "report.html")
    page = Path("report.html").read_text()
    assert hashlib.sha256(small_store.read_bytes()).hexdigest() in page
    for words in ("ssp-encode validate", __version__, "75 ReLU units", "2 epochs", "Decoupled weight decay"):
        assert words in page


def test_letters_that_no_font_has_are_named(caplog):
    """No font has a letter of Unicode's last private plane."""
    Forest([ForestRow("Q3 \U0010fffd", 0.5, None)], "score", 100).figure()
    assert "no font at hand has the letters \U0010fffd" in caplog.text
    caplog.clear()
    Forest([ForestRow("ρ × α", 0.5, None)], "score", 100).figure()
    assert caplog.text == ""
