import itertools
import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.vespa.notation import of_kind, value_of

LABELS = {"a": ["p", "q", "r"], "b": ["0", "1"], "c": ["p", "new york"], "d": ["0", "1", "2"]}
DECLARED = {"a": "a{}", "b": "b[2]", "c": "c{}", "d": "d[3]"}
AGGREGATORS = {"sum": sum, "max": max, "min": min, "prod": math.prod, "count": len, "avg": statistics.mean,
               "median": statistics.median}  # fmt: skip


@st.composite
def tensors(draw, names=None):
    """The dimensions, and the cells by a set of (dimension, label)."""
    names = names or sorted(draw(st.sets(st.sampled_from("abcd"), min_size=1)))

    def addresses(wanted):
        return list(itertools.product(*([(name, label) for label in LABELS[name]] for name in names if name in wanted)))

    blocks = draw(st.permutations(addresses("ac")))[: draw(st.integers(1, 4))]
    return names, {frozenset(block + rest): draw(st.integers(-4, 4)) for block in blocks for rest in addresses("bd")}


def literal(tensor):
    names, cells = tensor
    listed = ("{" + ",".join(f'{name}:"{label}"' for name, label in at) + f"}}:{cell}" for at, cell in cells.items())
    return f"tensor({','.join(DECLARED[name] for name in reversed(names))}):{{{','.join(listed)}}}"


def cells_of(value):
    if isinstance(value, np.ndarray):
        return {frozenset(): float(value)}
    return {frozenset(zip(value.dimension_names, at, strict=True)): cell for at, cell in value.cells.items()}


@given(tensors(), tensors())
def test_join_pairs_the_cells_whose_labels_agree(x, y):
    count = len({*x[0], *y[0]})
    pairs = itertools.product(x[1].items(), y[1].items())
    expected = {one | other: a - 2 * b for (one, a), (other, b) in pairs if len(one | other) == count}
    assert cells_of(value_of("join(x, y, f(a,b)(a - 2 * b))", x=literal(x), y=literal(y))) == expected


@given(tensors(), st.sampled_from(list(AGGREGATORS)), st.data())
def test_reduce_gathers_the_cells_that_differ_only_there(x, aggregator, data):
    gone = data.draw(st.sets(st.sampled_from(x[0]), min_size=1))
    groups = {}
    for at, cell in x[1].items():
        groups.setdefault(frozenset(part for part in at if part[0] not in gone), []).append(cell)
    found = value_of(f"reduce(x, {aggregator}, {', '.join(sorted(gone))})", x=literal(x))
    assert cells_of(found) == pytest.approx({at: AGGREGATORS[aggregator](cells) for at, cells in groups.items()})


@given(tensors(), st.data())
def test_merge_keeps_what_only_one_has(x, data):
    y = data.draw(tensors(x[0]))
    expected = x[1] | y[1] | {at: x[1][at] - y[1][at] for at in x[1].keys() & y[1].keys()}
    assert cells_of(value_of("merge(x, y, f(a,b)(a - b))", x=literal(x), y=literal(y))) == expected


@given(tensors(), st.data())
def test_rename_and_slice_move_cells(x, data):
    name, label = data.draw(st.sampled_from(sorted(next(iter(x[1])))))
    renamed = {frozenset(("z" if each == name else each, at) for each, at in key): cell for key, cell in x[1].items()}
    assert cells_of(value_of(f"rename(x, {name}, z)", x=literal(x))) == renamed
    sliced = {at - {(name, label)}: cell for at, cell in x[1].items() if (name, label) in at}
    assert cells_of(value_of(f'x{{{name}:"{label}"}}', x=literal(x))) == sliced


@given(tensors())
def test_a_short_tensor_prints_as_its_own_literal(x):
    value = value_of("x", x=literal(x))
    assert value_of(repr(value)) == value_of("x", x=value) == value


@pytest.mark.parametrize(
    ("expression", "printed"),
    [
        ("tensor(y[2],x[2]):[1,2,3,4]{y:0}", "tensor(x[2]):[1, 2]"),
        ("tensor(z[2],x[2],y[2]):[1,2,3,4,5,6,7,8]{z:1,y:0}", "tensor(x[2]):[5, 7]"),
        ("tensor<int8>(x[2],y[2]):01020304{x:0}", "tensor<int8>(y[2]):[1, 2]"),
        ("tensor(k{},j{}):{a:{b:1}}", "tensor(j{},k{}):{{j:b,k:a}:1}"),
        ("tensor(x[3]):{{x:1}:2}", "tensor(x[3]):[0, 2, 0]"),
        ("tensor(k{}):{-1:5, 'a b':1 + 1}", 'tensor(k{}):{"-1":5, "a b":2}'),
        ("cell_cast(tensor(x[2]):[-1.9, 200], int8)", "tensor<int8>(x[2]):[-1, -56]"),
        ("cell_cast(tensor(x[1]):[1.0117], bfloat16)", "tensor<bfloat16>(x[1]):[1.0078125]"),
        ("tensor<float>(x[1]):[1] * 0.1", "tensor<float>(x[1]):[0.1]"),
        ("2 ^ range(x[3])", "tensor(x[3]):[1, 2, 4]"),
        ("tensor(i[4])(range(x[3]){x:(i - 1)} + 1)", "tensor(i[4]):[1, 1, 2, 3]"),
        ("tensor(i[2])(tensor(k{}):{0:5, 1:6}{k:(i + 1)})", "tensor(i[2]):[6, 0]"),
        ("tensor(i[2])(sum(range(j[3]) * i))", "tensor(i[2]):[0, 3]"),
        ("tensor(k{},x[2]):{a:[1,2]}{k:b}", "tensor(x[2]):[0, 0]"),
        ("reduce(tensor(k{},x[2]):{}, prod, k)", "tensor(x[2]):[0, 0]"),
        ("top(2, tensor(k{}):{c:1, b:1, a:0, d:2})", "tensor(k{}):{b:1, d:2}"),
        ("cell_order(tensor(x[3]):[2, 0 / 0, 1], min)", "tensor(x[3]):[1, 2, 0]"),
        ("argmax(tensor(x[3]):[2, 1, 2])", "tensor(x[3]):[1, 0, 1]"),
        ("softmax(tensor(x[2]):[1000, 0], x)", "tensor(x[2]):[NaN, 0]"),
        ("concat(tensor(k{}):{a:1, b:2}, tensor(k{}):{b:3}, x){k:b}", "tensor(x[2]):[2, 3]"),
        ("map_subspaces(tensor(k{},x[2]):{}, f(s)(sum(s)))", "tensor(k{}):{}"),
        ("filter_subspaces(tensor(k{}):{a:1, b:3}, f(s)(s > 2))", "tensor(k{}):{b:3}"),
        ("if(tensor(x[2]):[1, -1], range(x[2]), -range(x[2]) - 1)", "tensor(x[2]):[-1, -2]"),
        ("range(x[3]) in [0, 2]", "tensor(x[3]):[1, 0, 1]"),
        ("unpack_bits(tensor<int8>(x[1]):[-127], int8, little)", "tensor<int8>(x[8]):[1, 0, 0, 0, 0, 0, 0, 1]"),
    ],
)
def test_functions(expression, printed):
    assert repr(value_of(expression)) == printed


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("range(x[2]) + range(x[1])", "differ in dimension x"),
        ("sum(range(x[2]), y)", "no dimension y"),
        ("range(x[2]){x:2}", "no index 2 in x"),
        ("rename(diag(x[2],y[2]), x, y)", "the same name"),
        ("top(1, range(x[2]))", "a mapped tensor"),
        ("unpack_bits(range(x[2]))", "int8"),
        ("merge(range(x[2]), range(y[2]), f(a,b)(a))", "same dimensions"),
    ],
)
def test_a_type_error_is_found_without_a_run(expression, message):
    program = gt.loads(expression, dialect="vespa")
    (finding,) = gt.check(program)
    assert finding.kind == "invalid"
    assert message in finding.message
    with pytest.raises(gt.EvalError, match=message):
        gt.run(program)["score"]


def test_a_nan_is_reported_where_it_is_born_inside_a_tensor():
    program = gt.loads("sum(sqrt(t)) + t[0]", dialect="vespa")
    (finding,) = of_kind(gt.run(program, {"t": "tensor(x[2]):[1,-1]"}), "nan")
    assert program.ops[finding.op].type == "sqrt"
    assert of_kind(gt.run(program, {"t": "tensor(x[2]):[NaN,1]"}), "nan") == []


def test_random_tensors_follow_the_seed():
    program = gt.loads("random(x[4])", dialect="vespa")
    first, again, other = (gt.run(program, seed=seed)["score"] for seed in (1, 1, 2))
    assert first == again != other


def test_ragged_rows_are_refused_though_their_cells_add_up():
    with pytest.raises(gt.InputError, match=r"column 20: .* needs 2 cells here, not 3"):
        value_of("t", t="tensor(x[2],y[2]):[[1,2,3],[4]]")


def test_a_label_may_hold_a_hyphen_or_a_dot():
    assert value_of("t", t="tensor(k{}):{new-york:1,2.5:3}").cells == {("new-york",): 1, ("2.5",): 3}
