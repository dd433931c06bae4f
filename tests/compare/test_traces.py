"""One run against another: other inputs, another precision, another conversion."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.programs import doubling_loop, mil, small_ranker

X = {"x": [[1.0, 2.0]]}


def converted(element, weight=3.0, product="scaled"):
    """relu(x * weight), named as coremltools names it in fp32 and in fp16."""
    if element == "fp32":
        return mil(
            "x: fp32[?, 2]",
            f"w: fp32 = const(val={weight})",
            f"{product}: fp32[?, 2] = mul(x=x, y=w)",
            f"y: fp32[?, 2] = relu(x={product})",
            out="y",
        )
    return mil(
        "x: fp32[?, 2]",
        f"w_to_fp16: fp16 = const(val=h({weight}))",
        "x_to_fp16: fp16[?, 2] = cast(x=x, dtype='fp16')",
        "scaled_cast_fp16: fp16[?, 2] = mul(x=x_to_fp16, y=w_to_fp16)",
        "y_cast_fp16: fp16[?, 2] = relu(x=scaled_cast_fp16)",
        "y: fp32[?, 2] = cast(x=y_cast_fp16, dtype='fp32')",
        out="y",
    )


def test_a_run_equals_itself_even_with_nan_and_inf():
    program, inputs = small_ranker(), [[np.nan, np.inf], [1e6, 0]]
    comparison = gt.compare(gt.run(program, inputs), gt.run(program, inputs), rtol=0, atol=0)
    assert comparison.first is None
    assert set(comparison.table.status) == {"equal"}
    assert comparison.unpaired == ([], [])


def test_other_inputs_differ_at_the_input_and_where_it_leads():
    program = small_ranker()
    comparison = gt.compare(gt.run(program, [[1, 0.25]]), gt.run(program, [[1, 0.5]]))
    assert comparison.first == "x"
    assert list(comparison.table.query("status == 'differs'").index) == ["x", "half", "b"]
    assert "cell [0, 1] is 0.25 against 0.5" in comparison.summary


def test_runs_that_round_alike_get_no_allowance_for_rounding():
    assert gt.compare(gt.run(small_ranker(), [[1, 1]]), gt.run(small_ranker(), [[1, 1.002]])).first == "x"


def test_an_edit_differs_where_it_was_made():
    program = small_ranker()
    assert gt.compare(gt.run(program, X), gt.run(program, X, overrides={"bonus": 0})).first == "bonus"


@pytest.mark.parametrize(
    ("row", "first"),
    [
        ([0.1, 0.3], None),
        ([70000, 0], "half"),
        ([40000, 0], "sub_score_double_cast_fp16"),
        ([1, 1.0001], "sub_score_big"),  # fp16 has nothing between 1 and 1.00098.
    ],
)
def test_two_precisions_differ_at_the_fault_and_not_at_rounding(row, first):
    program = small_ranker()
    declared, wide = gt.run(program, [row]), gt.run(program, [row], precision="fp32")
    assert gt.compare(declared, wide).first == gt.compare(wide, declared).first == first


def test_no_tolerance_shows_the_first_rounding():
    program = small_ranker()
    declared, wide = (gt.run(program, [[0.1, 0]], precision=precision) for precision in ("declared", "fp32"))
    comparison = gt.compare(declared, wide, rtol=0, atol=0)
    assert comparison.first == "half"
    assert comparison.table.max_abs_error["half"] == pytest.approx(0.1 - 1638 / 16384, rel=1e-3)


def test_two_conversions_pair_without_the_compilers_affixes():
    half, single = (gt.run(converted(element), [[1, 30000]]) for element in ("fp16", "fp32"))
    comparison = gt.compare(half, single)
    assert comparison.first == "scaled_cast_fp16"
    assert comparison.table.paired_with.to_dict() == {"x": "x", "scaled_cast_fp16": "scaled", "y": "y"}
    assert comparison.unpaired == (["x_to_fp16", "y_cast_fp16"], [])
    assert "Ours, not paired: x_to_fp16" in str(comparison)
    assert gt.compare(single, half).first == "scaled"


def test_a_changed_weight_comes_before_the_op_that_reads_it():
    comparison = gt.compare(gt.run(converted("fp16"), X), gt.run(converted("fp32", weight=4.0), X))
    assert comparison.first == "w_to_fp16"
    assert "a constant" in comparison.summary


def test_pairs_gives_what_names_cannot():
    ours, theirs = gt.run(converted("fp32"), X), gt.run(converted("fp32", product="z"), X, overrides={"z": 0})
    assert gt.compare(ours, theirs).first == "y"
    assert gt.compare(ours, theirs).unpaired == (["scaled"], ["z"])
    assert gt.compare(ours, theirs, pairs={"scaled": "z"}).first == "scaled"
    with pytest.raises(gt.Error, match="no value named 'zz'"):
        gt.compare(ours, theirs, pairs={"scaled": "zz"})


def test_a_value_in_a_loop_is_reported_at_its_first_turn_to_differ():
    loop, ones = doubling_loop(), np.ones(100)
    comparison = gt.compare(gt.run(loop, {"n": 3, "x": ones}), gt.run(loop, {"n": 3, "x": ones * 3}))
    assert comparison.table.max_abs_error[["twice", "y"]].tolist() == [6 - 2, 24 - 8]


def test_a_debugger_is_compared_up_to_its_cursor():
    program = small_ranker()
    debugger, wide = gt.debug(program, [[40000, 0]]), gt.run(program, [[40000, 0]], precision="fp32")
    debugger.goto("a")
    assert gt.compare(debugger, wide).first is None
    debugger.step()
    assert gt.compare(debugger.trace, wide).first == "sub_score_double_cast_fp16"


def test_vespa_tensors_are_compared_by_label():
    program = gt.loads("query(q) * 2")
    ours, theirs = (
        gt.run(program, {"query(q)": f"tensor(k{{}}):{{{cells}}}"}) for cells in ("a: 1, b: 2", "b: 5, a: 1")
    )
    comparison = gt.compare(ours, theirs)
    assert comparison.first == "query(q)"
    assert comparison.table.max_abs_error[["query(q)", *program.outputs]].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("options", "words"), [({"rtol": -1}, "rtol is a number"), ({"atol": "1"}, "atol is"), ({"pairs": []}, "mapping")]
)
def test_bad_options(options, words):
    trace = gt.run(small_ranker(), X)
    with pytest.raises(gt.InputError, match=words):
        gt.compare(trace, trace, **options)


def test_a_program_is_no_trace():
    program = small_ranker()
    for sides in ((program, gt.run(program, X)), (gt.run(program, X), program)):
        with pytest.raises(gt.InputError, match=r"gt\.run"):
            gt.compare(*sides)
