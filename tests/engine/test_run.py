import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import block, doubling_loop, mil, small_ranker


def test_declared_precision_rounds_and_fp32_does_not():
    inputs = [[2049, 70000]]
    declared, wide = gt.run(small_ranker(), inputs), gt.run(small_ranker(), inputs, precision="fp32")
    assert declared["half"].tolist() == [[2048, np.inf]]
    assert (declared["total"].item(), wide["total"].item()) == (4096, 4099)
    assert (declared["double"].dtype, wide["double"].dtype, wide["two"].dtype) == (np.float16, np.float32, np.float32)


@pytest.mark.parametrize("ids", [["a", "b", "c"], [0, 1, 2]])
def test_an_override_from_pandas_is_lined_up_by_id(ids):
    table = pd.DataFrame([[1, 0], [2, 0], [3, 0]], ids, ["p", "q"])
    backwards = pd.Series([30, 20, 10], ids[::-1])
    assert gt.run(small_ranker(), table, overrides={"double": backwards})["double"].ravel().tolist() == [10, 20, 30]


def test_an_op_that_is_not_kept_in_fp32_rounds_what_it_reads():
    assert gt.run(small_ranker(), [[2049, 0]], keep_fp32=["half"])["total"] == 4096
    assert gt.run(small_ranker(), [[2049, 0]], keep_fp32=["half", "a", "double", "sum"])["total"] == 4098


def test_a_run_changes_neither_inputs_nor_its_own_values():
    inputs = np.float32([[1, 2]])
    trace = gt.run(small_ranker(), inputs)
    inputs[:] = 9
    trace["a"][:] = 9
    assert trace["x"].tolist() == [[1, 2]]
    assert trace["a"] == 1


@pytest.mark.parametrize(
    ("overrides", "totals"),
    [
        ({"two": 10}, [11, 30]),
        ({"big": False}, [2, 6]),
        ({"a": [5, 6]}, [11, 12]),
        ({"x": {(1, 1): 7}}, [3, 7]),
        ({"double": {0: 100}}, [101, 6]),
    ],
)
def test_overrides_replace_constants_values_and_cells(overrides, totals):
    assert gt.run(small_ranker(), [[1, 2], [3, 0]], overrides=overrides)["total"].ravel().tolist() == totals


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"nope": 1}, "no value named"),
        ({"a": np.ones((2, 3))}, "shape"),
        ({"a": np.ones((5, 1))}, "shape"),
        ({"big": 0.5}, "true or false"),
        ({"x": {(0, 2): 1}}, "no cell"),
        ({"x": {(2, 0): 1}}, "no cell"),
    ],
)
def test_an_override_that_does_not_fit_is_refused(overrides, cause):
    with pytest.raises(gt.InputError, match=cause):
        gt.run(small_ranker(), [[1, 2], [3, 0]], overrides=overrides)


def test_a_failure_stops_only_its_dependants_and_an_override_gets_past_it():
    program = mil(
        "x: fp32[1]", "a: fp32[1] = mystery(x=x)", "b: fp32[1] = relu(x=a)", "c: fp32[1] = abs(x=x)", out="b, c"
    )
    trace = gt.run(program, [[-2]])
    assert trace.outputs["c"] == 2
    with pytest.raises(gt.EvalError, match=r"b could not be computed.*needs a.*mystery"):
        trace["b"]
    assert [(finding.kind, finding.op) for finding in trace.findings] == [("unsupported", "a")]
    supplied = gt.run(program, [[-2]], overrides={"a": 5})
    assert supplied["b"] == 5
    assert not supplied.findings


def test_a_wrong_declared_shape_is_reported_once_at_its_root():
    program = mil("x: fp32[?]", "a: fp32[2] = relu(x=x)", "b: fp32[2] = relu(x=a)", out="b")
    assert [(finding.kind, finding.op) for finding in gt.run(program, np.ones(3)).findings] == [("invalid", "a")]


def test_nan_and_inf_are_reported_where_they_are_born():
    program = mil(
        "x: fp32[?]",
        "h: fp16[?] = cast(x=x, dtype='fp16')",
        "z: fp16[?] = mul(x=h, y=h(0.0))",
        "y: fp16[?] = relu(x=z)",
        out="y",
    )
    findings = gt.run(program, np.array([1, np.nan, 1e5])).findings
    assert [(finding.kind, finding.op, finding.rows) for finding in findings] == [
        ("overflow", "h", (2,)),
        ("nan", "z", (2,)),
    ]


def test_a_nan_in_a_branch_that_is_not_chosen_is_no_finding():
    program = mil(
        "x: fp32[?]",
        "ratio: fp32[?] = real_div(x=x, y=x)",
        "safe: bool[?] = not_equal(x=x, y=0.0)",
        "y: fp32[?] = select(cond=safe, a=ratio, b=0.0)",
        out="y",
    )
    assert not gt.run(program, np.array([0, 2])).findings


def test_a_loop_runs_and_counts_every_turn():
    trace = gt.run(doubling_loop(), {"n": 3, "x": np.ones(100)})
    assert (trace["y"] == 8).all()
    assert trace.position == 4 + 2 * 3 + 1
    assert [trace.at(position)["twice"][0] for position in (3, 5, 6)] == [2, 2, 4]


def test_a_loop_that_does_not_end_is_stopped(limits):
    limits.loop_turns = 20
    assert gt.run(doubling_loop(), {"n": 20, "x": np.zeros(100)})["count"] == 20
    with pytest.raises(gt.EvalError, match="loop_turns"):
        gt.run(doubling_loop(), {"n": 21, "x": np.zeros(100)})["count"]


def test_only_the_chosen_branch_runs():
    branches = (
        block("", "up: fp32[1] = add(x=x, y=1.0)", out="up"),
        block("", "down: fp32[1] = sub(x=x, y=1.0)", out="down"),
    )
    trace = gt.run(
        mil("p: bool, x: fp32[1]", ("y: fp32[1] = cond(pred=p)", *branches), out="y"), {"p": False, "x": [5]}
    )
    assert trace["y"] == 4
    assert "up" not in trace


def test_state_starts_at_zero_and_is_handed_to_the_next_run():
    program = mil(
        "memory: state fp16[1], x: fp16[1]",
        "old: fp16[1] = read_state(input=memory)",
        "sum: fp16[1] = add(x=old, y=x)",
        "write_state(input=memory, data=sum)",
        "new: fp16[1] = read_state(input=memory)",
        out="new",
    )
    first = gt.run(program, {"x": [2]})
    assert gt.run(program, {"x": [3], **first.state})["new"] == 5
    assert program.graph.has_edge("write_state@1", "new")


def test_a_tensor_past_the_limit_is_refused_before_it_is_made():
    program = mil("x: fp32[1]", "y: fp32[2000000000] = tile(x=x, reps=[2000000000])", out="y")
    with pytest.raises(gt.EvalError, match="tensor_cells"):
        gt.run(program, [[1]])["y"]


def test_broadcasting_past_the_limit_is_refused_before_it_is_made():
    program = mil("x: fp32[?, 1], y: fp32[1, ?]", "z: fp32[?, ?] = add(x=x, y=y)", out="z")
    with pytest.raises(gt.EvalError, match="tensor_cells"):
        gt.run(program, [np.ones((2**20, 1)), np.ones((1, 2**20))])["z"]


def test_an_overridden_constant_neither_takes_from_other_runs_nor_leaks_into_them():
    program = small_ranker()
    assert [gt.run(program, [[1, 0]], overrides=each)["total"] for each in ({}, {"two": 5}, {})] == [2, 5, 2]


def test_scores_have_ids_labels_score_and_rank():
    candidates = pd.DataFrame({"id": list("pqrs"), "a": [1, 3, np.nan, 1], "b": [2, 0, 2, 2]})
    table = gt.scores(gt.run(small_ranker(), candidates))
    assert list(table) == ["double", "big", "score", "rank"]
    assert table["rank"].to_dict() == {"p": 2, "q": 1, "r": 4, "s": 2}
    assert table.loc["q"].tolist() == [6, False, 6, 1]


def test_without_sub_scores_the_columns_are_the_outputs():
    table = gt.scores(gt.run(mil("x: fp32[?, 2]", "y: fp32[?, 2] = relu(x=x)", out="y"), [[1, -2]]))
    assert table.to_dict("list") == {"y[0]": [1], "y[1]": [0]}


def test_an_input_too_large_for_its_type_is_a_finding():
    program = mil("x: fp16[?]", "y: fp16[?] = abs(x=x)", out="y")
    (finding,) = gt.run(program, [65_519, 65_520, np.inf]).findings
    assert (finding.kind, finding.op, finding.rows, finding.affects) == ("overflow", "x", (1,), ("y",))
    assert not gt.run(program, [65_520], precision="fp32").findings
