"""Small files as today's programs write them. Their right answers follow from each format's description."""

import json

import pytest
from helpers import FIXTURES, need

CASES = json.loads((FIXTURES / "cases/expected.json").read_text(encoding="utf-8"))
# Where a case allows a refusal, these are the ones that get it.
REFUSED = {
    "fasta-case-labels",
    "fasta-one-dash",
    "h5-special-tokens",
    "labels-dash-negative",
    "labels-integers",
    "three-line-topology",
}


def fits(wanted, chain):
    scores = chain["pssm"]
    got = {**chain, "profile": bool(scores), "pssm_sum": scores and round(sum(map(sum, scores)), 2)}
    return all(
        got.get(key) in (value if isinstance(value, list) else [value]) for key, value in wanted.items()
    )


@pytest.mark.parametrize("name", CASES)
def test_case(cli, monkeypatch, name):
    case = CASES[name]
    if "credit" in case:
        need("mkdssp")
    monkeypatch.chdir(FIXTURES / "cases" / name)
    if name in REFUSED or not case.keys() & {"chains", "score"}:
        message = cli("export", *case["args"], status=1).err
        assert any(word in message for word in case["refuse"])
    elif "score" in case:
        scores = cli("score", *case["args"], "--json").json
        assert {key: scores[key] for key in case["score"]} == pytest.approx(case["score"], abs=1e-6)
    else:
        said = cli("export", *case["args"])
        chains = [json.loads(line) for line in said.out.splitlines()]
        assert len({chain["id"] for chain in chains}) == len(case["chains"])
        for wanted in case["chains"]:
            chains.remove(next(chain for chain in chains if fits(wanted, chain)))
        assert any(word in said.err for word in case.get("warn", [""]))
        for track, count in case.get("tracks", {}).items():
            assert cli("info", *case["args"], "--json").json["track_details"][track]["chains"] == count
