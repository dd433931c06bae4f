import numpy as np
import pytest

import graphviz_tools as gt
from tests.programs import mil, small_ranker


def test_no_candidates_give_no_rows():
    table = gt.scores(gt.run(mil("x: fp32[?, 2]", "y: fp32[?, 2] = abs(x=x)", out="y"), np.zeros((0, 2))))
    assert (len(table), list(table)) == (0, ["y[0]", "y[1]"])


def test_a_very_wide_result_is_refused_and_a_failed_one_is_one_column():
    wide = mil("x: fp32[1, 100000]", "y: fp32[1, 100000] = abs(x=x)", out="y")
    with pytest.raises(gt.InputError, match="table_columns"):
        gt.scores(gt.run(wide, np.zeros((1, 100_000))))
    failed = mil("x: fp32[1]", "y: fp32[1, 100000, 100000] = mystery(x=x)", out="y")
    assert gt.scores(gt.run(failed, [1])).isna().to_dict("list") == {"y": [True]}


def test_a_score_needs_one_number_a_candidate():
    with pytest.raises(gt.InputError, match="one number a candidate"):
        gt.load(small_ranker(), score="x")


@pytest.mark.parametrize("function", [gt.run, gt.check])
def test_a_path_in_place_of_a_program_says_what_to_do(function):
    with pytest.raises(gt.InputError, match=r"gt\.load"):
        function("ranker.mil")
