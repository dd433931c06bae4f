import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import block, column, doubling_loop, mil, small_ranker


def half(*statements, x, width=1):
    """The explanation of the first cell of `out`, computed from `h`, which is x in fp16."""
    program = mil(f"x: fp32[1, {width}]", f"h: fp16[1, {width}] = cast(x=x, dtype='fp16')", *statements, out="out")
    return gt.why(gt.run(program, np.array([x], np.float32)), "out", row=0)


def faults(explanation):
    return [(step.name, step.fault) for step in explanation.faults]


def test_a_test_that_an_overflow_flips():
    found = half("wide: fp32[1, 1] = cast(x=h, dtype='fp32')", "out: bool[1, 1] = greater(x=wide, y=1e5)", x=[86400])
    assert (found.value, found.fp32, found.answer) == (True, False, "True, but false in fp32")
    assert "86400 → inf → inf > 100000 → true" in str(found)
    assert found.filled == "fp16(86400) > 100000"
    assert faults(found) == [("h", "overflow")]
    assert found.nodes == {"x", "h", "wide", "out"}


def test_exp_that_overflows():
    found = half(
        "e: fp16[1, 2] = exp(x=h)",
        "total: fp16[1, 1] = reduce_sum(x=e, axes=[1], keep_dims=True)",
        "out: fp16[1, 2] = real_div(x=e, y=total)",
        x=[1, 12],
        width=2,
    )
    assert found.index == (0, 1)
    assert faults(found) == [("e", "overflow"), ("out", "nan")]
    assert "exp(12) gives inf: 162755 is too large for fp16" in str(found)
    assert "inf / inf gives NaN" in str(found)


def test_a_sum_of_squares_that_overflows():
    found = half(
        "squares: fp16[1, 2] = square(x=h)",
        "total: fp16[1, 1] = reduce_sum(x=squares, axes=[1], keep_dims=True)",
        "norm: fp16[1, 1] = sqrt(x=total)",
        "out: fp16[1, 2] = real_div(x=h, y=norm)",
        x=[180, 240],
        width=2,
    )
    assert found.answer == "0, but 0.6 in fp32"
    assert faults(found) == [("total", "overflow")]
    assert "90000 is too large" in found.faults[0].cause
    assert [term.amount for term in found.contributions] == [57600, 32400]


def test_an_epsilon_that_underflows():
    found = half(
        "epsilon: fp16 = cast(x=1e-9, dtype='fp16')",
        "safe: fp16[1, 1] = add(x=h, y=epsilon)",
        "out: fp16[1, 1] = real_div(x=h, y=safe)",
        x=[0],
    )
    assert faults(found) == [("epsilon", "underflow"), ("out", "nan")]
    assert "1e-09 is too small for fp16" in str(found)


def test_a_large_offset_that_swallows_a_small_term():
    found = half(
        "shifted: fp16[1, 1] = add(x=h, y=h(4096.0))", "out: fp16[1, 1] = sub(x=shifted, y=h(4096.0))", x=[0.5]
    )
    assert found.answer == "0, but 0.5 in fp32"
    assert found.faults[0].cause == "4096 - 4096 gives 0, but 0.5 in fp32, where shifted is 4096.5 and not 4096."


def test_a_constant_stored_as_inf_is_blamed():
    found = half("big: fp16 = const(val=h(1e999))", "out: fp16[1, 1] = mul(x=h, y=big)", x=[0])
    assert faults(found) == [("big", "overflow"), ("out", "nan")]


def test_a_nan_that_is_replaced_is_no_fault(shop):
    found = gt.why(shop, "quality", row="night_owl")
    assert (found.value, found.faults) == (3.5, [])
    assert found.inputs == [("features", (6, 2)), ("features", (6, 3))]


def test_the_fault_in_a_small_term_of_a_sum_is_found(shop):
    found = gt.why(shop, row="bargain_buds")
    assert faults(found) == [("total_stars_cast_fp16", "overflow")]
    assert found.contributions[0].label == "relevance"


def test_a_select_depends_on_its_condition_and_the_branch_taken():
    program = mil("c: bool[2], a: fp32[2], b: fp32[2]", "out: fp32[2] = select(cond=c, a=a, b=b)", out="out")
    trace = gt.run(program, {"c": [True, False], "a": [1, 2], "b": [3, 4]})
    assert gt.why(trace, "out", row=0).inputs == [("c", (0,)), ("a", (0,))]
    assert gt.why(trace, "out", row=1).inputs == [("c", (1,)), ("b", (1,))]
    assert gt.why(trace, "out", row=1).filled == "select(false, 2, 4)"


def test_a_matrix_product_lists_its_largest_contributions():
    weights = [[float(at) for at in range(-5, 15)]] * 2
    program = mil("x: fp32[1, 3, 20]", f"out: fp32[1, 3, 2] = linear(x=x, weight={weights})", out="out")
    found = gt.why(gt.run(program, np.ones((1, 3, 20))), "out", index=(0, 2, 1))
    assert [(term.label, term.amount) for term in found.contributions[:2]] == [("x[0, 2, 19]", 14), ("x[0, 2, 18]", 13)]
    assert (found.contributions[-1].label, sum(term.amount for term in found.contributions)) == ("12 others", 90)
    assert found.inputs == [("x", (0, 2, at)) for at in range(20)]


def test_a_row_of_a_wide_value_has_the_inputs_of_all_its_cells():
    program = mil("x: fp32[?, 2]", "out: fp32[?, 2] = relu(x=x)", out="out")
    trace = gt.run(program, np.ones((3, 2)))
    assert gt.why(trace, "out", row=1).inputs == [("x", (1, 0)), ("x", (1, 1))]
    assert "index=" in str(gt.why(trace, "out", row=1))
    for found in (
        gt.why(trace, "out", row=1, index=1),
        gt.why(trace, "out", index=(1, -1)),
        gt.why(trace, "out[1]", 1),
    ):
        assert found.inputs == [("x", (1, 1))]


def test_a_column_that_cannot_be_followed_alone_has_the_whole_formula():
    cut = "out: fp32[2, 2] = slice_by_index(x=var_1, begin=[1, 0], end=[3, 2])"
    program = mil("x: fp32[3, 2]", "var_1: fp32[3, 2] = mul(x=x, y=2.0)", cut, out="out")
    found = gt.why(gt.run(program, np.arange(6).reshape(3, 2)), "out", index=(1, 1))
    assert (str(found.formula), found.filled, found.value) == ("(x * 2)[1:3, :]", "5 * 2", 10)


def test_a_table_longer_than_the_batch_is_explained_in_its_own_rows():
    program = mil(
        "x: fp32[4, 2]",
        "flat: fp32[8] = reshape(x=x, shape=[8])",
        "out: fp32[4, 2] = reshape(x=flat, shape=[4, 2])",
        out="out",
    )
    assert gt.why(gt.run(program, np.ones((11, 2))), "out", index=(10, 1)).inputs == [("x", (10, 1))]


def test_a_cell_is_followed_through_the_turns_of_a_loop():
    found = gt.why(gt.run(doubling_loop(), {"n": 3, "x": np.arange(100)}), "y", index=7)
    assert (found.value, found.exact) == (56, True)
    assert found.inputs == [("n", ()), ("x", (7,))]


def test_a_branch_not_taken_is_not_followed():
    branches = (
        "out: fp32[1] = cond(pred=c)",
        block("", "p: fp32[1] = abs(x=a)", out="p"),
        block("", "q: fp32[1] = abs(x=b)", out="q"),
    )
    trace = gt.run(mil("c: bool, a: fp32[1], b: fp32[1]", branches, out="out"), {"c": False, "a": [1], "b": [2]})
    assert gt.why(trace, "out").inputs == [("c", ()), ("b", (0,))]


def test_an_op_of_no_family_makes_it_inexact_and_is_named():
    program = mil("x: fp32[3]", "out: int32[?, 1] = non_zero(x=x)", out="out")
    found = gt.why(gt.run(program, [[0, 1, 0]]), "out")
    assert (found.exact, len(found.inputs)) == (False, 3)
    assert "non_zero" in str(found).splitlines()[-1]


def test_an_edited_cell_no_longer_depends_on_the_inputs():
    trace = gt.run(small_ranker(), np.ones((2, 2)), overrides={"double": {(0, 0): 9}})
    assert gt.why(trace, row=0).inputs == [("x", (0, 1))]
    assert gt.why(trace, row=1).inputs == [("x", (1, 0)), ("x", (1, 1))]
    assert "edited" in str(gt.why(trace, row=0))


def test_a_value_that_failed_gives_the_root_cause():
    program = mil("x: fp32[2]", "odd: fp32[2] = mystery(x=x)", "out: fp32[2] = relu(x=odd)", out="out")
    found = gt.why(gt.run(program, [[1, 2]]), "out", row=0)
    assert (found.answer, found.inputs, found.exact) == ("Not computed", [], False)
    assert "mystery is not an op" in str(found)


def test_a_long_chain_shows_its_ends_and_its_fault():
    lines = [f"var_{at + 1}: fp16[1] = mul(x=var_{at}, y=h({2.0 if 1000 <= at < 1020 else 1.0}))" for at in range(1500)]
    found = gt.why(gt.run(mil("var_0: fp16[1]", *lines, out="var_1500"), [[1.0]]))
    assert faults(found) == [("var_1016", "overflow")]
    assert len(found.steps) < 20
    assert "⋮" in str(found)


def test_a_filtered_candidate_says_which_filter_did_it(shop):
    found = gt.why(shop, row="sold_out_star")
    assert (found.answer, found.removed_by) == ("Filtered out by filter_out_of_stock", ["filter_out_of_stock"])
    assert found.inputs == [("features", (21, 8))]
    assert gt.why(shop, row="wired_basic").answer == "3.5957, which ranks 21 of 24"


@pytest.mark.parametrize(
    ("last", "answer"),
    [
        (["out: fp32[?, 1] = select(cond=var_3, a=-1.0, b=var_1)"], "Filtered out by age > 30"),
        (["out: fp32[?, 1] = select(cond=var_3, a=99.0, b=var_1)"], "Set to 99 by age > 30"),
        (
            [
                "var_4: bool[?, 1] = logical_not(x=var_3)",
                "var_5: fp32[?, 1] = cast(x=var_4, dtype='fp32')",
                "out: fp32[?, 1] = mul(x=var_1, y=var_5)",
            ],
            "Filtered out by age > 30",
        ),
        (
            [
                "var_4: bool[?, 1] = less(x=var_1, y=0.0)",
                "var_5: bool[?, 1] = logical_or(x=var_4, y=var_3)",
                "out: fp32[?, 1] = select(cond=var_5, a=-1.0, b=var_1)",
            ],
            "Filtered out by age > 30",
        ),
    ],
)
def test_a_filter_with_no_name_goes_by_its_formula(last, answer):
    start = [column("var_1", "x", 0), column("var_2", "x", 1), "var_3: bool[?, 1] = greater(x=var_2, y=30.0)"]
    table = pd.DataFrame({"clicks": [5.0, 2.0], "age": [40.0, 1.0]})
    assert gt.why(gt.run(mil("x: fp32[?, 2]", *start, *last, out="out"), table), row=0).answer == answer


def test_ids_stay_text():
    trace = gt.run(small_ranker(), pd.DataFrame({"<i>": [1.0, 2.0], "q": [2.0, 0.0]}, index=["<b>", "other"]))
    for found in (gt.why(trace, row="<b>"), gt.why(trace, row=0, versus=1), gt.sweep(trace, "<i>")):
        assert "<b>" in str(found)
        assert "<b>" not in found._repr_html_()
        assert "<i>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"row": 24}, "from 0 to 23"),
        ({"row": "wired_basik"}, "Did you mean 'wired_basic'"),
        ({"index": (0, 1)}, r"no cell \[0, 1\]"),
        ({"index": "first"}, "whole numbers"),
        ({"name": "qualty"}, "Did you mean 'quality'"),
        ({"versus": 1}, "give row= too"),
        ({"name": "features", "row": 0, "versus": 1}, "index="),
    ],
)
def test_bad_arguments_say_what_to_do(shop, arguments, message):
    with pytest.raises(gt.InputError, match=message):
        gt.why(shop, **arguments)


def test_a_program_is_no_trace():
    with pytest.raises(gt.InputError, match=r"gt\.run"):
        gt.why(small_ranker())
