from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from graphviz_tools.tables import read_inputs, sample_inputs
from tests.programs import mil, small_ranker

X = np.array([[1.5, 2], [3, np.nan], [5, 6]])
FRAME = pd.DataFrame({"item": ["p", "q", "r"], "age": X[:, 0], "clicks": X[:, 1]})


def several():
    return mil("dense: fp32[?, 2], kind: int32[?], price: fp32[?, 1]", "y: fp32[?, 2] = mul(x=dense, y=price)", out="y")


def test_every_form_of_input_gives_the_same_array(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.savez(tmp_path / "named.npz", x=X)
    np.savez(tmp_path / "unnamed.npz", X)
    FRAME.to_csv(tmp_path / "x.csv")
    FRAME.to_parquet(tmp_path / "x.parquet")
    forms = [X, X.tolist(), [X], {"x": X}, FRAME, [FRAME], {"x": FRAME}, {"x": tmp_path / "x.csv"}, *tmp_path.iterdir()]
    for form in forms:
        np.testing.assert_array_equal(read_inputs(small_ranker(), form)["x"], X)


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (FRAME, ("p", "q", "r")),
        (FRAME.set_index("item"), ("p", "q", "r")),
        (FRAME[["age", "clicks", "item"]], ("p", "q", "r")),
        (FRAME.set_axis([7, 8, 9]), ("p", "q", "r")),
        (FRAME.assign(market="eu"), ("p", "q", "r")),
        (FRAME.assign(item=[7, 8, 9]).rename(columns={"item": "doc_id"}), (7, 8, 9)),
        (FRAME.drop(columns="item"), None),
        (FRAME.convert_dtypes(), ("p", "q", "r")),
    ],
)
def test_ids_and_feature_names_are_found(frame, ids):
    inputs = read_inputs(small_ranker(), frame)
    assert (inputs.ids, inputs.features, inputs.rows) == (ids, {"x": ("age", "clicks")}, 3)
    np.testing.assert_array_equal(inputs["x"], X)


@pytest.mark.parametrize(
    "dense", [{"dense": list(X)}, {"dense_1": X[:, 1], "dense_0": X[:, 0]}, {"Dense": ["[1.5, 2]", "[3 nan]", "[5,6]"]}]
)
def test_columns_go_by_input_name(dense):
    inputs = read_inputs(several(), pd.DataFrame({"id": [4, 5, 6], "price": [7, 8, 9], **dense, "kind": [1.0, 0, 2]}))
    np.testing.assert_array_equal(inputs["dense"], X)
    assert (inputs["price"].tolist(), inputs["kind"].dtype, inputs.ids) == ([[7], [8], [9]], np.int32, (4, 5, 6))


def test_tables_in_a_dict_are_lined_up_by_id():
    price = pd.Series([9, 7, 8], index=["r", "p", "q"], name="euros")
    inputs = read_inputs(several(), {"dense": FRAME, "price": price, "kind": [0, 1, 2]})
    assert inputs["price"].ravel().tolist() == [7, 8, 9]
    assert inputs.features == {"dense": ("age", "clicks"), "price": ("euros",)}
    with pytest.raises(gt.InputError, match="lacks q"):
        read_inputs(several(), {"dense": FRAME, "price": price.rename({"q": "z"}), "kind": [0, 1, 2]})


def test_an_extra_key_is_a_note():
    (note,) = read_inputs(small_ranker(), {"x": X, "token_type_ids": X}).findings
    assert note.severity == "note"
    assert "token_type_ids" in note.message


GOOD = {"dense": X, "kind": [0, 1, 2], "price": [1, 2, 3]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (GOOD | {"dense": np.ones((3, 5))}, r"dense must be fp32\[\?, 2\], but has shape \[3, 5\]"),
        (GOOD | {"dense": np.ones(2)}, "add the row axis"),
        (GOOD | {"dense": [[1, 2], [3]]}, "not all of one length"),
        (GOOD | {"dense": [["a", "b"]]}, "must be numbers.*'a'"),
        (GOOD | {"kind": [0, 1.5, 2]}, r"whole numbers.*cell \[1\] is 1.5"),
        (GOOD | {"kind": [0, 2**31, 2]}, "2147483647, but cell"),
        (GOOD | {"kind": np.float32([0, 2**31, 2])}, "2147483647, but cell"),
        (GOOD | {"kind": [0, np.nan, 2]}, "empty"),
        ({"dense": X, "kind": [0, 1, 2], "prize": [1, 2, 3]}, r"Did you mean 'price'.*takes dense: fp32\[\?, 2\]"),
        ({"dense": X}, "No value was given for kind, price"),
        (X, "as a dict"),
        ([X], "holds 1 input"),
        (FRAME, "no column for dense"),
        (None, "No value was given"),
        ("nowhere.csv", "no input file"),
    ],
)
def test_wrong_inputs_say_what_the_program_expects(given, message):
    with pytest.raises(gt.InputError, match=message):
        gt.run(several(), given)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(label=1), "needs 2 numbers, but the table has 3"),
        (FRAME.drop(columns="age"), "needs 2 numbers, but the table has 1"),
        (pd.DataFrame({"id": [1, 2], "age": [3, 4]}), "has 1 beside the ids in id"),
        (FRAME.assign(age=[1, "2x", 3]), r"Column age, row 2 \(q\): '2x' is not a number"),
        (FRAME.iloc[:0], "no rows"),
    ],
)
def test_a_table_that_does_not_fit_is_not_guessed_at(frame, message):
    with pytest.raises(gt.InputError, match=message):
        gt.run(small_ranker(), frame)


def test_pickles_and_huge_arrays_are_not_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(gt.InputError, match="pickled"):
        gt.run(small_ranker(), tmp_path / "objects.npy")
    with (tmp_path / "huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2)})
    with pytest.raises(gt.InputError, match="file_bytes"):
        gt.run(small_ranker(), tmp_path / "huge.npy")


def test_samples_are_seeded_and_say_so():
    first, again, other = (sample_inputs(several(), seed) for seed in (1, 1, 2))
    assert np.array_equal(first["dense"], again["dense"])
    assert not np.array_equal(first["dense"], other["dense"])
    assert [finding.kind for finding in gt.run(several(), first).findings] == ["sampled"]


def test_a_sorted_series_is_lined_up_with_an_unsorted_one():
    program = mil("a: fp32[?], b: fp32[?]", "y: fp32[?] = sub(x=a, y=b)", out="y")
    table = pd.DataFrame({"a": [1, 2, 3], "b": [30, 10, 20]})
    scores = gt.scores(gt.run(program, {"a": table.a, "b": table.b.sort_values()}))
    assert scores["y"].to_dict() == {0: -29, 1: -8, 2: -17}


def test_a_column_of_decimals_is_a_feature():
    frame = pd.DataFrame({"age": [Decimal("1.5"), Decimal(3)], "clicks": [2, 4]})
    assert read_inputs(small_ranker(), frame)["x"].tolist() == [[1.5, 2], [3, 4]]


def test_a_gap_in_a_vector_is_nan():
    np.testing.assert_array_equal(
        read_inputs(several(), {"dense": pd.Series(["[,2]"]), "kind": [1], "price": [1]})["dense"], [[np.nan, 2]]
    )


def test_repeated_ids_still_label_a_filtered_table():
    assert read_inputs(small_ranker(), FRAME.iloc[[2, 0, 2]].set_axis([5, 6, 7])).ids == ("r", "p", "r")


@pytest.mark.parametrize("given", [np.array([1.5], ">f8"), np.array([1.5], np.longdouble), [10**400]])
def test_no_kind_of_number_slips_into_an_integer_input(given):
    with pytest.raises(gt.InputError, match=r"whole numbers|too large"):
        gt.run(mil("x: int32[?]", "y: int32[?] = abs(x=x)", out="y"), {"x": given})


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_vector_that_all_candidates_share_gives_neither_ids_nor_rows(rows):
    program = mil("x: fp32[4, 2], q: fp32[2]", "y: fp32[4, 2] = mul(x=x, y=q)", out="y")
    table = pd.DataFrame({"u": range(rows), "v": 1}, index=list("abcde"[:rows]))
    scores = gt.scores(gt.run(program, {"x": table, "q": pd.Series({"u": 10, "v": 1})}))
    assert scores["y[0]"].to_dict() == {name: 10 * row for row, name in enumerate(table.index)}


@pytest.mark.parametrize(("name", "save", "at"), [("x.npy", np.save, 10), ("x.npz", np.savez_compressed, 55)])
def test_a_damaged_array_file_is_an_input_error(name, save, at, tmp_path):
    save(tmp_path / name, X)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[:at] + b"\xff" * 8 + content[at + 8 :])
    with pytest.raises(gt.InputError, match="cannot be read"):
        read_inputs(small_ranker(), tmp_path / name)
