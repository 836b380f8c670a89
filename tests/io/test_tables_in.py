"""Users' tables in every container and shape, with the usual names and with their own."""

import json
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, fasta, write

import ssp_encode
from ssp_encode import DataError, UsageError, load

SEQUENCES = {"p2": "MKVLAEDLRKWF", "007": "GSYTLKVEPNG", "p1": "TDFRVQYNGKEPS"}
LABELS = {"p2": "000110000001", "007": "00000011100", "p1": "0100000011000"}
SETS = {"p2": "train", "007": "validation", "p1": "test"}
EXPECTED = [(name, SEQUENCES[name], LABELS[name], SETS[name]) for name in SEQUENCES]


def by_chain():
    rows = [(name, sequence, list(map(int, labels)), split) for name, sequence, labels, split in EXPECTED]
    return pd.DataFrame(rows, columns=["id", "sequence", "label", "split"])


def by_residue():
    rows = [
        (name, position, residue, int(label), split)
        for name, sequence, labels, split in EXPECTED
        for position, (residue, label) in enumerate(zip(sequence, labels, strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=["id", "position", "residue", "label", "split"])


def by_sites():
    sites = [[at for at, label in enumerate(labels, 1) if label == "1"] for labels in LABELS.values()]
    return by_chain().drop(columns="label").assign(sites=sites)


def saved(method, **options):
    def save(frame):
        getattr(frame, method)("table.xlsx" if method == "to_excel" else "table", **options)
        return "table.xlsx" if method == "to_excel" else "table"

    return save


CONTAINERS = {
    "frame": lambda frame: frame,
    "categories": lambda frame: frame.astype({frame.columns[0]: "category"}),
    "nullable types": lambda frame: frame.convert_dtypes(),
    "csv": saved("to_csv", index=False),
    "tsv with an index": saved("to_csv", sep="\t"),
    "workbook": saved("to_excel", index=False, startrow=2, startcol=1),
    "parquet": saved("to_parquet"),
    "json lines": saved("to_json", orient="records", lines=True),
    "json list": saved("to_json", orient="records", indent=1),
    "json columns": saved("to_json"),
    "json split": saved("to_json", orient="split"),
    "json lists": lambda frame: write("table", json.dumps(frame.to_dict("list"))),
}
SHAPES = [by_chain, by_residue, by_sites]


def chains(*data, **options):
    return [(c.id, c.sequence, c.target, c.split) for c in load(*data, **{"target": "binary", **options})]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_in_every_container(shape, container, caplog):
    frame = shape()
    assert chains(CONTAINERS[container](frame)) == EXPECTED
    assert not caplog.text

    roles = list(frame.columns)
    frame.columns = [f"My {role[::-1]}" for role in roles]
    assert (
        chains(CONTAINERS[container](frame), columns=dict(zip(roles, frame.columns, strict=True))) == EXPECTED
    )


def follow_advice(cli, *arguments):
    """Add the first --column that a refusal names, and return the labels that are then read."""
    message = cli("export", *arguments, status=1).err
    advice = shlex.split(message.rpartition("; give ")[2].partition(";")[0])[:2]
    return message, [
        json.loads(line)["target"] for line in cli("export", *arguments, *advice).out.splitlines()
    ]


@pytest.mark.parametrize(("shape", "role"), [(by_chain, "label"), (by_residue, "label"), (by_sites, "sites")])
def test_a_refusal_lists_the_columns_and_its_advice_works(cli, shape, role):
    frame = shape().rename(columns={role: "Binds DNA"})
    frame.to_csv("t.csv", index=False)
    message, labels = follow_advice(cli, "t.csv", "--target", "binary")
    assert ", ".join(frame.columns) in message and f"'{role}=Binds DNA'" in message
    assert labels == list(LABELS.values())


def test_positions_called_label_are_not_made_classes(cli):
    by_sites().rename(columns={"sites": "label"}).to_csv("t.csv", index=False)
    message, labels = follow_advice(cli, "t.csv", "--target", "binary")
    assert "--classes" not in message and labels == list(LABELS.values())


@pytest.mark.parametrize("shape", [by_chain, by_residue])
def test_a_named_target_takes_its_column(shape, caplog):
    frame = shape()
    frame["pLDDT"] = [np.multiply(labels, 40.5) for labels in frame["label"]]
    values = np.concatenate([chain.target for chain in load(frame, target="plddt=real")])
    assert values.tolist() == [40.5 * int(label) for label in "".join(LABELS.values())]
    assert "the column label is not read" in caplog.text
    caplog.clear()
    assert chains(frame) == EXPECTED
    assert "the column pLDDT is not read; to read one, give --column label=pLDDT" in caplog.text


def test_a_misspelt_column_is_refused():
    with pytest.raises(DataError, match="no table has the column fold; the DataFrame has id, sequence"):
        chains(by_chain(), columns={"split": "fold"})
    with pytest.raises(UsageError, match="unknown role of a column 'labels'"):
        chains(by_chain(), columns={"labels": "label"})


@pytest.mark.parametrize("shape", SHAPES)
def test_sets_count_under_any_name(shape):
    frame = shape().rename(columns={"split": "partition"})
    assert chains(frame) == EXPECTED
    assert {split for *_, split in chains(frame, columns={"split": None})} == {None}
    flags = {"is_test": frame["partition"] == "test", "validation": frame["partition"] == "validation"}
    assert chains(frame.drop(columns="partition").assign(**flags)) == EXPECTED
    with pytest.raises(DataError, match="partition and other could each hold the split"):
        chains(frame.assign(other="train"))


def test_a_key_that_only_late_objects_have_is_read():
    rows = [{"sequence": "MKV", "label": "010"}] * 300 + [{"sequence": "MKW", "label": "010", "set": "test"}]
    assert chains(write("t", "\n".join(map(json.dumps, rows))))[-1][3] == "test"


def test_a_set_that_varies_within_a_chain_is_refused():
    frame = by_residue()
    frame.loc[1:5, "split"] = None
    assert chains(frame) == EXPECTED
    frame.loc[5, "split"] = "test"
    with pytest.raises(
        DataError, match=r"p2: .* the column split varies within the chain: 'train' and 'test'"
    ):
        chains(frame)


def test_groups_hold_across_files():
    by_chain()[:2].assign(family=["kinase", "globin"]).to_csv("a.csv")
    by_chain()[2:].assign(family="kinase").to_csv("b.csv")
    assert load("a.csv", "b.csv", target="binary", columns={"group": "family"}).chains.group.tolist() == [
        0,
        1,
        0,
    ]


def test_chains_are_never_merged_for_want_of_an_id():
    frame = by_residue().drop(columns="split")
    for name in ("protein_id", "accession"):
        assert [chain[:3] for chain in chains(frame.rename(columns={"id": name}))] == [
            one[:3] for one in EXPECTED
        ]
    apart = frame.rename(columns={"id": "gene"}).iloc[[0, 1, 2, 18, 19]]  # no position repeats
    with pytest.raises(DataError, match="none is known to hold the id; give --column id=gene"):
        chains(apart)
    two_parts = frame.assign(pdb="1abc", chain=frame["id"].str[-1]).drop(columns="id")
    assert load(two_parts, target="binary").ids == ["1abc:2", "1abc:7", "1abc:1"]


def test_rows_without_positions_are_taken_in_order_only_if_none_is_missing():
    frame = by_residue().rename(columns={"position": "number"})
    assert chains(frame) == EXPECTED
    with pytest.raises(DataError, match="--column position=number"):
        chains(frame[::2])


def test_a_row_for_each_labelled_position_may_repeat_the_sequence():
    frame = by_residue().iloc[[1, 3]].assign(sequence=SEQUENCES["p2"])
    assert chains(frame) == [("p2", SEQUENCES["p2"], "?0?1????????", "train")]
    with pytest.raises(DataError, match="the sequences differ: residue 3"):
        chains(frame.assign(position=frame["position"] + 1))


def test_only_the_positive_residues_are_sites():
    write("s.fasta", fasta(SEQUENCES))
    positives = by_residue().query("label == 1")
    for frame in (positives, positives.drop(columns="label")):
        with pytest.raises(DataError, match="--column sites="):
            chains("s.fasta", frame)
        assert chains("s.fasta", frame, columns={"sites": "position"}) == EXPECTED


def test_labels_by_id_go_with_a_fasta_file():
    assert chains(write("s.fasta", fasta(SEQUENCES)), by_chain().drop(columns="sequence")) == EXPECTED


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_a_cell_for_each_residue(separator):
    write("t", "".join(separator.join([name, SEQUENCES[name], *LABELS[name]]) + "\n" for name in LABELS))
    assert [chain[:3] for chain in chains("t")] == [one[:3] for one in EXPECTED]


def test_a_cell_for_each_residue_of_a_single_chain():
    write("t", "\t".join(["a", "phosphorylated", *"-PP-----P---"]))
    write("s", ">a\nMSSVQQQPSPPR\n")
    (chain,) = ssp_encode.load("s", "t", target="binary", classes={"1": "P", "0": "-"})
    assert chain.target == "011000001000"


def test_columns_without_a_header_go_by_number():
    by_residue().to_csv("t", header=False, index=False)
    with pytest.raises(
        DataError, match=r"no header, so its columns go by number: 1 \(p2\), 2 \(1\), 3 \(M\)"
    ):
        chains("t")
    assert chains("t", columns={"position": 2, "residue": 3, "label": 4}) == EXPECTED


@pytest.mark.parametrize("states", [3, 8])
def test_a_data_set_reads_back_from_its_frame(small, states):
    frame = small.to_frame(states)
    renumbered = pd.array(frame["group"].factorize()[0], "Int64")
    assert load(frame).to_frame(states).equals(frame.assign(group=renumbered))


def test_a_frame_keeps_its_ids():
    model = ssp_encode.train(EXAMPLES, "psoh", 1, epochs=1)
    frame = by_chain().assign(weight=[0.5, 1.5, 2.5])  # its labels are of another target
    for given in (
        frame,
        frame.set_index("id").rename_axis("gene"),
        by_residue().set_index(["id", "position"]),
    ):
        assert [(one.id, one.sequence) for one in model.predict(given)] == list(SEQUENCES.items())
    assert [one.id for one in ssp_encode.predict(model, frame.drop(columns="id")[1:])] == ["1", "2"]

    predicted = model.predict(EXAMPLES).to_frame()
    scores = [
        ssp_encode.score(given, EXAMPLES).to_dict()["q3"] for given in (predicted, model.predict(EXAMPLES))
    ]
    assert scores[0] == scores[1]


def test_a_label_for_each_protein_is_no_obstacle_and_no_label(cli):
    by_chain().assign(label=[0, 1, 1]).to_csv("t.csv")
    assert "the column label is not read" in cli("info", "t.csv").err
    assert "none has a label for each residue" in cli("info", "t.csv", "--target", "binary", status=1).err


def test_a_damaged_parquet_file_is_refused():
    by_chain().to_parquet("t")
    Path("t").write_bytes(Path("t").read_bytes()[:-20])
    with pytest.raises(DataError, match="the Parquet file is damaged or cut short"):
        chains("t")


# Large tables go through pandas, block by block.


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(0)
    lengths = random.integers(50, 350, 800)
    names = [f"p{number}" if number < 700 else f"longer than the first {number:070}" for number in range(800)]
    return pd.DataFrame(
        {
            "id": np.repeat(names, lengths),
            "position": np.concatenate([np.arange(length) + 1 for length in lengths]),
            "residue": random.choice(list("ACDEFGHIKLMNPQRSTVWY"), lengths.sum()),
            "label": np.where(
                random.random(lengths.sum()) < 0.1, np.nan, random.normal(size=lengths.sum()).round(3)
            ),
        }
    )


def same(data, frame):
    read = data.to_frame().sort_values(["id", "position"])
    return read.reset_index(drop=True).equals(frame.sort_values(["id", "position"]).reset_index(drop=True))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ",", "lineterminator": "\r\n"},
        {"quoting": 2, "na_rep": "NA"},
        {"na_rep": "?"},
    ],
)
def test_large_tables(large, options):
    large.to_csv("t", index=False, **options)
    assert same(load("t", target="real"), large)


def test_a_large_table_that_is_shuffled_and_joined(large):
    shuffled = large.sample(frac=1, random_state=0)
    write("t", shuffled[:90_000].to_csv(index=False) + ",,,\n" + shuffled[90_000:].to_csv(index=False))
    assert same(load("t", target="real"), large)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["p,1,A"], "t:100001: the row has 3 cells"),
        (["p,1,A,1,5", "p,2,A"], "t:100001: the row has 5 cells"),
        (["p,1.5,A,1"], "t:100001: '1.5' is no position"),
        (["p,1,A,high"], "t:100001: 'high' in the column label is no number"),
        (["p,1,Z9,1"], "t:100001: 'Z9' in the column residue is no residue"),
    ],
)
def test_damage_deep_in_a_large_table_is_found(large, rows, cause):
    lines = large.to_csv(index=False).splitlines()
    write("t", "\n".join([*lines[:100_000], *rows, *lines[100_000:]]))
    with pytest.raises(DataError, match=cause):
        load("t", target="real")


def test_memory_grows_by_a_few_bytes_a_row(large):
    text = large[large["id"].str.len() < 5].to_csv(index=False, header=False)
    peaks = []
    for copies in (4, 8):
        write("t", "id,position,residue,label\n" + "".join(text.replace("p", f"{n}p") for n in range(copies)))
        tracemalloc.start()
        load("t", target="real")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 80 * 4 * text.count("\n")


@pytest.mark.parametrize("shape", [by_chain, by_residue])
def test_the_bounds_of_a_domain_are_not_taken_for_the_labels(shape):
    frame = shape().assign(start=2, end=5)
    assert chains(frame) == chains(frame.rename(columns={"label": "sites"})) == EXPECTED
    with pytest.raises(DataError, match="--column label=binds"):
        chains(by_chain().assign(start=2, end=5).rename(columns={"label": "binds"}))


@pytest.mark.parametrize("container", ["frame", "parquet", "json lines"])
def test_embeddings_are_named_and_ranges_may_be_pairs(container, caplog):
    frame = by_sites().assign(sites=[[[4, 5], [12, 12]], [[7, 9]], [[2, 2], [9, 10]]])
    frame["esm"] = [np.full((len(sequence), 4), 0.5).tolist() for sequence in frame["sequence"]]
    assert chains(CONTAINERS[container](frame)) == EXPECTED
    assert "the column esm is not read" in caplog.text
