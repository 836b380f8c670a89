import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, fasta, need, write
from playwright.sync_api import sync_playwright

from ssp_encode import rank, save

NAME = "<script>alert(1)</script>$_$"


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "figures"), [("rank", 3), ("validate", 1), ("score", 1), ("compare", 2)])
def test_the_page_is_self_contained_and_names_stay_text(cli, browser, small, kind, figures):
    data = small.with_chains(ids=np.array([NAME, *small.ids[1:]], object))
    store = "<script>$_$.h5"
    save(data, store)
    write("predicted", fasta({chain.id: chain.states[::-1] for chain in data}))
    tables = [shutil.copy(EXAMPLES / "composition.csv", name) for name in ("<script>$_$.csv", "other.csv")]
    arguments = {
        "rank": [store, "--windows", "1,5"],
        "validate": [store, "--windows", "1,5", "--top", 3, "--folds", 2, "--epochs", 1, "--no-cache"],
        "score": ["predicted", "--truth", store],
        "compare": [*tables, "--target", "class", "--methods", "original,fs-lr", "--folds", 2, "-j", 1],
    }
    summary = cli(kind, *arguments[kind], "--report", "r.html", "--json").json["summary"]

    page = browser.new_page(offline=True)
    requests = []
    trouble = []
    address = Path("r.html").absolute().as_uri()
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: trouble.append(message))
    page.goto(address)
    assert (trouble, [url for url in requests if not url.startswith("data:")]) == ([], [address])
    assert page.locator("script").count() == 0
    assert (NAME if kind == "score" else "<script>") in page.text_content("body")
    assert page.locator("p").first.inner_text() == summary
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * figures
    assert "seed 0" in page.inner_text(".methods") and page.inner_text("pre").startswith(
        f"ssp-encode {kind} "
    )


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_plot_formats(cli, name, start):
    cli("rank", EXAMPLES, "--windows", "1,3", "--plot", name)
    assert Path(name).read_bytes().startswith(start)
    assert "--force" in cli("rank", EXAMPLES, "--plot", name, status=1).err


def test_a_report_without_signal(cli):
    assert (
        "No setting"
        in cli("rank", EXAMPLES, "--windows", 101, "--encoders", "psoh", "--report", "r.html").out
    )
    assert "No setting carries signal" in Path("r.html").read_text()


def test_the_figure_shows_the_scores_and_notebooks_can_display_both(small):
    ranking = rank(small, ["psoh", "pssm"], [1, 5], intervals=False)
    figure = ranking.plot()
    assert figure.axes[-1].lines[1].get_ydata() == pytest.approx(
        100 * ranking.to_frame().heldout_num[2:].to_numpy()
    )
    assert figure._repr_png_().startswith(b"\x89PNG") and "Use PSSM" in ranking._repr_html_()


def test_csv_cells_are_no_formulas_and_the_terminal_gets_no_escapes(cli):
    write("t", ">=cmd()\nMKVLAWDRYN\nCHHHCEEECC\n>\x1b[31mred\nMKVLAWDRYA\nCHHHCEEECC\n")
    out = cli("score", "t", "--truth", "t", "--per-chain", "--csv", "s.csv").out
    assert Path("s.csv").read_text().splitlines()[1].startswith("'=cmd(),10,1.0")
    assert "\\x1b[31mred" in out and "\x1b" not in out
