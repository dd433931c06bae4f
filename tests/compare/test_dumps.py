"""A run against values from elsewhere, and the measures of their error."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import mil, small_ranker

NAN, INF = math.nan, math.inf
# By hand, for the rows [1, 0] and [3, 2] of small_ranker.
DUMP = {"a": [[1.0], [3.0]], "sub_score_big": [[False], [True]], "sum": [[2.0], [7.0]], "total": [[2.0], [7.0]]}
WRONG = DUMP | {"sum": [[2.0], [6.0]], "total": [[2.0], [6.0]]}


@pytest.fixture(scope="module")
def trace():
    return gt.run(small_ranker(), [[1, 0], [3, 2]])


def against(ours, theirs, element="fp32", **options):
    type_ = f"{element}{list(np.shape(ours))}"
    program = mil(f"x: {type_}", f"y: {type_} = identity(x=x)", out="y")
    return gt.compare(gt.run(program, {"x": ours}), {"y": theirs}, **options)


def as_npz(dump, folder):
    np.savez(folder / "dump.npz", **dump)
    return folder / "dump.npz"


def as_folder(dump, folder):
    for name, value in dump.items():
        np.save(folder / name, value)
    return folder


FORMS = {
    "lists": lambda dump, _: dump,
    "reversed": lambda dump, _: dict(reversed(dump.items())),
    "flat fp16": lambda dump, _: {name: np.float16(value).ravel() for name, value in dump.items()},
    "table": lambda dump, _: pd.DataFrame({name: np.ravel(value) for name, value in dump.items()}),
    "npz": as_npz,
    "npz as text": lambda dump, folder: str(as_npz(dump, folder)),
    "opened npz": lambda dump, folder: np.load(as_npz(dump, folder)),
    "folder": as_folder,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("dump", "first"), [(DUMP, None), (WRONG, "sum")])
def test_forms_of_dump(trace, tmp_path, form, dump, first):
    comparison = gt.compare(trace, FORMS[form](dump, tmp_path))
    assert comparison.first == first
    assert list(comparison.table.index) == list(DUMP)


@pytest.mark.parametrize("name", ["sub_score_double_cast_fp16", "sub_score_double", "double"])
def test_a_value_is_found_by_name_by_stem_and_by_label(trace, name):
    assert gt.compare(trace, {name: [2, 5]}).first == "sub_score_double_cast_fp16"


def test_an_exact_name_comes_before_a_stem_and_pairs_before_both(trace):
    dump = {"sub_score_double": [0, 0], "sub_score_double_cast_fp16": [2, 6]}
    assert gt.compare(trace, dump).first is None
    assert gt.compare(trace, dump).unpaired.theirs == ["sub_score_double"]
    assert gt.compare(trace, dump, pairs={"double": "sub_score_double"}).first == "sub_score_double_cast_fp16"


def test_pairing_nothing_is_not_called_agreement(trace):
    comparison = gt.compare(trace, {"<b>layer": [1, 2]})
    assert "Nothing was compared" in comparison.summary
    assert comparison.table.empty
    assert "Theirs, not paired: <b>layer" in str(comparison)
    assert "<b>" not in comparison._repr_html_()


def test_errors_by_hand():
    row = against([1, 2, 3, 10], [1, 4, 3, 8]).table.loc["y"]
    assert (row.max_abs_error, row.max_rel_error, row.differing, row.cells) == (2, 2 / 4, 2, 4)
    assert row.psnr == pytest.approx(10 * math.log10(8**2 / ((4 + 4) / 4)))
    assert against([1, 2], [1, 2]).table.psnr["y"] == INF


@pytest.mark.parametrize(
    ("options", "differs"),
    [
        ({"atol": 2}, False),
        ({"atol": 1.9}, True),
        ({"rtol": 0.25, "atol": 0}, False),
        ({"rtol": 0.22, "atol": 0}, True),  # It is a share of theirs, 8, and not of ours.
        ({"rtol": 0.125, "atol": 1}, False),
        ({"rtol": 0.125, "atol": 0.9}, True),
    ],
)
@pytest.mark.parametrize("theirs", [[8.0], [8]], ids=["floats", "whole numbers"])
def test_the_tolerance_is_numpys(options, differs, theirs):
    assert np.isclose(10, 8, **{"rtol": 0} | options) != differs
    assert (against([10], theirs, **options).first == "y") == differs


def test_the_default_allows_for_the_rounding_of_a_dump():
    assert against([1 / 3], np.float16([1 / 3])).first is None
    assert against([1 / 3], np.float32([0.333])).first == "y"


@pytest.mark.parametrize("ours", [NAN, INF, -INF, 1.0])
@pytest.mark.parametrize("theirs", [NAN, INF, -INF, 1.0])
def test_nan_and_inf_equal_only_themselves(ours, theirs):
    comparison = against([ours, 5], [theirs, 5], rtol=1e9, atol=1e9)
    assert (comparison.first is None) == (str(ours) == str(theirs))
    assert not comparison.table[["max_abs_error", "max_rel_error", "psnr"]].isna().any(axis=None)


def test_a_shared_inf_hides_no_other_error():
    assert against([INF, NAN, 1], [INF, NAN, 2]).table.loc["y", ["max_abs_error", "differing"]].tolist() == [1, 1]


def test_whole_numbers_are_exact_unless_atol_says_otherwise():
    assert against([2**30], [2**30 + 1], "int32").first == "y"
    assert against([2**30], [2**30 + 1], "int32", atol=1).first is None
    assert against([-128], np.int8([127]), "int8").table.max_abs_error["y"] == 255


@pytest.mark.parametrize(
    ("theirs", "words"),
    [(np.ones((3, 2)), "[2, 3] against [3, 2]"), (1.0, "its shape"), ([[1], [1, 1]], "no array"), (None, "its shape")],
)
def test_another_shape_is_a_difference(theirs, words):
    comparison = against(np.ones((2, 3)), theirs)
    assert comparison.first == "y"
    assert words in comparison.summary


def test_a_value_that_could_not_be_computed_is_listed():
    trace = gt.run(mil("x: fp32[1]", "y: fp32[1] = mystery(x=x)", out="y"), {"x": [1]})
    assert gt.compare(trace, {"x": [1], "y": [1]}).unpaired == (["y"], ["y"])


def test_bad_dumps(trace, tmp_path):
    np.savez(tmp_path / "pickled.npz", total=np.array([{}]))
    (tmp_path / "cut.npz").write_bytes(as_npz(DUMP, tmp_path).read_bytes()[:100])
    for name, words in {"no.npz": "no dump", "": r"no \.npy", "pickled.npz": "pickled", "cut.npz": "cannot"}.items():
        with pytest.raises(gt.InputError, match=words):
            gt.compare(trace, tmp_path / name)
    with pytest.raises(gt.Error, match="'totl', which is not in the dump"):
        gt.compare(trace, DUMP, pairs={"total": "totl"})


def test_arms_test_folder(tmp_path):
    folder = shutil.copytree(gt.examples.tosa_network, tmp_path / "test")
    trace = gt.run(gt.load(folder))
    assert gt.compare(trace, folder).first == gt.compare(trace, folder / "desc.json").first == "%conv2"
    for layer in [*folder.glob("conv*"), *folder.glob("pool*")]:
        layer.unlink()
    (folder / "logits.npy").rename(folder / "ofm_0.npy")
    with pytest.raises(gt.InputError, match="Run the test first"):
        gt.compare(trace, folder)
    fields = json.loads((folder / "desc.json").read_text())
    (folder / "desc.json").write_text(json.dumps(fields | {"ofm_file": ["ofm_0.npy"]}))
    assert gt.compare(trace, folder).first == "%logits"
    # The example's shift is 3 too small.
    mended = gt.compare(gt.run(trace.program, overrides={"conv2_shift": 38}), folder)
    assert mended.summary == "No difference in 1 value (bit for bit)."
