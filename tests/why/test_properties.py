"""What explanations, formulas, edits and sweeps promise, on random small programs."""

import math

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.engine.settings import Settings
from graphviz_tools.engine.stepper import Stepper
from tests.why.reading import evaluate
from tests.why.strategies import MOVEMENT, NUMBERS, ROWS, WIDTH, programs, rankers, tables

ODD_NUMBERS = [*NUMBERS, math.nan, math.inf]
TAME_NUMBERS = [-3.0, -1.5, -0.25, 0.5, 1.0, 2.0, 7.0]


def any_cell(data, shape):
    return tuple(data.draw(st.integers(0, size - 1)) for size in shape)


@settings(max_examples=120)
@given(programs(), tables(), tables(), tables(ODD_NUMBERS), tables(ODD_NUMBERS), st.data())
def test_cells_outside_an_explanation_never_change_the_explained_cell(program, x, y, other_x, other_y, data):
    inputs, others, name = {"x": x, "y": y}, {"x": other_x, "y": other_y}, program.outputs[0]
    trace = gt.run(program, inputs)
    index = any_cell(data, trace[name].shape)
    explanation = gt.why(trace, name, index=index)
    assert explanation.exact
    assert explanation.answer in repr(explanation)
    for source, cell in explanation.inputs:
        others[source][cell] = inputs[source][cell]
    np.testing.assert_equal(gt.run(program, others)[name][index], trace[name][index])


@given(programs(MOVEMENT), st.data())
def test_through_movement_a_cell_has_the_one_input_cell_that_it_copies(program, data):
    x, y = np.arange(2 * ROWS * WIDTH, dtype=np.float32).reshape(2, ROWS, WIDTH)
    trace = gt.run(program, {"x": x, "y": y})
    index = any_cell(data, trace[program.outputs[0]].shape)
    explanation = gt.why(trace, program.outputs[0], index=index)
    [(source, cell)] = explanation.inputs
    assert trace[source][cell] == explanation.value


@given(programs(), tables(), tables(), st.data())
def test_edits_give_what_a_fresh_run_gives_and_evaluate_only_what_they_reach(program, x, y, data):
    start = gt.run(program, {"x": x, "y": y})
    stepper, made = Stepper(program, start.inputs, Settings()), []
    stepper.run()
    floats = [name for name, type_ in program.types.items() if type_.is_float]
    for _ in range(data.draw(st.integers(1, 5))):
        name, action = data.draw(st.sampled_from(floats)), data.draw(st.sampled_from(["edit", "edit", "keep", "undo"]))
        if action == "edit":
            index, value = any_cell(data, start[name].shape), data.draw(st.sampled_from(ODD_NUMBERS))
            stepper.edit(name, value, index or None)
            made = [*(each for each in made if each[:2] != (name, index)), (name, index, value)]
        elif action == "keep":
            stepper.keep_fp32([name])
            made.append((name, None, None))
        else:
            stepper.undo()
            made = made[:-1]
        fresh = fresh_run(program, {"x": x.copy(), "y": y.copy()}, made)
        for each in program.types:
            np.testing.assert_array_equal(stepper.trace[each], fresh[each], err_msg=each)
        if action != "undo":
            assert stepper.execution.evaluated <= len(program.downstream([name, *(each[0] for each in made)]))


def fresh_run(program, inputs, edits):
    overrides = {}
    for name, index, value in edits:
        if index is not None and name in inputs:
            inputs[name][index] = value
        elif index is not None:
            overrides[name] = overrides.get(name, {}) | {index: value} if index else value
    return gt.run(program, inputs, overrides=overrides, keep_fp32=[name for name, index, _ in edits if index is None])


@settings(max_examples=120)
@given(rankers(), tables(TAME_NUMBERS))
def test_a_formula_means_what_the_program_computes(program, x):
    trace = gt.run(program, x)
    assume(all(np.isfinite(value).all() for value in trace.values()))
    read = evaluate(gt.formula(program), {"x": x})
    np.testing.assert_allclose(read, trace[program.score].ravel(), rtol=1e-4, atol=1e-5)


@given(rankers(), tables(TAME_NUMBERS))
def test_the_shares_of_a_gap_add_up_with_next_to_nothing_left_to_rounding(program, x):
    trace = gt.run(program, x)
    assume(all(np.isfinite(value).all() for value in trace.values()))
    scores = trace[program.score].ravel().astype(float)
    named = sum(share.amount for share in gt.why(trace, row=0, versus=1).shares if share.name)
    size = max(np.abs(value).max() for value in trace.values())
    assert abs(named - (scores[0] - scores[1])) <= 0.005 * max(size, 1) ** 2


@settings(max_examples=20)
@given(rankers(), tables(TAME_NUMBERS), st.integers(0, WIDTH - 1))
def test_each_flip_of_a_sweep_lies_between_two_neighbouring_numbers(program, x, feature):
    for flip in gt.sweep(gt.run(program, x), ("x", feature), row=1, points=8).flips[:6]:
        assert np.nextafter(flip.below, np.float32(np.inf)) == flip.at
        for value, expected in ((flip.below, flip.before), (flip.at, flip.after)):
            x[1, feature] = value
            table = gt.scores(gt.run(program, x, precision=flip.precision))
            np.testing.assert_equal(table["rank" if flip.label == "rank" else "score"][1], expected)
