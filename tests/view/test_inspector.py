import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.core.inputs import Inputs
from graphviz_tools.view import summaries
from graphviz_tools.view.grids import Grid, grid_of
from tests.programs import mil, small_ranker
from tests.view.driver import command, query, state


def inspecting(array):
    dtype = {"float32": "fp32", "int32": "int32"}[array.dtype.name]
    sizes = list(array.shape)
    return gt.debug(mil(f"x: {dtype}{sizes}", f"y: {dtype}{sizes} = identity(x=x)", out="y"), {"x": array})


def test_operands_and_result_are_the_chosen_rows():
    dbg = gt.debug(small_ranker(), [[1, 0], [3, 2]])
    dbg.row = 1
    dbg.goto("double")
    value = state(dbg)["value"]
    assert value["chips"] == ["mul", "fp16", "2×1"]
    assert [(line["label"], line["text"]) for line in value["lines"]] == [("x", "3"), ("y", "2"), ("=", "6")]


def test_a_pending_or_failed_value_says_so():
    dbg = gt.debug(mil("x: fp32[2]", "y: fp32[2] = mystery(x=x)", "z: fp32[2] = abs(x=y)", out="z"))
    assert not command(dbg, "select", name="z")["value"]["reached"]
    assert command(dbg, "run")["value"]["failure"]["root"] == "y"


def test_statistics_leave_out_what_is_not_finite():
    summary = query(inspecting(np.array([0, 1, 5, np.nan, np.inf, -np.inf], np.float32)), "summary", name="x")
    assert summary["statistics"] == {"min": "0", "mean": "2", "max": "5", "zeros": "1", "NaN · inf": "1 · 2"}
    assert np.flatnonzero(summary["histogram"]["counts"]).tolist() == [0, 2, 9]


def test_any_plane_of_any_rank_is_paged():
    dbg = inspecting(np.arange(2 * 40 * 3 * 20, dtype=np.int32).reshape(2, 40, 3, 20))
    page = query(dbg, "page", name="x", at=[1, 35, 2, 17], axes=[1, 3])
    assert (page["rows"][0][0], page["columns"][0][0], np.shape(page["cells"])) == (32, 16, (8, 4))
    assert page["cells"][3][1] == str(1 * 2400 + 35 * 60 + 2 * 20 + 17)
    turned = query(dbg, "page", name="x", at=[0, 0, 0, 0], axes=[2, 0])
    assert turned["cells"] == [["0", "2400"], ["20", "2420"], ["40", "2440"]]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 1, 1), (5,)])
def test_scalars_and_empty_tensors_have_a_page(shape):
    grid = Grid(np.ones(shape, np.float32))
    plane = summaries.summary(grid, None, "")["plane"]
    assert np.size(summaries.page(grid, [0] * len(shape), plane, None)["cells"]) == grid.cells.size


def test_one_nan_among_many_cells_shows_in_the_heatmap():
    cells = np.zeros((512, 512), np.float32)
    cells[301, 7], cells[0, 511], cells[511, 0] = np.nan, -np.inf, 9
    lines = query(inspecting(cells), "heatmap", name="x", at=[0, 0], axes=[0, 1])["lines"]
    assert (lines[75][1], lines[0][127], lines[127][0], lines[5][5]) == ("N", "-", "f", "0")


def test_real_values_stand_beside_quantised_ones():
    assert summaries.page(Grid(np.array([7], np.int8)), [0], [0], (0.5, 3))["cells"] == [["7 (2)"]]


class Prices:
    type = "tensor(shop{},item{})"
    worst_cell = 0.0
    dimension_names = ("item", "shop")

    def __init__(self):
        self.cells = {("tea", "north"): 2.0, ("jam", "south"): 3.5}


def test_a_labelled_tensor_is_shown_by_its_labels():
    grid = grid_of(np.array([None, Prices()]), Inputs({}, rows=2), row=1)
    page = summaries.page(grid, [0, 0], [0, 1], None)
    assert (page["rows"], page["columns"]) == ([[0, "tea"], [1, "jam"]], [[0, "north"], [1, "south"]])
    assert page["cells"] == [["2", "absent"], ["absent", "3.5"]]


def test_a_state_is_shown_before_and_after_a_write():
    program = mil(
        "x: fp32[2], kept: state fp32[2]", "write_state(input=kept, data=x)", "y: fp32[2] = abs(x=x)", out="y"
    )
    dbg = gt.debug(program, {"x": [0, 4]})
    value = command(dbg, "step")["value"]
    assert dict(value["facts"])["changed"] == "1 of 2 cells"
    assert {"before", "after"} <= {line["label"] for line in value["lines"]}


def test_the_listing_marks_the_current_statement():
    dbg = gt.debug(small_ranker())
    dbg.goto("big")
    row = state(dbg)["source"]["current"]["row"]
    assert "= greater(" in query(dbg, "source", start=row, count=1)["rows"][0]["text"]


def test_findings_appear_as_the_cursor_passes_them():
    dbg = gt.debug(small_ranker(), [[1, 0], [1e6, 0]])
    assert list(dbg.findings) == []
    dbg.run(until="finding")
    (listed,) = state(dbg, "findings")["list"]
    assert (listed["kind"], listed["node"], query(dbg, "finding_rows", index=0)) == ("overflow", "half", [1])
    dbg.back()
    assert list(dbg.findings) == []


def test_search_finds_names_and_op_types():
    dbg = gt.debug(small_ranker())
    assert [each["key"] for each in query(dbg, "search", text="GREATER")["matches"]] == ["sub_score_big"]


def test_any_row_can_be_chosen_where_the_results_have_fewer_or_more():
    fewer = mil("x: fp32[3, 2]", "y: fp32[1, 2] = reduce_max(x=x, axes=[0], keep_dims=True)", out="y")
    dbg = gt.debug(fewer, [[1, 2], [3, 4], [5, 0]])
    dbg.run()
    dbg.row = 2
    assert query(dbg, "why")["result"] == "5"
    dbg.edit("x", 9, index=(0, 0))
    assert query(dbg, "what_if")["effects"]["changes"][0]["now"] == "9"

    more = mil("x: fp32[2, 3]", "y: fp32[3, 2] = transpose(x=x, perm=[1, 0])", out="y")
    dbg = gt.debug(more, [[1, 2, 3], [4, 5, 6]])
    dbg.run()
    assert command(dbg, "select", name="y", row=2)["error"] == ""
    assert query(dbg, "why")["result"] == "3"
