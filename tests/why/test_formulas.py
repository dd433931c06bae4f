import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import column, doubling_loop, mil, small_ranker
from tests.why.reading import evaluate


def text(*statements, inputs="x: fp32[?, 1], y: fp32[?, 1]"):
    return str(gt.formula(mil(inputs, *statements, out="out")))


def test_columns_go_by_the_programs_name_or_by_index_until_a_table_names_them():
    program = small_ranker()
    assert str(gt.formula(program, "double")) == "a * 2 where a = fp16(x[:, 0])"
    trace = gt.run(program, pd.DataFrame({"clicks": [1.0], "age in days": [2.0]}))
    assert str(gt.formula(trace, "double")) == "fp16(clicks) * 2"
    assert str(gt.formula(trace, "big")) == "fp16(`age in days`) > 1"
    assert (
        text(column("var_1", "x", 14), "out: fp32[?, 1] = relu(x=var_1)", inputs="x: fp32[?, 17]") == "relu(x[:, 14])"
    )


def test_other_sub_scores_stay_by_label_and_widening_casts_go():
    assert str(gt.formula(small_ranker())) == "double + big"


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("fp32", "fp16", "fp16(x)"),
        ("fp16", "fp32", "x"),
        ("fp32", "int32", "int32(x)"),
        ("int32", "fp32", "fp32(x)"),
        ("int8", "fp16", "x"),
        ("int8", "uint8", "uint8(x)"),
        ("uint8", "int16", "x"),
        ("int32", "bool", "bool(x)"),
    ],
)
def test_only_casts_that_can_lose_information_show(source, target, expected):
    assert text(f"out: {target}[2] = cast(x=x, dtype='{target}')", inputs=f"x: {source}[2]") == expected


@pytest.mark.parametrize(
    ("inner", "outer", "expected"),
    [
        ("add(x=x, y=y)", "mul(x=var_1, y=-2.0)", "(x + y) * -2"),
        ("sub(x=x, y=y)", "sub(x=x, y=var_1)", "x - (x - y)"),
        ("mul(x=x, y=y)", "real_div(x=1.0, y=var_1)", "1 / (x * y)"),
        ("mul(x=-2.0, y=y)", "add(x=x, y=var_1)", "x - 2 * y"),
        ("mod(x=-2.0, y=y)", "add(x=x, y=var_1)", "x + -2 % y"),
        ("pow(x=-2.0, y=y)", "pow(x=var_1, y=x)", "((-2) ** y) ** x"),
    ],
)
def test_brackets(inner, outer, expected):
    assert text(f"var_1: fp32[?, 1] = {inner}", f"out: fp32[?, 1] = {outer}") == expected


def test_a_threshold_is_given_as_it_is_stored():
    assert text("out: bool[2] = less(x=x, y=h(0.001))", inputs="x: fp16[2]") == "x < 0.0010004044"


def test_a_named_call_gives_its_settings_by_keyword_unless_they_are_the_defaults():
    call = "var_1: fp32[2, 2], out: int32[2, 2] = topk(x=x, k=2, axis=1, ascending=False)"
    assert text(call, inputs="x: fp32[2, 3]") == "topk(x, k=2, axis=1)[1]"


def test_an_unknown_op_is_a_named_call():
    assert (
        text("var_1: fp32[?, 1] = mystery(x=x, gain=2.0)", "out: fp32[?, 1] = relu(x=var_1)")
        == "relu(mystery(x, gain=2))"
    )


def test_a_loop_shows_its_blocks():
    assert str(gt.formula(doubling_loop())) == "while_loop(0, x, cond(v0 < n), body(v0 + 1, v1 + v1))[1]"


def test_a_state_is_read_as_it_was_last_written():
    program = mil(
        "x: fp16[2], memory: state fp16[2]",
        "var_1: fp16[2] = read_state(input=memory)",
        "var_2: fp16[2] = add(x=var_1, y=x)",
        "write_state(input=memory, data=var_2)",
        "var_3: fp16[2] = read_state(input=memory)",
        "out: fp16[2] = relu(x=var_3)",
        out="out",
    )
    assert str(gt.formula(program, "out")) == "relu(memory + x)"


def residual_chain(layers):
    lines = [
        line
        for at in range(layers)
        for line in (
            f"var_{2 * at + 1}: fp32[3] = tanh(x=var_{2 * at})",
            f"var_{2 * at + 2}: fp32[3] = add(x=var_{2 * at}, y=var_{2 * at + 1})",
        )
    ]
    return mil("var_0: fp32[3]", *lines, out=f"var_{2 * layers}")


def test_shared_terms_are_named_once():
    program, x = residual_chain(20), np.array([-0.1, 0, 0.2], np.float32)
    formula = gt.formula(program)
    assert str(formula).count("tanh") == 20
    np.testing.assert_allclose(evaluate(formula, {"var_0": x}), gt.run(program, x)["var_40"], rtol=1e-5)


def test_a_deep_network_ends_at_the_names_of_earlier_values():
    program = residual_chain(600)
    trace, formula = gt.run(program, np.array([-0.1, 0, 0.2], np.float32)), gt.formula(program)
    assert len(str(formula)) < 1000
    np.testing.assert_allclose(evaluate(formula, trace), trace["var_1200"], rtol=1e-5)


def test_every_formula_of_the_example_means_what_it_computes(shop):
    table = pd.read_csv(gt.examples.ranker_candidates, index_col=0).astype(np.float32)
    wide = gt.run(shop.program, gt.examples.ranker_candidates, precision="fp32")
    values = {name: cells.to_numpy() for name, cells in (*table.items(), *gt.scores(wide).items())}
    for name in shop.program.watched:
        read = evaluate(gt.formula(shop, name), values | {"fp16": lambda x: x})
        np.testing.assert_allclose(read, wide[name].ravel(), rtol=1e-5, err_msg=name)


def test_an_edited_constant_shows_as_edited():
    trace = gt.run(small_ranker(), pd.DataFrame({"p": [1.0], "q": [2.0]}), overrides={"two": 3})
    assert str(gt.formula(trace, "double")) == "fp16(p) * 3"


def test_a_header_never_hides_a_sub_score_and_stays_text():
    trace = gt.run(small_ranker(), pd.DataFrame({"big": [1.0], "<b>": [2.0]}))
    assert str(gt.formula(trace, "double")) == 'fp16(x["big"]) * 2'
    assert "<b>" not in gt.formula(trace, "big")._repr_html_()


def test_a_debugger_and_a_column_of_the_table_are_understood():
    program = mil("x: fp32[?, 2]", "sub_score_both: fp32[?, 2] = mul(x=x, y=[2.0, 3.0])", out="sub_score_both")
    assert str(gt.formula(gt.debug(program), "both[1]")) == "x[:, 1] * 3"


def test_bad_arguments_say_what_to_do():
    with pytest.raises(gt.InputError, match="Did you mean 'double'"):
        gt.formula(small_ranker(), "duoble")
    with pytest.raises(gt.InputError, match=r"gt\.load"):
        gt.formula("ranker.mil", "score")
    with pytest.raises(gt.InputError, match="no single score"):
        gt.formula(mil("x: fp32[2, 2]", "a: fp32[2, 2] = abs(x=x)", "b: fp32[2, 2] = relu(x=x)", out="a, b"))
