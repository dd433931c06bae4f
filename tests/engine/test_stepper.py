import dataclasses

import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.engine.settings import Settings
from graphviz_tools.engine.stepper import Stepper
from graphviz_tools.tables import read_inputs
from tests.programs import doubling_loop, small_ranker

LOOP_INPUTS = {"n": 3, "x": np.ones(100)}


def stepper(program=None, inputs=((1, 2), (3, 0))):
    program = program or small_ranker()
    return Stepper(program, read_inputs(program, inputs), Settings())


def test_nothing_is_evaluated_or_held_past_the_cursor():
    cursor = stepper()
    assert (cursor.position, cursor.op, cursor.execution.evaluated, cursor.total) == (0, None, 0, 8)
    cursor.goto("double")
    assert (cursor.position, cursor.execution.evaluated) == (3, 3)
    cursor.back()
    assert "a" in cursor.trace
    assert "double" not in cursor.trace
    with pytest.raises(gt.EvalError, match="not been computed yet"):
        cursor.trace["double"]


def test_the_cursor_stays_within_the_run():
    cursor = stepper()
    cursor.back()
    assert cursor.position == 0
    cursor.run()
    cursor.step()
    assert cursor.position == 8


def test_run_moves_on_from_a_breakpoint_to_the_next():
    cursor = stepper()
    cursor.break_at("cast")
    cursor.break_at("big", when=lambda value: value)
    cursor.break_at("double", when=lambda value: value > 100)
    stops = []
    while not cursor.trace.finished:
        cursor.run()
        stops.append(cursor.op.name)
    assert stops == ["half", "sub_score_big", "bonus", "total"]


def test_a_breakpoint_that_cannot_fire_is_refused():
    with pytest.raises(gt.InputError, match="'greater'"):
        stepper().break_at("greter")
    with pytest.raises(gt.InputError, match="never a step"):
        stepper().break_at("two")


def test_goto_in_a_loop_goes_to_the_next_turn():
    cursor = stepper(doubling_loop(), LOOP_INPUTS)
    seen = []
    for _ in range(4):
        cursor.goto("twice")
        seen.append((cursor.turn, cursor.trace["twice"][0]))
    assert seen == [((0,), 2), ((1,), 4), ((2,), 8), ((2,), 8)]


def test_an_edit_evaluates_only_what_depends_on_it_and_can_be_undone():
    cursor = stepper()
    cursor.run()
    cursor.edit("two", 10)
    assert cursor.trace["total"].ravel().tolist() == [11, 30]
    assert cursor.execution.evaluated == 3
    cursor.edit("two", 20)
    assert len(cursor.edits) == 1
    cursor.undo()
    assert cursor.trace["total"].ravel().tolist() == [3, 6]


def test_a_bad_edit_loses_nothing():
    cursor = stepper()
    cursor.run()
    cursor.edit("two", 10)
    with pytest.raises(gt.InputError):
        cursor.edit("a", 1, (7, 0))
    assert len(cursor.edits) == 1
    assert cursor.trace["total"].ravel().tolist() == [11, 30]


def test_an_interrupt_inside_a_loop_leaves_the_run_usable():
    cursor = stepper(doubling_loop(), LOOP_INPUTS)
    op = cursor.program.ops["twice"]
    plan, calls = cursor.execution.plans[op], []

    def interrupted_once(x, y):
        calls.append(x)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return x + y

    definition = dataclasses.replace(plan.definition, evaluate=interrupted_once)
    cursor.execution.plans[op] = dataclasses.replace(plan, definition=definition)
    with pytest.raises(KeyboardInterrupt):
        cursor.run()
    assert cursor.position == 5
    cursor.run()
    assert (cursor.position, cursor.trace["y"][0], len(calls)) == (11, 8, 4)
