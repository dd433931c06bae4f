import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.vespa.notation import value_of

NAN = math.nan


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("20 / 8 % 3", 2.5),
        ("3 < 5 == 1", 1),
        ("2 ^ 3 ^ 2", 512),
        ("-2 ^ 2", 4),
        ("2 ^ -1", 0.5),
        ("1 - -1", 2),
        ("!0 + 1", 2),
        ("1 || 0 && 0", 1),
        ("1 + 3 in [4]", 1),
        ("2 in [1, 3] || 5 in [5]", 1),
        ("-7 % 3", -1),
        ("3. + 25E-2 + 0x10 + 1.5f + true # a comment\n + false", 21.75),
        ("max(1, 0 / 0) + min(1, 0 / 0) + pow(1, 0 / 0)", 3),
        ("max(0 / 0, 1)", NAN),
        ("relu(0 / 0)", NAN),
        ("if(0 / 0, 1, 2)", 1),
        ("if(0, log(-1), 2, 0.3)", 2),
        ("2.5 ~= 2.50000000001", 1),
        ("2.5 ~= 2.5001", 0),
        ("round(-2.5) + 10 * round(2.5) + 100 * sign(0)", 128),
        ("bit(-128, 7) + 2 * bit(1, 8) + 4 * bit(1, -1)", 1),
        ("hamming(-1, 1) + ldexp(3, 2.9)", 19),
        ("-1 / 0", -math.inf),
        ("switch(2) { case 1: 10, case 1 + 1: 20, default: 30 }", 20),
        ("switch(5) { case 1: 10, default: 30 }", 30),
        ("""("a" == 'a') + 2 * ("a" == "b") + 4 * ("x\\"y" in ['x"y'])""", 5),
        ("value(2.5)", 2.5),
    ],
)
def test_scalars(expression, expected):
    np.testing.assert_equal(value_of(expression), expected)


def test_a_string_is_the_number_that_vespa_reports_for_it():
    # XXH3's published 64-bit hash of no bytes.
    assert value_of('""').view(np.uint64) == 0x2D06800538D394C2


def test_a_feature_that_is_compared_with_strings_takes_one():
    assert value_of('attribute(colour) in ["red", "blue"]', colour=["red", "7", "blue"]).tolist() == [1, 0, 1]
    with pytest.raises(gt.InputError, match="expected a number"):
        value_of("attribute(colour) + 1", colour="red")


def test_features_are_named_as_results_spell_them():
    text = """closeness( field, e ) + $a + query("a") + term(0).significance + nativeRank() + onnxModel(m).out
              + foreach(terms, N, term(N).weight, ">0.5", sum) + count + max"""
    assert list(gt.loads(text, dialect="vespa").inputs) == [
        "closeness(field,e)", "query(a)", "term(0).significance", "nativeRank", "onnx(m).out",
        'foreach(terms,N,term(N).weight,">0.5",sum)', "count", "max",
    ]  # fmt: skip
    program = gt.loads("2 * closeness(field, e)", dialect="vespa")
    assert gt.run(program, {"closeness(field, e)": 3})["closeness(field, e)"] == 3


def test_max_reduces_only_along_a_dimension():
    t = "tensor(width[2]):[1,5]"
    assert value_of("max(a, width)", a=t) == 5
    assert value_of("max(a, width)", a=1, width=7) == 7
    assert value_of("max(a, b)", a=t, b=3).cells == {("0",): 3, ("1",): 5}
    assert list(gt.loads("min(query(t), x)", dialect="vespa").inputs) == ["query(t)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 +\n  * 2", r"<text>, line 2, column 3: expected a number, a feature or '\(', not '\*'"),
        ("(1 + 2", "column 7: expected an operator or '\\)', but the text ends"),
        ("1 2", "column 3: expected an operator"),
        (".5", "column 1"),
        ("max(a)", "more arguments for max"),
        ("if(a, b)", "more arguments for if"),
        ("bm25(title", "column 5: this '\\(' is never closed"),
        ("reduce(t, mean)", "one of avg, count"),
        ("map(t, f(a,b)(a))", "one parameter"),
        ("tensor(x[2]):[1,2,3]", "needs 2 cells here, not 3"),
        ("tensor(x[2],y[3]):[[1,2],[3,4],[5,6]]", "column 20: .* needs 3 cells here, not 2"),
        ("tensor(x[2],y[1]):[[1],[2],[3]]", "needs 2 lists here, not 3"),
        ("tensor(x[2]):{{x:2}:1}", "no index 2 in x"),
        ("tensor<half>(x[2]):[1,2]", "a cell type"),
        ("tensor(x[2],x[2])(1)", "a name of its own"),
        ("tensor(k{})(1)", "only indexed dimensions"),
        ("t{x:1,x:2}", "one label for each dimension"),
        ("# nothing", "the text ends"),
    ],
)
def test_a_syntax_error_has_its_place_and_cause(text, message):
    with pytest.raises(gt.LoadError, match=message):
        gt.loads(text, dialect="vespa")


def test_a_long_sum_and_deep_brackets_need_no_stack():
    program = gt.loads(" + ".join(["a"] * 1500), dialect="vespa")
    assert gt.run(pickle.loads(pickle.dumps(program)), {"a": 2})["score"] == 3000
    assert value_of("(" * 990 + "1" + ")" * 990) == 1
    with pytest.raises(gt.LoadError, match="expression_depth"):
        gt.loads("(" * 100_000, dialect="vespa")


def test_huge_tensors_are_refused():
    with pytest.raises(gt.LoadError, match="tensor_cells"):
        gt.loads("tensor(x[100000],y[100000])(1)", dialect="vespa")
    (finding,) = gt.check(gt.loads("range(x[100000]) * range(y[100000])", dialect="vespa"))
    assert "tensor_cells" in finding.message
    with pytest.raises(gt.EvalError, match="loop_turns"):
        value_of("tensor(x[1000])(sum(tensor(y[1000])(sum(range(z[2]) * x * y))))")


# Loosest first.
LEVELS = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"<": lambda a, b: a < b, "==": lambda a, b: a == b, ">=": lambda a, b: a >= b},
    {"+": lambda a, b: a + b, "-": lambda a, b: a - b},
    {"*": lambda a, b: a * b},
]
OPERATORS = [(level, sign, apply) for level, signs in enumerate(LEVELS) for sign, apply in signs.items()]


@st.composite
def expressions(draw, depth=4):
    """Text with no more brackets than it needs, how tightly it binds, and its value."""
    if not depth or draw(st.integers(0, 3)) == 0:
        number = draw(st.integers(-5, 5))
        return str(number), len(LEVELS), number
    level, sign, apply = draw(st.sampled_from(OPERATORS))
    (left, left_level, a), (right, right_level, b) = draw(expressions(depth - 1)), draw(expressions(depth - 1))
    space = draw(st.sampled_from(["", " ", "\n"]))
    parts = (f"({left})" if left_level < level else left, sign, f"({right})" if right_level <= level else right)
    return space.join(parts), level, apply(a, b)


@given(expressions())
def test_operators_bind_as_documented(expression):
    text, _, expected = expression
    assert value_of(text) == expected
