from pathlib import Path

import pytest
from helpers import fasta, write

from ssp_encode import score


def shifted(data, by):
    return {chain.id: ("C" * by + chain.states.replace("?", "C"))[:-by] for chain in data}


def test_three_predictors(cli, small, small_store):
    paths = [write(f"{by}.fasta", fasta(shifted(small, by))) for by in (1, 2, 3)]
    listed = cli("score", *paths, "--truth", small_store, "--json").json
    versus = cli(
        "score", paths[0], "--versus", paths[1], "--versus", paths[2], "--truth", small_store, "--json"
    ).json
    held = score([shifted(small, by) for by in (1, 2, 3)], small).to_dict()
    alone = [score(path, small).to_dict()["q3"] for path in paths]
    for result in (listed, versus, held):
        assert [result["q3"], *(rival["q3"] for rival in result["rivals"])] == alone
        gain = result["rivals"][1]["difference"]["q3"]
        assert gain["value"] == pytest.approx(alone[0] - alone[2])
        assert gain["p_value"] == 2 * gain["p_uncorrected"]


def test_versus_shows_both_chain_by_chain(small):
    result = score(shifted(small, 1), small, versus=shifted(small, 3))
    frame = result.to_frame()
    points = result.plot().axes[0].lines[0]
    assert list(frame["q3_2"]) == list(score(shifted(small, 3), small).to_frame()["q3"])
    assert points.get_xdata() == pytest.approx(100 * frame["q3_2"].to_numpy())
    assert points.get_ydata() == pytest.approx(100 * frame["q3"].to_numpy())


def test_notes_reach_the_json_and_the_report_even_when_quiet(cli, small, small_store):
    write("p.fasta", fasta(shifted(small, 1) | {"stranger": "CHHC"}))
    ended = cli("score", "p.fasta", "--truth", small_store, "--json", "--report", "r.html", "-qq")
    (note,) = ended.json["notes"]
    assert "stranger" in note and note in Path("r.html").read_text() and not ended.err
