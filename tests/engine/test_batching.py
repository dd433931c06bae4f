import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.programs import mil, rows_between

WEIGHTS = [[1.0, -2.0], [0.5, 3.0]]


def table(rows, width=4):
    return np.random.default_rng(rows).integers(-9, 9, (rows, width)).astype(np.float32)


def fixed(batch):
    """Has its batch size built into a reshape, a slice, a constant and a squeeze."""
    return mil(
        f"x: fp32[{batch}, 4]",
        f"pairs: fp32[{2 * batch}, 2] = reshape(x=x, shape=[{2 * batch}, 2])",
        f"mixed: fp32[{2 * batch}, 2] = matmul(x=pairs, y={WEIGHTS})",
        f"back: fp32[{batch}, 4] = reshape(x=mixed, shape=[{batch}, 4])",
        f"turned: fp32[4, {batch}] = transpose(x=back, perm=[1, 0])",
        f"last: fp32[2, {batch}] = slice_by_index(x=turned, begin=[2, 0], end=[4, {batch}])",
        f"sub_score_sum: fp32[{batch}] = reduce_sum(x=last, axes=[0], keep_dims=False)",
        f"y: fp32[{batch}] = add(x=sub_score_sum, y={[1.0] * batch})",
        out="y",
    )


@given(st.sampled_from([1, 2, 4, 8]), st.integers(1, 20))
def test_a_table_of_any_length_runs_through_a_fixed_batch(batch, rows):
    x = table(rows)
    trace = gt.run(fixed(batch), x)
    assert np.array_equal(trace["y"].ravel(), (x[:, 2:] @ WEIGHTS).sum(axis=1) + 1)
    assert len(gt.scores(trace)) == rows
    assert not trace.findings


@pytest.mark.parametrize("batch", [1, 4])
def test_edits_and_explanations_see_the_whole_table(batch):
    x = table(10)
    assert gt.why(gt.run(fixed(batch), x), "y", row=9).inputs == [("x", (9, 2)), ("x", (9, 3))]
    edited = gt.run(fixed(batch), x, overrides={"sub_score_sum": {9: 100}})
    assert gt.scores(edited)["score"].tolist()[8:] == [(x[8, 2:] @ WEIGHTS).sum() + 1, 101]


def test_a_query_that_all_rows_share_is_not_batched():
    program = mil("query: fp32[1, 4], x: fp32[8, 4]", "y: fp32[8, 1] = matmul(x=x, y=query, transpose_y=True)", out="y")
    query, x = table(1), table(19)
    assert np.array_equal(gt.run(program, {"query": query, "x": x})["y"], x @ query.T)


def test_a_table_may_pass_the_declared_range():
    program = mil("x: fp32[?, 4]", "y: fp32[?, 4] = relu(x=x)", out="y", attrs=rows_between("x", 1, 16, 4))
    assert np.array_equal(gt.run(program, table(50))["y"], np.maximum(table(50), 0))


@pytest.mark.parametrize(
    "statements",
    [
        ["y: fp32[4, 4] = softmax(x=x, axis=0)"],
        ["y: fp32[4, 4] = cumsum(x=x, axis=0)"],
        ["y: fp32[4, 4] = reverse(x=x, axes=[0])"],
        ["y: fp32[4, 4] = add(x=x, y=[[0.0], [1.0], [2.0], [3.0]])"],
        ["y: fp32[4, 4] = matmul(x=x, y=x, transpose_y=True)"],
        ["top: fp32[4] = reduce_max(x=x, axes=[0], keep_dims=False)", "y: fp32[4, 4] = sub(x=x, y=top)"],
        [
            "over: fp32[4, 4] = threshold(x=x, alpha=1000000.0)",
            "top: fp32[1, 4] = reduce_max(x=over, axes=[0], keep_dims=True)",
            "y: fp32[4, 4] = sub(x=x, y=top)",
        ],
    ],
)
@pytest.mark.parametrize("rows", [3, 9])
def test_rows_that_interact_are_never_padded_or_split(statements, rows):
    with pytest.raises(gt.InputError, match=r"fp32\[4, 4\].*mixes the rows"):
        gt.run(mil("x: fp32[4, 4]", *statements, out="y"), table(rows))


def test_counting_the_rows_is_an_interaction():
    program = mil(
        "x: fp32[?, 4]",
        "sizes: int32[2] = shape(x=x)",
        "count: int32 = reduce_prod(x=sizes, keep_dims=False)",
        "divisor: fp32 = cast(x=count, dtype='fp32')",
        "y: fp32[?, 4] = real_div(x=x, y=divisor)",
        out="y",
        attrs=rows_between("x", 1, 16, 4),
    )
    with pytest.raises(gt.InputError, match=r"nearest allowed shape is \[16, 4\].*real_div"):
        gt.run(program, table(50))
