"""An export reads back as the same data, or a note says what its format cannot hold."""

import pytest
from helpers import EXAMPLES, write

from ssp_encode import load


@pytest.mark.parametrize("options", ["npz", "csv", "jsonl --states 8", "jsonl", "three-line"])
def test_the_rule_survives(cli, options):
    cli("import", EXAMPLES, "--reduction", "H/E", "-o", "he.h5")
    cli("export", "he.h5", "--format", *options.split(), "-o", "out")
    helix = sum(line.count("H") for line in (EXAMPLES / "labels.fasta").read_text().split() if line[0] != ">")
    assert load("out").info()["states"]["H"] == helix


@pytest.mark.parametrize(
    ("options", "lost", "held"),
    [
        ("three-line", ["chain breaks", "eight states"], "rule"),
        ("three-line --states 8", ["chain breaks", "--reduction H/E"], "eight states"),
        ("fasta", ["the labels"], "eight states"),
        ("jsonl", ["eight states"], "breaks"),
        ("csv", [], "cannot hold"),
    ],
)
def test_a_note_names_what_is_lost(cli, options, lost, held):
    write("b.csv", "id,input,dssp8,breaks\na,ACDEF,HHGCC,2\n")
    said = cli("export", "b.csv", "--reduction", "H/E", "--format", *options.split()).err
    assert all(words in said for words in lost) and held not in said


def test_tracks_and_groups_are_named(cli):
    said = cli("export", "demo", "--format", "three-line").err
    assert "the homology groups, the track pssm, the track freq" in said
