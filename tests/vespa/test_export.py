"""Each export is loaded back, and must give what the fp32 run of its source gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.dialects.vespa import DIALECT
from tests.programs import mil

RNG = np.random.default_rng(0)
SPECIAL = [0, 1, -1, 0.5, -2.5, 1.5, 3, np.nan, np.inf, -np.inf]


def exported(program):
    return DIALECT.export(program, None)


def as_rows(value):
    if value.dtype != object:
        return value.reshape(len(value), -1).astype(float)
    return np.array([list(tensor.cells.values()) for tensor in value])


def assert_round_trip(program, inputs, back_inputs=None):
    source, back = gt.run(program, inputs, precision="fp32"), gt.loads(exported(program))
    assert list(gt.check(back)) == []
    trace = gt.run(back, back_inputs or {name: np.squeeze(value) for name, value in inputs.items()})
    for name in program.outputs:
        found = trace["first-phase" if name == program.score else program.shown[name]]
        np.testing.assert_allclose(as_rows(found), as_rows(source[name]), 1e-5, 1e-5, err_msg=name)


@pytest.mark.parametrize("with_headers", [False, True])
@pytest.mark.parametrize("example", ["ranker", "tosa_ranker"])
def test_the_examples(tmp_path, example, with_headers):
    table = gt.examples.ranker_candidates if example == "ranker" else gt.examples.tosa_candidates
    program = gt.load(getattr(gt.examples, example))
    gt.export(program, tmp_path / "ranker.profile", inputs=table if with_headers else None)
    expected = gt.scores(gt.run(program, table, precision="fp32")).drop(columns="rank").astype(float)
    back = gt.load(tmp_path / "ranker.profile")
    found = gt.scores(gt.run(back, table))
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found[expected.columns], expected, 1e-5, 1e-6)
    listed = (tmp_path / "ranker.profile").read_text().partition("match-features {")[2].split()[:-2]
    assert sorted(listed) == sorted(program.labels.values())


def weights(*shape):
    return RNG.integers(-4, 5, shape).astype(float).tolist()


@pytest.mark.parametrize(
    "statements",
    [
        ["y: fp32[?, 2] = slice_by_index(x=x, begin=[0, 4], end=[0, 0], stride=[1, -2], end_mask=[True, False])"],
        [f"y: fp32[?, 5] = linear(x=x, weight={weights(5, 6)}, bias={weights(5)})"],
        [f"y: fp32[?, 1] = matmul(x=x, y={weights(1, 6)}, transpose_y=True)"],
        [f"y: fp32[?] = matmul(x=x, y={weights(6)})"],
        ["y: fp32[?, 2, 2] = matmul(x=z, y=z, transpose_y=True)"],
        ["y: fp32[?, 3, 2] = transpose(x=z, perm=[0, 2, 1])"],
        ["y: fp32[?, 3, 2] = reshape(x=z, shape=[-1, 3, 2])"],
        ["r: fp32[?, 6] = reshape(x=z, shape=[-1, 6])", "y: fp32[?, 12] = concat(values=(x, r), axis=1)"],
        ["y: fp32[?, 2, 6] = stack(values=(x, x), axis=1)"],
        ["y: fp32[?, 12] = tile(x=x, reps=[1, 2])"],
        ["f: fp32[?, 2, 3] = fill_like(ref_tensor=z)", "y: fp32[?, 2, 3] = maximum(x=f, y=z)"],
        ["s: int32[2] = shape(x=x)", "f: fp32[?, 6] = fill(shape=s, value=2.0)", "y: fp32[?, 6] = sub(x=f, y=x)"],
        ["y: fp32[?, 3] = gather(x=x, indices=[5, 0, 0], axis=1)"],
        ["i: int32[?] = reduce_argmax(x=x, axis=1)", f"y: fp32[?, 2] = gather(x={weights(6, 2)}, indices=i, axis=0)"],
        ["m: fp32[?, 2, 1] = reduce_mean(x=z, axes=[2], keep_dims=True)", "y: fp32[?, 2, 3] = sub(x=z, y=m)"],
        ["y: fp32[?, 3] = reduce_min(x=z, axes=[1])"],
        ["y: fp32[?] = reduce_l2_norm(x=z, axes=[1, 2])"],
        ["b: fp32[?, 6] = mul(x=x, y=500.0)", "y: fp32[?, 6] = softmax(x=b, axis=1)"],
        ["y: fp32[?, 6] = layer_norm(x=x, axes=[1])"],
        ["y: fp32[?, 6] = select(cond=[True, False, True, True, False, False], a=x, b=2.0)"],
        ["t: fp32[6, ?] = transpose(x=x, perm=[1, 0])", "y: fp32[?] = reduce_prod(x=t, axes=[0])"],
    ],
    ids=lambda statements: statements[-1].split(" = ")[1].split("(")[0],
)
def test_movement_reductions_and_products(statements):
    program = mil("x: fp32[?, 6], z: fp32[?, 2, 3]", *statements, out="y")
    inputs = {"x": RNG.standard_normal((4, 6), np.float32), "z": RNG.standard_normal((4, 2, 3), np.float32)}
    inputs["x"][3, 2] = inputs["z"][3, 1, 1] = np.nan
    assert_round_trip(program, inputs)


UNARY = ["abs", "ceil", "floor", "relu", "round", "sign", "square", "sqrt", "tanh", "sigmoid"]
BINARY = ["add", "sub", "mul", "maximum", "minimum", "real_div"]


@st.composite
def elementwise_programs(draw):
    width = draw(st.sampled_from([1, 2]))
    names, statements = ["x", "w"], []
    for at in range(draw(st.integers(1, 4))):
        a, b, c = (draw(st.sampled_from(names)) for _ in range(3))
        other = draw(st.sampled_from([b, "2.0", "-0.5"]))
        test = draw(st.sampled_from(["less", "greater_equal", "not_equal"]))
        statements.append(f"c{at}: bool[?, {width}] = {test}(x={a}, y={other})")
        calls = [f"{op}(x={a})" for op in UNARY] + [f"{op}(x={a}, y={other})" for op in BINARY]
        calls += [f"select(cond=c{at}, a={c}, b={other})"] * 4 + [f"cast(x=c{at}, dtype='fp32')"]
        statements.append(f"v{at}: fp32[?, {width}] = {draw(st.sampled_from(calls))}")
        names.append(f"v{at}")
    cells = st.lists(st.sampled_from(SPECIAL), min_size=6 * width, max_size=6 * width)
    inputs = {name: np.array(draw(cells), np.float32).reshape(6, width) for name in "xw"}
    return mil(f"x: fp32[?, {width}], w: fp32[?, {width}]", *statements, out=f"{names[-1]}, x, w"), inputs


@given(elementwise_programs())
def test_nan_and_inf_go_through_as_they_did(case):
    assert_round_trip(*case)


@pytest.mark.parametrize("width", [1, 3])
def test_a_select_keeps_the_other_branch_out(width):
    shape = f"[?, {width}]"
    program = mil(
        f"x: fp32{shape}",
        f"c: bool{shape} = greater(x=x, y=0.0)",
        f"a: fp32{shape} = sqrt(x=x)",
        f"b: fp32{shape} = real_div(x=1.0, y=x)",
        f"y: fp32{shape} = select(cond=c, a=a, b=b)",
        out="y",
    )
    assert_round_trip(program, {"x": np.float32([[4, -2, 9], [-4, 1, -1]])[:, :width]})
    assert not [each for each in gt.audit(gt.loads(exported(program))) if "b*(1-c)" in each.message]


def test_a_select_on_a_constant_folds_to_its_branch():
    statements = ["c: bool = greater(x=2.0, y=1.0)", "b: fp32[?, 1] = cumsum(x=x, axis=0)", "a: fp32[?, 1] = exp(x=x)"]
    text = exported(mil("x: fp32[?, 1]", *statements, "y: fp32[?, 1] = select(cond=c, a=a, b=b)", out="y"))
    assert "expression: exp(attribute(x))\n" in text


def test_a_fixed_batch_and_an_input_that_all_candidates_share():
    program = mil(
        "x: fp32[4, 3], q: fp32[3]", "p: fp32[4, 3] = mul(x=x, y=q)", "y: fp32[4] = reduce_sum(x=p, axes=[1])", out="y"
    )
    assert "query(q) tensor<float>(d0[3])" in exported(program)
    assert_round_trip(program, {"x": RNG.standard_normal((4, 3), np.float32), "q": np.float32([1, 2, 3])})


def test_a_tosa_ranker_with_its_candidates_on_another_axis():
    program = gt.loads("""func.func @main(%x: tensor<4x3xf32>) -> tensor<4x1xf32> {
      %w = "tosa.const"() {value = dense<[[[1.0], [-2.0], [0.5]]]> : tensor<1x3x1xf32>} : () -> tensor<1x3x1xf32>
      %0 = "tosa.reshape"(%x) {new_shape = array<i64: 1, 4, 3>} : (tensor<4x3xf32>) -> tensor<1x4x3xf32>
      %1 = "tosa.matmul"(%0, %w) : (tensor<1x4x3xf32>, tensor<1x3x1xf32>) -> tensor<1x4x1xf32>
      %2 = "tosa.reshape"(%1) {new_shape = array<i64: 4, 1>} : (tensor<1x4x1xf32>) -> tensor<4x1xf32>
      %3 = "tosa.sigmoid"(%2) : (tensor<4x1xf32>) -> tensor<4x1xf32>
      return %3 : tensor<4x1xf32>
    }""")
    x = RNG.standard_normal((4, 3), np.float32)
    assert_round_trip(program, {"%x": x}, {"x": x})


def test_what_cannot_be_lowered_is_refused_by_name():
    program = mil(
        "x: fp32[?, 3]",
        "a: fp32[?, 3] = cumsum(x=x, axis=1)",
        "m: fp32[1, 3] = reduce_mean(x=x, axes=[0], keep_dims=True)",
        "unused: int32[?, 3] = argsort(x=x)",
        "y: fp32[?, 3] = add(x=a, y=m)",
        out="y",
    )
    with pytest.raises(gt.InputError, match=r"cumsum \(a\) has no counterpart.*\n  reduce_mean \(m\) mixes[^\n]*$"):
        exported(program)
    with pytest.raises(gt.InputError, match=r"The input x is fp32\[\?, \?\]"):
        exported(mil("x: fp32[?, ?]", "y: fp32[?, ?] = relu(x=x)", out="y"))


def test_the_profile_says_where_it_is_wider():
    program = mil("x: fp32[?, 1]", "narrow: fp16[?, 1] = cast(x=x, dtype='fp16')", out="narrow")
    assert "# Wider than declared: Vespa computes in float or double, not fp16 at narrow." in exported(program)


def test_values_that_are_used_twice_do_not_double_the_text():
    statements = [f"v{at + 1}: fp32[?, 1] = maximum(x=v{at}, y=v{at})" for at in range(40)]
    program = mil("v0: fp32[?, 1]", *statements, out="v40")
    assert len(exported(program)) < 60_000
    assert_round_trip(program, {"v0": np.float32([[1], [2]])})


def test_a_name_stays_a_name():
    program = mil("x: fp32[?, 1]", "y: fp32[?, 1] = relu(x=x)", out="y", sub_scores={"a }\n# b": "y"})
    assert gt.loads(exported(program)).sub_scores == ["a_b"]


def test_a_sub_score_with_the_name_of_its_feature():
    statements = ["sub_score_x: fp32[?, 1] = mul(x=x, y=3.0)", "y: fp32[?, 1] = add(x=sub_score_x, y=1.0)"]
    back = gt.loads(exported(mil("x: fp32[?, 1]", *statements, out="y")))
    assert gt.run(back, {"x": [1, 2]})["first-phase"].tolist() == [4, 7]


def test_a_score_with_no_axis_is_the_first_phase():
    back = gt.loads(exported(mil("x: fp32[1, 3]", "y: fp32 = reduce_sum(x=x)", out="y")))
    assert gt.run(back, {"x": [1, 2, 4]})["first-phase"] == 7


def test_a_sub_score_across_a_fixed_batch_is_refused_by_name():
    mean = "sub_score_mean: fp32[1, 1] = reduce_mean(x=x, axes=[0], keep_dims=True)"
    with pytest.raises(gt.InputError, match=r"reduce_mean \(sub_score_mean\) mixes"):
        exported(mil("x: fp32[4, 1]", mean, "y: fp32[4, 1] = sub(x=x, y=sub_score_mean)", out="y"))
