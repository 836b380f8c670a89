"""Labels as lists of positions, ranges, UniProt's features, DisProt's regions and GFF3."""

import json

import pytest
from helpers import fasta, write

import ssp_encode
from ssp_encode import DataError, load

SEQUENCES = {"sp|P00001|ONE_HUMAN": "MKVLAEDLRKWF", "P00002": "GSYTLKVEPNG", "P00003": "TDFRVQYNGK"}
EXPECTED = ["000111000001", "01000000000", "0000000000"]
GFF = "##gff-version 3\n##sequence-region P00003 1 10\n" + "".join(
    f"{name}\tUniProtKB\t{kind}\t{first}\t{last}\t.\t.\t.\tNote=x\t\n"
    for name, kind, first, last in [
        ("P00001", "Binding site", 4, 6),
        ("P00001", "Binding site", 12, 12),
        ("P00001", "Disulfide bond", 2, 9),
        ("P00002", "Binding site", 2, 2),
    ]
)


def labels(text, **options):
    data = load(write("s.fasta", fasta(SEQUENCES)), write("sites", text), **{"target": "binary", **options})
    return [chain.target for chain in data]


@pytest.mark.parametrize(
    "text",
    [
        "P00001\t12,4,5,6\nP00002\t2\nP00003\t\n",
        "Sites that bind\n\nP00001 4-6 12\nP00002 2\nP00003\n",
        "12,4,5,6\tP00001\tzinc finger\n2\tP00002\t\n\tP00003\t\n",
        "P00001,4,5,6,12\nP00002,2,,,\nP00003,,,,\n",
        "id,sites\nONE_HUMAN,4,5,6,12\nP00002,2\nP00003,\n",
        'id;sites\nP00001;"L4, A5, Glu6, F12"\nP00002;S2\nP00003;-\n',
        'id,sites\nP00001,"[(4, 6), (12, 12)]"\nP00002,[2]\nP00003,[]\n',
        "id,sites\nP00001,4..6\nP00002,2.0\nP00001,12\nP00003,NA\n",
        "id,start,end\nP00001,4,6\nP00002,2,2\nP00001,12,12\nP00001,5,6\nP00003,,\n",
        'Entry\tBinding site\nP00001\tBINDING 4..6; /note="as 1; BINDING 2"; BINDING >12\n'
        "P00002\tBINDING 2; BINDING P00002-2:7\nP00003\t\n",
        json.dumps({"data": [{"acc": "P00001", "regions": [{"start": 4, "end": 6}, {"start": 12, "end": 12}]},
                             {"acc": "P00002", "regions": [{"start": 2, "end": 2}]},
                             {"acc": "P00003", "regions": []}]}),
    ],
)  # fmt: skip
def test_every_way_to_list_sites(text):
    assert labels(text) == EXPECTED


def test_a_chain_that_is_not_listed_has_no_labels():
    assert labels("P00001\t4-6,12\n") == [EXPECTED[0], None, None]


@pytest.mark.parametrize(
    ("sites", "cause"),
    [
        ("4,13", "position 13 lies outside the chain, which has 12 residues"),
        ("4,99999999999999999999", "lies outside the chain"),
        ("0,4", "positions count from 1"),
        ("6-4", "the range 6-4 runs backwards"),
        ("K4", "it has K at position 4, where the sequence has L"),
        ("4,5a", "'5a' is neither a position nor a range"),
        ("-4", "'-4' is neither a position nor a range"),
    ],
)
def test_bad_sites_are_refused(sites, cause):
    with pytest.raises(DataError, match=f"sites:2: .*{cause}"):
        labels(f"id\tsites\nP00001\t{sites}\nP00002\t2\n")


def test_numbers_that_could_be_columns_are_not_taken_for_lists():
    text = "P00001\t4\t6\nP00002\t2\t3\n"
    with pytest.raises(DataError, match="--column start=NAME --column end=NAME"):
        labels(text)
    assert labels(text, columns={"start": 2, "end": 3})[:2] == ["000111000000", "01100000000"]


def test_the_user_chooses_among_types():
    with pytest.raises(
        DataError, match=r"types Binding site \(3\), Disulfide bond \(1\); choose .* --classes"
    ):
        labels(GFF)
    assert labels(GFF, classes="1=binding site") == labels(GFF, target="binding_site=binary") == EXPECTED
    assert labels(GFF, target="classes", classes="B=Binding site,S=Disulfide bond")[0] == "0S0BBB00S00B"
    assert labels(GFF, classes="1=Binding site", unknown="Disulfide bond")[0] == "0?011100?001"
    with pytest.raises(DataError, match="choose those to read"):
        labels(GFF, classes="1=Helix")


def test_gff_may_end_with_its_sequences():
    sequences = dict(zip(["P00001", "P00002", "P00003"], SEQUENCES.values(), strict=True))
    data = load(write("a.gff3", f"{GFF}##FASTA\n{fasta(sequences)}"), target="binding_site=binary")
    assert {chain.id: chain.target for chain in data} == dict(zip(sequences, EXPECTED, strict=True))


def test_deeptmhmms_regions_are_predictions():
    text = "##gff-version 3\n# P00002 Length: 11\n# P00002 Number of predicted TMRs: 1\n"
    text += "P00002\tinside\t1\t3\t\t\t\t\nP00002\tTMhelix\t4\t11\t\t\t\t\n//\n"
    truth = load(
        write("t", ">P00002\nGSYTLKVEPNG\nIIIIMMMMMMM\n"), target="classes", classes="I=inside,M=TMhelix"
    )
    assert ssp_encode.score(write("TMRs.gff3", text), truth).to_dict()["accuracy"] == pytest.approx(10 / 11)


def test_disprots_regions():
    header = "acc\tname\tdisprot_id\tstart\tend\tterm\tregion_sequence\tconfidence\tobsolete\n"
    rows = [
        "P00001\tOne\tDP1\t2\t6\tdisorder\tKVLAE\n",
        "P00001\tOne\tDP1\t6\t8\torder\tEDL\n",
        "P00002\tTwo\tDP2\t1\t4\tprotein binding\tGSYT\n",
    ]
    text = header + "".join(rows)
    assert labels(text, target="disorder=binary") == ["011111000000", "00000000000", None]
    assert labels(text, classes="1=disorder,0=order")[0] == "01111?000000"
    with pytest.raises(DataError, match="it has W at position 4, where the sequence has L"):
        labels(text.replace("KVLAE", "KVWAE"), target="disorder=binary")
    with pytest.raises(DataError, match=r"the labels are those of DP1, DP2, but the chains .* --column id="):
        labels(text, target="disorder=binary", columns={"id": "disprot_id"})


def test_uniprots_bonds_and_unknown_ends():
    text = (
        "Entry\tDisulfide bond\tSignal peptide\nP00001\tDISULFID 2..9\tSIGNAL 3..?\nP00002\t\tSIGNAL ?..4\n"
    )
    assert labels(text, target="disulfide_bond=binary")[:2] == ["010000001000", "00000000000"]
    assert labels(text, target="signal_peptide=binary")[:2] == ["001?????????", "???10000000"]


def test_sites_need_sequences_and_a_declared_target():
    path = write("sites", "P00001\t4-6,12\n")
    with pytest.raises(DataError, match="its sites need a sequence"):
        load(path, target="binary")
    with pytest.raises(DataError, match="it lists sites or regions; read them with --target binary"):
        load(path)
