"""Each op keeps its family's promises, on random operands: dependence, terms and formula."""

import numpy as np
import pytest

from graphviz_tools.core.expr import Apply
from graphviz_tools.core.families import Contraction
from graphviz_tools.dialects.mil.ops import OPS
from tests.mil_ops.building import call_of
from tests.mil_ops.examples import EXAMPLES, operands_for
from tests.mil_ops.promises import FUNCTIONS, assert_dependence_holds, is_spelled_out, one_cell, value_of

SEEDS = range(12)
EXACT = [kind for kind, definition in OPS.items() if definition.family.exact]
SUMS = [
    *(kind for kind in EXACT if isinstance(OPS[kind].family, Contraction) and kind != "einsum"),
    *("reduce_sum", "reduce_mean", "reduce_l1_norm", "reduce_sum_square", "cumsum", "avg_pool"),
    "scaled_dot_product_attention",
]


def calls(kind):
    for seed in SEEDS:
        call = call_of(kind, operands_for(kind, seed))
        for value in call.args.values():
            for each in value if isinstance(value, tuple) else (value,):
                each.flags.writeable = False
        yield call, np.random.default_rng(seed)


@pytest.mark.parametrize("kind", EXACT)
def test_cells_outside_the_stated_dependence_do_not_matter(kind):
    for call, rng in calls(kind):
        assert_dependence_holds(call, rng)


@pytest.mark.parametrize("kind", SUMS)
def test_terms_add_up_to_their_cell_and_lie_within_its_dependence(kind):
    for call, rng in calls(kind):
        if (cell := one_cell(call, rng)) is None:
            continue
        terms, chosen = call.terms(cell[0]), np.zeros(call.result.shape, bool)
        assert sum(each.values.sum() for each in terms) == pytest.approx(cell[1], abs=1e-4)
        chosen[cell[0]] = True
        masks = call.depends(chosen)
        assert all(masks[param].ravel()[cells].all() for each in terms for param, cells in each.cells.items())


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_formula_gives_the_ops_value_or_is_a_named_call(kind):
    for call, _ in calls(kind):
        values = {name: call[param] for param, name in call.op.reads()}
        for result, value in enumerate(call.evaluate()):
            formula, expansion = call.formula(result), call.definition.family.expansion
            if not (expansion or is_spelled_out(formula)):
                assert formula.function not in FUNCTIONS
                continue
            spelled = value_of(expansion(call) if expansion else formula, values)
            is_reshape = isinstance(formula, Apply) and formula.function == "reshape"
            assert np.shape(spelled) == np.shape(value) or is_reshape
            np.testing.assert_allclose(np.ravel(spelled).astype(float), np.ravel(value).astype(float), 1e-4, 1e-5)


@pytest.mark.parametrize(
    ("kind", "operands", "cell", "expected"),
    [
        ("gather", {"x": np.zeros((3, 2)), "indices": [2, 0]}, (0, 1), {"x": [5], "indices": [0]}),
        ("select", {"cond": [True, False], "a": [1.0, 2], "b": [3.0, 4]}, (1,), {"cond": [1], "a": [], "b": [1]}),
        ("cumsum", {"x": np.zeros(4), "exclusive": True}, (2,), {"x": [0, 1]}),
        ("matmul", {"x": np.zeros((2, 2)), "y": np.zeros((2, 2))}, (0, 1), {"x": [0, 1], "y": [1, 3]}),
        ("conv", {"x": np.zeros((1, 1, 7)), "weight": np.zeros((1, 1, 2)), "dilations": [2]}, (0, 0, 1), {"x": [1, 3]}),
        ("max_pool", {"x": np.zeros((1, 2, 4)), "kernel_sizes": [2], "strides": [2]}, (0, 1, 1), {"x": [6, 7]}),
        ("layer_norm", {"x": np.zeros((2, 2)), "axes": [1], "gamma": [1.0, 1]}, (1, 0), {"x": [2, 3], "gamma": [0]}),
        ("upsample_bilinear", {"x": np.zeros((1, 1, 3)), "scale_factor_width": 2}, (0, 0, 1), {"x": [0, 1]}),
        (
            "crop_resize",
            {"x": np.zeros((1, 1, 3, 3)), "boxes": [[0.0, 0, 0, 0], [1, 1.5, 1, 1.5]], "box_indices": [0, 0]},
            (1, 0, 0, 0),
            {"x": [4, 5], "boxes": [4, 5, 6, 7], "box_indices": [1]},
        ),
    ],
)
def test_dependence_is_no_wider_than_it_must_be(kind, operands, cell, expected):
    call = call_of(kind, operands)
    cells = np.zeros(call.result.shape, bool)
    cells[cell] = True
    masks = call.depends(cells)
    assert {param: np.flatnonzero(masks[param]).tolist() for param in expected} == expected
