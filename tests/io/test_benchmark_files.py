"""Other people's real files, against answers that were worked out independently."""

import json
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from helpers import ORDER

from ssp_encode import DataError, load, rank
from ssp_encode.dataset.profiles import alignment_frequencies
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.io.formats.alignments import from_rows
from ssp_encode.io.formats.dssp import dssp_residues
from ssp_encode.io.formats.registry import read_records, recognise, table_format
from ssp_encode.io.formats.source import Source

CAUSES = {"pssm/26191.pssm": "not a PSI-BLAST PSSM", "barton/6acn.concise": "753 residues but .* 754 labels"}
# Keys of an answer that describe the sample, and are no result of reading it.
NOTES = {"format", "note", "source", "licence", "cut", "derived", "checked_with", "score_width"}
# Columns that no reader takes: a predictor's confidence and probabilities, and HH-suite's diversity.
UNREAD = {
    "hhm": {"first_row_neff"},
    "jnet": {"confidence_sum"},
    "psipred_horiz": {"confidence_sum"},
    "psipred_ss2": {"first_row"},
}


def record_facts(path, records):
    first = records[0]
    letters = b"".join(record.sequence or b"" for record in records).decode()
    labels = b"".join(record.labels or record.mask or b"" for record in records).decode()
    is_dssp = path.parent.name.startswith("dssp")
    flip_headers = {
        "train": "SET=train VALIDATION=False",
        "validation": "SET=train VALIDATION=True",
        "test": "SET=test VALIDATION=False",
    }
    return {
        "chains": len(records),
        "residues": sum(map(len, records)),
        "first_id": first.id.rpartition(":")[2] if is_dssp else None if path.suffix == ".csv" else first.id,
        "first_sequence": (first.sequence or b"")[:30].decode(),
        "first_labels": (first.labels or first.mask or b"")[:30].decode(),
        "nonstandard": Counter(letter for letter in letters if letter not in ORDER),
        "states": Counter(labels.replace("C", " ") if is_dssp else labels),
        "unresolved": sum((record.mask or b"").count(b"0") for record in records),
        "chain_lengths": {record.name[-1]: len(record) for record in records},
        "breaks_within_chains": sum(len(record.breaks) for record in records),
        "sets": Counter(flip_headers.get(record.split) for record in records),
    }


def profile_facts(path, tracks):
    scores = np.rint(tracks["pssm"] * (100 if path.suffix == ".mtx" else 1))
    found = {
        "score_sum": scores.sum(),
        "first_scores": scores[0].tolist(),
        "score_range": [scores.min(), scores.max()],
    }
    if "freq" in tracks:
        freq = tracks["freq"]
        first_row = {ORDER[column]: freq[0, column] for column in np.flatnonzero(freq[0])}
        found |= {
            "percent_sum": freq.sum(),
            "zero_percent_rows": (freq.sum(axis=1) == 0).sum(),
            "frequency_sum": pytest.approx(freq.sum(), abs=0.01),
            "first_row": pytest.approx(first_row, abs=2e-4),
        }
    return found


def dssp_facts(source):
    residues = list(dssp_residues(source))
    cysteines = [residue for residue in residues if residue.letter == "C"]
    return {
        "insertion_codes": sum(residue.number[-1].isalpha() for residue in residues),
        "lower_case_cys": sum(source.lines[residue.line - 1][13] != "C" for residue in cysteines),
    }


def csv_facts(path):
    """Read the table with one mask column at a time, and with the three-state labels alone."""
    table = pd.read_csv(path, skipinitialspace=True)

    def read(*columns):
        table[["input", *columns]].to_csv("part.csv", index=False)
        return load("part.csv").info()

    return {
        "states3": read("dssp3")["states"],
        "resolved": read("dssp8", "disorder")["scored_residues"],
        "cb513_mask_ones": read("dssp8", "cb513_mask")["scored_residues"],
    }


def facts(path):
    source = Source(path)
    # A record keeps an alignment's profile only, so its rows are watched on their way there.
    with (
        patch("ssp_encode.io.formats.profiles.alignment_frequencies", wraps=alignment_frequencies) as weighed,
        patch("ssp_encode.io.formats.alignments.from_rows", wraps=from_rows) as aligned_rows,
    ):
        options = ReadOptions()
        records = read_records(source, recognise(source, options) or table_format(source, options), options)
    assert not any(record.fault for record in records)
    found = record_facts(path, records)
    if records[0].tracks:
        found |= profile_facts(path, records[0].tracks)
    if weighed.called:
        (rows,) = weighed.call_args.args
        found |= {"depth": len(rows), "gaps_in_query_columns": np.isin(rows, list(b"-.")).sum()}
    if call := aligned_rows.call_args:
        found["columns"] = len(call.args[1][0].letters)
    if path.parent.name == "dssp":
        found |= dssp_facts(source)
    if path.suffix == ".csv":
        found |= csv_facts(path)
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
        keys = answer.keys() - NOTES - UNREAD.get(answer["format"], set())
        assert {key: found.get(key, "missing") for key in keys} == {key: answer[key] for key in keys}, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "chains"),
    [("jpred4", 1507), ("jpred4_swissprot", 1200), ("netsurfp", 11156), ("test_sets", 676), ("cb513", 513)],
)
def test_every_folder_loads_and_ranks(benchmark, folder, chains):
    data = load(benchmark / folder)
    assert len(data) == chains
    assert rank(data, windows=[1, 5], intervals=False, probe="none", groups=False).recommended.window == 5


def test_rs126_names_its_damaged_chain(benchmark, cli):
    assert "6acn" in cli("rank", benchmark / "rs126", status=1).err
    assert cli("rank", benchmark / "rs126", "--skip-bad", "--windows", 5, "--json").json["chains"] == 125
