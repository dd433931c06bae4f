"""Expansions fold by their structure, into one op that has their value and their cells' dependence."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.mil_ops.building import Builder
from tests.mil_ops.promises import assert_dependence_holds, is_spelled_out, value_of

RNG = np.random.default_rng(0)
X, Y, Z = RNG.normal(size=(3, 3, 4)).astype(np.float32)
GAMMA, BETA, TABLE = RNG.normal(size=4), RNG.normal(size=4), RNG.normal(size=(5, 2))
HOLES = np.where(X > 1, np.inf, np.where(X < -0.6, np.nan, X))
INPUTS = {
    "x": X,
    "y": Y,
    "z": Z,
    "holes": HOLES,
    "ids": [3, -1, 0],
    "nonzero": X > 0,
    "mask": X[:, :3] > 0,
    "bias": Y[:1, :3],
}
LAST = {"axes": [-1], "keep_dims": True}
EXPANSIONS = []


def folds_to(formula):
    return lambda build: EXPANSIONS.append(pytest.param(build, formula, id=build.__name__)) or build


def guarded(b, indices, size):
    return b.select(cond=b.greater_equal(x=indices, y=0), a=indices, b=b.add(x=indices, y=size))


@folds_to("gather")
def embedding_of_ios17(b, size=5):
    indices = b.cast(x=b.cast(x=b.ids, dtype="int16"), dtype="int32")
    return b.gather(x=TABLE, indices=b.cast(x=guarded(b, indices, size), dtype="int16"))


@folds_to("gather")
def lookup_in_a_computed_table(b):
    size = b.slice_by_index(x=b.shape(x=b.x), begin=[1], end=[0], squeeze_mask=[True])
    return b.gather(x=b.x, indices=guarded(b, b.ids, size), axis=1)


def centred(b, axes=(-1,)):
    return b.sub(x=b.x, y=b.reduce_mean(x=b.x, axes=list(axes), keep_dims=True))


@folds_to("layer_norm")
def layer_norm_of_bert(b, axes=(-1,), epsilon=1e-5):
    deviations = centred(b, axes)
    deviation = b.sqrt(x=b.add(x=b.reduce_mean(x=b.pow(x=deviations, y=2.0), **LAST), y=epsilon))
    return b.add(x=b.mul(x=GAMMA, y=b.real_div(x=deviations, y=deviation)), y=BETA)


@folds_to("layer_norm")
def layer_norm_with_torch_std(b):
    deviation = b.sqrt(x=b.mul(x=b.reduce_mean(x=b.square(x=centred(b)), **LAST), y=4 / 3))
    return b.real_div(x=b.mul(x=GAMMA, y=centred(b)), y=b.add(x=deviation, y=1e-6))


@folds_to("layer_norm")
def layer_norm_of_tensorflow(b):
    mean = b.reduce_mean(x=b.x, **LAST)
    variance = b.reduce_mean(x=b.square(x=b.sub(x=b.x, y=mean)), **LAST)
    factor = b.mul(x=b.rsqrt(x=b.add(x=variance, y=1e-3)), y=GAMMA)
    return b.add(x=b.mul(x=b.x, y=factor), y=b.sub(x=BETA, y=b.mul(x=mean, y=factor)))


@folds_to("rms_norm")
def rms_norm(b):
    factor = b.rsqrt(x=b.add(x=b.reduce_mean(x=b.mul(x=b.x, y=b.x), **LAST), y=1e-6))
    return b.mul(x=b.mul(x=b.x, y=factor), y=GAMMA)


@folds_to("normalize")
def normalize(b, vector=None):
    length = b.maximum(x=b.reduce_l2_norm(x=vector or b.x, **LAST), y=1e-12)
    return b.real_div(x=vector or b.x, y=b.tile(x=length, reps=[1, 4]))


@folds_to("normalize")
def normalize_with_free_sizes(b):
    length = b.maximum(x=b.reduce_l2_norm(x=b.x, **LAST), y=1e-12)
    own, wanted = b.shape(x=length), b.shape(x=b.x)
    repeats = b.real_div(x=b.select(cond=b.equal(x=wanted, y=-1), a=own, b=wanted), y=own)
    return b.real_div(x=b.x, y=b.tile(x=length, reps=repeats))


def dot(b, one, other):
    return b.reduce_sum(x=b.mul(x=one, y=other), axes=[-1])


def cosine(b, one, other, squares):
    return b.real_div(x=dot(b, one, other), y=b.sqrt(x=b.maximum(x=b.mul(x=squares[0], y=squares[1]), y=1e-16)))


@folds_to("cosine_similarity")
def cosine_of_torch(b):
    return cosine(b, b.x, b.y, [dot(b, b.x, b.x), dot(b, b.y, b.y)])


@folds_to("cosine_similarity")
def cosine_with_a_constant(b, square=float(GAMMA @ GAMMA)):
    return cosine(b, b.x, GAMMA, [dot(b, b.x, b.x), square])


@folds_to("cosine_similarity")
def cosine_of_lengths(b):
    lengths = b.mul(x=b.reduce_l2_norm(x=b.y, axes=[1]), y=b.reduce_l2_norm(x=b.x, axes=[1]))
    return b.real_div(x=dot(b, b.x, b.y), y=b.add(x=lengths, y=1e-8))


@folds_to("cosine_similarity")
def cosine_of_units(b):
    return dot(b, normalize(b, b.x), normalize(b, b.y))


@folds_to("gelu")
def gelu_by_erf(b, divisor=2**0.5):
    return b.mul(x=b.mul(x=b.x, y=b.add(x=1.0, y=b.erf(x=b.real_div(x=b.x, y=divisor)))), y=0.5)


@folds_to("gelu")
def gelu_by_tanh_with_fp16_constants(b):
    cubic = b.add(x=b.x, y=b.mul(x=b.pow(x=b.x, y=3.0), y=0.044708251953125))
    return b.mul(x=b.mul(x=b.x, y=0.5), y=b.add(x=b.tanh(x=b.mul(x=cubic, y=0.7978515625)), y=1.0))


@folds_to("gelu")
def gelu_by_sigmoid(b):
    return b.mul(x=b.x, y=b.sigmoid(x=b.mul(x=b.x, y=1.702)))


@folds_to("softmax")
def softmax_less_its_maximum(b):
    powers = b.exp(x=b.sub(x=b.x, y=b.reduce_max(x=b.x, axes=[0], keep_dims=True)))
    return b.real_div(x=powers, y=b.reduce_sum(x=powers, axes=[-2], keep_dims=True))


@folds_to("softmax")
def plain_softmax(b, name=""):
    powers = b.exp(x=b.x, name=name)
    return b.real_div(x=powers, y=b.reduce_sum(x=powers, **LAST))


@folds_to("attention")
def attention_with_an_added_mask(b, axis=-1):
    scores = b.matmul(x=b.mul(x=b.x, y=0.5), y=b.y, transpose_y=True)
    return b.matmul(x=b.softmax(x=b.add(x=scores, y=b.bias), axis=axis), y=b.z)


@folds_to("attention")
def attention_with_a_bias_and_filled_masks(b):
    scores = b.real_div(x=b.add(x=b.bias, y=b.matmul(x=b.x, y=b.y, transpose_y=True)), y=2.0)
    weights = b.softmax(x=b.select(cond=b.mask, a=-1e4, b=scores))
    return b.matmul(x=b.select(cond=b.mask, a=0.0, b=weights), y=b.z)


def assigned(b, data, mask, number):
    cells = b.non_zero(x=b.cast(x=mask, dtype="int32"))
    count = b.slice_by_size(x=b.shape(x=cells), begin=[0], size=[1])
    return b.scatter_nd(data=data, indices=cells, updates=b.tile(x=[number], reps=count), mode="update")


@folds_to("nan_to_num")
def nan_to_num(b):
    times_zero = b.mul(x=b.holes, y=0.0)
    is_nonfinite, result = b.not_equal(x=times_zero, y=times_zero), nans_replaced(b)
    for side, number in ((b.greater, 9.0), (b.less, -9.0)):
        result = assigned(b, result, b.logical_and(x=is_nonfinite, y=side(x=b.holes, y=0.0)), number)
    return result


@folds_to("nan_to_num")
def nans_replaced(b):
    return assigned(b, b.holes, b.not_equal(x=b.holes, y=b.holes), 7.0)


@folds_to("select")
def masked_fill(b):
    return assigned(b, b.x, b.nonzero, 7.0)


@folds_to("isnan")
def is_nonfinite(b):
    return b.not_equal(x=(times_zero := b.mul(x=b.holes, y=0.0)), y=times_zero)


def built(build, **settings):
    b = Builder(**INPUTS)
    return b.program(build(b, **settings)), b.inputs


@pytest.mark.parametrize(("build", "function"), EXPANSIONS)
def test_an_expansion_is_one_op_with_its_value_and_dependence(build, function):
    program, inputs = built(build)
    ((name, fold),) = program.folds.items()
    assert set(fold.members) == set(program.ops.values())
    trace = gt.run(program, inputs)
    call = trace.call(name, fold=True)
    assert call.formula().function == function
    np.testing.assert_allclose(call.evaluate()[0], trace[name], 1e-6)
    if is_spelled_out(call.formula()):
        np.testing.assert_allclose(value_of(call.formula(), inputs), trace[name], 1e-6)
    for seed in range(8):
        assert_dependence_holds(call, np.random.default_rng(seed))
    assert not trace.findings
    assert gt.why(trace, name, row=1).exact


@pytest.mark.parametrize(
    ("build", "settings", "kind"),
    [
        (embedding_of_ios17, {"size": 4}, "embedding"),
        (layer_norm_of_bert, {"axes": (0,)}, "layer_norm"),
        (layer_norm_of_bert, {"epsilon": 1.0}, "layer_norm"),
        (cosine_with_a_constant, {"square": 50.0}, "cosine_similarity"),
        (gelu_by_erf, {"divisor": 1.5}, "gelu"),
        (attention_with_an_added_mask, {"axis": 0}, "attention"),
        (plain_softmax, {"name": "sub_score_power"}, "softmax"),
    ],
)
def test_what_only_looks_alike_or_would_hide_a_sub_score_does_not_fold_whole(build, settings, kind):
    program, _ = built(build, **settings)
    assert not any(fold.op.kind == kind and len(fold.members) > 2 for fold in program.folds.values())


def test_two_cosines_that_share_a_length_both_fold():
    b = Builder(**INPUTS)
    shared = dot(b, b.x, b.x)
    first, second = (cosine(b, b.x, other, [shared, dot(b, other, other)]) for other in (b.y, b.z))
    trace = gt.run(b.program(first, second), b.inputs)
    assert str(gt.formula(trace, second)) == "cosine_similarity(x, z)"
    assert set(gt.why(trace, second, row=2).inputs) == {(name, (2, column)) for name in "xz" for column in range(4)}


def test_an_embedding_depends_on_its_own_id_alone():
    program, inputs = built(embedding_of_ios17)
    assert list(gt.why(gt.run(program, inputs), program.outputs[0], index=(1, 0)).inputs) == [("ids", (1,))]


def test_an_overflow_inside_a_fold_is_found_though_its_result_is_finite():
    program, inputs = built(rms_norm)
    trace = gt.run(program, inputs | {"x": X * 1e20})
    assert [(finding.kind, finding.op) for finding in trace.findings] == [("overflow", "v0")]
