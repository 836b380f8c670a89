"""Other people's real files, against answers that were worked out independently."""

import json
from collections import Counter

import numpy as np
import pytest
from helpers import ORDER

from ssp_encode import DataError, load, rank
from ssp_encode.formats.record import ReadOptions
from ssp_encode.formats.registry import read_records, recognise
from ssp_encode.formats.source import Source

CAUSES = {"pssm/26191.pssm": "not a PSI-BLAST PSSM", "barton/6acn.concise": "753 residues but .* 754 labels"}


def facts(path):
    source = Source(path)
    records = read_records(source, recognise(source, ReadOptions()), ReadOptions())
    assert not any(record.fault for record in records)
    first, letters = records[0], b"".join(record.sequence or b"" for record in records).decode()
    labels = b"".join(record.labels or record.mask or b"" for record in records).decode()
    dssp = path.parent.name.startswith("dssp")
    found = {
        "chains": len(records),
        "residues": sum(map(len, records)),
        "first_id": first.id.rpartition(":")[2] if dssp else None if path.suffix == ".csv" else first.id,
        "first_sequence": (first.sequence or b"")[:30].decode(),
        "first_labels": (first.labels or first.mask or b"")[:30].decode(),
        "nonstandard": Counter(letter for letter in letters if letter not in ORDER),
        "states": Counter(labels.replace("C", " ") if dssp else labels),
        "unresolved": sum((record.mask or b"").count(b"0") for record in records),
        "chain_lengths": {record.name[-1]: len(record) for record in records},
        "breaks_within_chains": sum(len(record.breaks) for record in records),
    }
    if first.tracks:
        scale = 100 if path.suffix == ".mtx" else 1
        scores = np.rint(first.tracks["pssm"] * scale)
        found |= {
            "score_sum": scores.sum(),
            "first_scores": scores[0].tolist(),
            "score_range": [scores.min(), scores.max()],
        }
    if "freq" in (first.tracks or ()):
        freq = first.tracks["freq"]
        found |= {"percent_sum": freq.sum(), "zero_percent_rows": (freq.sum(axis=1) == 0).sum()}
        found["frequency_sum"] = pytest.approx(freq.sum(), abs=0.01)
        found["first_row"] = pytest.approx(
            {ORDER[at]: freq[0, at] for at in np.flatnonzero(freq[0])}, abs=2e-4
        )
    return found


def test_every_format_sample(benchmark):
    expected = json.loads((benchmark / "formats/expected.json").read_text())
    assert len(expected) == 41
    for name, answer in expected.items():
        if "error" in answer:
            with pytest.raises(DataError, match=CAUSES[name]):
                load(benchmark / "formats" / name)
            continue
        found = facts(benchmark / "formats" / name)
        keys = found.keys() & answer.keys()
        assert {key: found[key] for key in keys} == {key: answer[key] for key in keys}, name


@pytest.mark.parametrize(
    ("folder", "chains"),
    [("jpred4", 1507), ("jpred4_swissprot", 1200), ("netsurfp", 11156), ("test_sets", 676), ("cb513", 513)],
)
def test_every_folder_loads_and_ranks(benchmark, folder, chains):
    data = load(benchmark / folder)
    assert len(data) == chains
    assert rank(data, windows=[1, 5], intervals=False).recommended.window == 5


def test_rs126_names_its_damaged_chain(benchmark, cli):
    assert "6acn" in cli("rank", benchmark / "rs126", status=1).err
    assert cli("rank", benchmark / "rs126", "--skip-bad", "--windows", 5, "--json").json["chains"] == 125
