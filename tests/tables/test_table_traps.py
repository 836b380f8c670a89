"""Tables as pandas and spreadsheets leave them, and tables beyond the limits."""

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, ORDER, write

import ssp_encode
from ssp_encode import DataError, ParseError, Table, load, metrics, read_table
from ssp_encode.association import AssoRep, association_matrix

TABLE = pd.read_csv(EXAMPLES / "composition.csv")
CODES = pd.factorize(TABLE["class"])[0]
PROPERTIES = pd.DataFrame({"aa": list(ORDER), "oily": [4 * (a in "AVILMFWC") for a in ORDER]})


def test_a_saved_index_is_left_out_under_any_of_its_names(caplog):
    TABLE.sort_values("class").reset_index().to_csv("once.csv")
    pd.read_csv("once.csv").to_csv("twice.csv")
    assert read_table("twice.csv", "class").columns == tuple(TABLE.columns[:-1])
    assert "'Unnamed: 0'" in caplog.text and "'index'" in caplog.text


def test_a_measurement_called_index_stays_and_a_row_count_is_no_feature(caplog):
    with_gaps = np.delete(np.arange(1001, 1331), np.s_[::11])
    TABLE.assign(index=TABLE.A, n=range(1, 301), sample=with_gaps[::-1]).to_csv("t.csv", index=False)
    assert read_table("t.csv", "class").columns[-1] == "index"
    assert "('n') counts the rows" in caplog.text


def test_a_word_is_one_class_in_any_case_and_a_letter_is_not():
    rows = "".join(
        f"{number % 7},{name}\n" for number, name in enumerate(["yes", "Yes", "NO", "no", "a", "A"] * 3)
    )
    assert set(read_table(write("t.csv", f"x,class\n{rows}"), "class").labels) == {"yes", "NO", "a", "A"}


def test_a_property_tables_index_percentages_and_text(caplog):
    PROPERTIES.assign(buried=[f"{n}%" for n in range(20)], mass="89 Da").to_csv("p.csv")
    (chain,) = load(write("s", ">s\nAV\n"), tracks={"p": "p.csv"})
    assert chain.tracks["p"].tolist() == [[4, 0], [4, 0.19]]
    assert "text column 'mass'" in caplog.text


def test_percentages_with_a_decimal_comma():
    assert read_table(write("t", "x;y\n12,5 %;a\n3%;b\n"), "y").features.tolist() == [[0.125], [0.03]]


@pytest.mark.parametrize(("target", "header"), [("21", True), ("beta", True), (TABLE["class"][0], False)])
def test_a_target_that_names_a_cell(target, header):
    classes = CODES if target == "21" else TABLE["class"]
    TABLE.assign(sex=np.arange(300) % 2 + 20, **{"class": classes}).to_csv(
        "t.csv", index=False, header=header
    )
    with pytest.raises(ParseError, match=f"no column is called '{target}'"):
        read_table("t.csv", target)


def test_numbered_columns_are_a_header():
    pd.DataFrame(np.c_[TABLE.A, CODES]).astype({1: int}).to_csv("t.csv", index=False)
    assert read_table("t.csv", "1").features.shape == (300, 1)


def test_one_class_in_two_spellings(caplog):
    classes = [f"{code}.0" if row > 150 else f"{code}" for row, code in enumerate(CODES)]
    TABLE.assign(**{"class": classes}).to_csv("t.csv", index=False)
    assert pd.factorize(read_table("t.csv", "class").labels)[0].tolist() == CODES.tolist()
    read_table(write("u.csv", "x,y\n1,all beta\n2,all_beta\n3,1.1\n4,1.10\n"), "y")
    assert "'all beta' and 'all_beta' differ only in spelling" in caplog.text and "1.10" not in caplog.text


def test_a_text_is_one_name():
    with pytest.raises(ParseError, match="no column ar"):
        read_table(EXAMPLES / "composition.csv", "class", ignore="AR")
    table = read_table(EXAMPLES / "composition.csv", "class")
    result = ssp_encode.compare(table, methods="original", folds=np.int64(2), seed=np.int64(1), jobs=1)
    assert result.to_frame().method.tolist() == ["original"]


@pytest.mark.parametrize(
    ("classes", "cause"),
    [(np.linspace(0, 1, 300), "must hold classes"), (TABLE["class"].replace("beta", "num"), "called num")],
)
def test_score_table_needs_classes(classes, cause):
    with pytest.raises(DataError, match=cause):
        metrics.score_table(TABLE[list(ORDER)], classes)


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_extreme_columns_give_the_unscaled_result_or_a_refusal(factor):
    plain = TABLE[["A", "L"]].to_numpy()
    extreme = plain * [1, factor]
    for method in ("pearson", "dcor", "spearman"):
        np.testing.assert_allclose(association_matrix(extreme, method), association_matrix(plain, method))
    assert metrics.score_table(extreme, CODES)["wcrm"] == pytest.approx(
        metrics.score_table(plain, CODES)["wcrm"]
    )
    with pytest.raises(DataError, match=r"column 1 .* rescale"):
        AssoRep().fit(extreme)
    with pytest.raises(DataError, match=r"column 'L' .* rescale"):
        ssp_encode.compare([Table("t", extreme, CODES, ["A", "L"])])
