"""The Debugger from Python, and its protocol. In `small_ranker`, score = 2a + (b > 1), in 8 steps."""

import gc
import json
import weakref
from unittest import mock
from xml.etree import ElementTree

import ipywidgets
import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.view import session as sessions
from graphviz_tools.view.registry import STATE_PARTS
from tests.programs import doubling_loop, mil, small_ranker
from tests.view.driver import command, query, state

X = np.array([[1.0, 0.5], [3.0, 2.0], [-2.0, 5.0]], np.float32)


@pytest.fixture
def dbg():
    return gt.debug(small_ranker(), X)


def test_opening_evaluates_nothing(dbg):
    assert (dbg.position, dbg.current, dbg.trace.execution.evaluated) == (0, None, 0)
    assert "half" not in dbg.trace


def test_going_back_hides_later_values(dbg):
    dbg.goto("double")
    assert (dbg.position, dbg.trace["double"].ravel().tolist()) == (3, [2, 6, -4])
    dbg.back()
    assert dbg.current == "a"
    assert "double" not in dbg.trace
    dbg.reset()
    dbg.back()
    assert dbg.position == 0


def test_run_stops_at_breakpoints_and_conditions(dbg):
    dbg.break_at("slice_by_index", when=lambda value: value > 4)
    kept = dbg.break_at("sum")
    stops = []
    for _ in range(3):
        dbg.run()
        stops.append(dbg.current)
    assert stops == ["b", "sum", "total"]
    dbg.clear_breakpoints("slice_by_index")
    assert dbg.breakpoints == (kept,)


def test_run_until(dbg):
    dbg.run(until="sub_score")
    assert dbg.position == 3
    with pytest.raises(gt.InputError, match="until is"):
        dbg.run(until="lunch")


def test_observers_see_each_change_once_and_whole(dbg):
    seen = []
    dbg.observe(lambda change: seen.append((change.new, dbg.current)), "position")
    dbg.step()
    command(dbg, "step")
    dbg.position = 4
    dbg.position = 99
    assert seen == [(1, "half"), (2, "a"), (4, "b"), (8, "total")]


def test_traits_can_be_assigned_and_linked(dbg):
    slider = ipywidgets.IntSlider(max=8)
    ipywidgets.link((slider, "value"), (dbg, "position"))
    slider.value = 5
    assert state(dbg)["position"] == 5
    dbg.current = "a"
    assert slider.value == 2
    dbg.row, dbg.selected, dbg.precision, dbg.pins = -1, "double", "fp32", ["a"]
    assert (dbg.row, dbg.selected, dbg.pins) == (2, "sub_score_double_cast_fp16", ("a",))
    assert dbg.trace["a"].dtype == np.float32


@pytest.mark.parametrize(("name", "wrong"), [("row", 7), ("selected", "nope"), ("precision", "fp8"), ("function", "f")])
def test_a_wrong_assignment_changes_nothing(dbg, name, wrong):
    before = getattr(dbg, name)
    with pytest.raises(gt.Error):
        setattr(dbg, name, wrong)
    assert getattr(dbg, name) == before


@pytest.mark.parametrize("options", [{"theme": "blue"}, {"height": 5}, {"precision": "half"}])
def test_wrong_options_are_refused(options):
    with pytest.raises(gt.InputError, match=next(iter(options))):
        gt.debug(small_ranker(), X, **options)


def test_errors_in_callbacks_show_in_the_view(dbg):
    dbg.break_at("a", when=lambda value: 1 / 0)
    assert "division by zero" in command(dbg, "run")["error"]
    dbg.observe(lambda change: [][0], "position")
    after = command(dbg, "step")
    assert (after["position"], "IndexError" in after["error"]) == (3, True)
    assert command(dbg, "dismiss")["error"] == ""
    with pytest.raises(RuntimeError, match="no value named"):
        query(dbg, "summary", name="nope")


def test_a_failing_part_leaves_the_rest_of_the_view_working(dbg, monkeypatch):
    monkeypatch.setitem(STATE_PARTS, "value", lambda session: 1 / 0)
    after = command(dbg, "step")
    assert (after["position"], "out of date" in after["error"]) == (1, True)


def test_long_work_goes_in_slices_that_can_be_stopped(monkeypatch):
    monkeypatch.setattr(sessions, "SLICE_SECONDS", 0)
    dbg = gt.debug(small_ranker(), X)
    dbg._receive(dbg, {"view": "v", "id": 1, "command": "seek", "args": {}}, [])
    assert state(dbg)["job"] == {"title": "Running", "done": 1 / 8}
    assert command(dbg, "pause")["position"] == 1


def test_an_observer_may_change_the_debugger_while_a_view_runs_it(dbg, monkeypatch):
    monkeypatch.setattr(sessions, "SLICE_SECONDS", 0)
    dbg.observe(lambda change: setattr(dbg, "row", change.new % 3), "position")
    assert (command(dbg, "seek")["position"], dbg.row) == (8, 2)


def test_other_inputs_can_be_loaded_at_the_same_step(dbg):
    dbg.goto("double")
    dbg._do(sessions.Session.load_inputs, gt.run(dbg.program, X[:2] * 2).inputs)
    assert (state(dbg)["error"], state(dbg, "outline")["rows"]) == ("", 2)
    assert dbg.trace["double"].ravel().tolist() == [4, 12]


def test_an_interrupt_leaves_the_debugger_usable(dbg):
    def interrupt(value):
        raise KeyboardInterrupt

    dbg.break_at("b", when=interrupt)
    with pytest.raises(KeyboardInterrupt):
        dbg.run()
    assert (dbg.position, state(dbg)["running"]) == (4, False)
    dbg.run()
    assert dbg.trace["total"].ravel().tolist() == [2, 7, -3]


def test_turns_of_a_loop_can_be_scrubbed():
    dbg = gt.debug(doubling_loop(), {"n": 3, "x": np.ones(100)})
    dbg.goto("twice")
    assert command(dbg, "turn", index=1)["block"]["turn"] == "turn 2"
    assert dbg.trace["twice"][0] == 4
    dbg.run()
    dbg.goto("twice")
    assert command(dbg, "turn", index=0)["block"]["turn"] == "turn 1 of 3"
    assert dbg.trace["twice"][0] == 2


def two_functions():
    body = "(tensor<fp32, [2]> x) {{ tensor<fp32, [2]> y = {}(x = x); }} -> (y);"
    return gt.loads(f"program(1.3) {{ func main<ios18>{body.format('abs')} func other<ios18>{body.format('square')} }}")


def test_choosing_another_function():
    dbg = gt.debug(two_functions(), {"x": [-3, 2]})
    command(dbg, "function", function="other")
    dbg.run()
    assert (dbg.function, dbg.trace["y"].tolist()) == ("other", [9, 4])


def test_samples_are_seeded_and_announced():
    first, second = gt.debug(small_ranker()), gt.debug(small_ranker())
    assert np.array_equal(first.trace["x"], second.trace["x"])
    assert state(first, "outline")["sampled"]
    assert "sample inputs" in repr(first)


def test_a_saved_notebook_gets_a_picture(dbg):
    data, _ = dbg._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert "double" in "".join(ElementTree.fromstring(data["image/svg+xml"]).itertext())


def test_closing_frees_the_run():
    dbg = gt.debug(mil("x: fp32[3]", "y: fp32[3] = abs(x=x)", out="y"))
    dbg.run()
    held = [weakref.ref(dbg.trace.execution), weakref.ref(dbg.program)]
    dbg.close()
    gc.collect()
    assert [each() for each in held] == [None, None]
    with pytest.raises(gt.InputError, match="closed"):
        dbg.step()


def test_two_debuggers_of_one_program_are_independent(dbg):
    other = gt.debug(dbg.program, X)
    dbg.break_at("a")
    dbg.pin("b")
    dbg.run()
    assert (other.position, other.pins, other.breakpoints) == (0, (), ())


def sent_ahead(dbg, name, /, **args):
    with mock.patch.object(dbg, "send") as send:
        command(dbg, name, **args)
    return json.loads(json.dumps(send.call_args.args[0]["ahead"], allow_nan=False)) if send.called else {}


def test_what_is_sent_ahead_is_what_the_move_then_shows():
    dbg = gt.debug(gt.examples.ranker, gt.examples.ranker_candidates)
    ahead = sent_ahead(dbg, "step")
    for name in ["step"] * 40 + ["back"] * 20:
        position, expected = dbg.position, ahead[name]
        ahead = sent_ahead(dbg, name)
        assert dbg.position != position
        assert expected["state"] | {"ack": None} == state(dbg) | {"ack": None}
        assert all(data == state(dbg, trait) for trait, data in expected.items() if trait != "state")


def test_nothing_is_evaluated_ahead_before_the_first_step_or_if_it_is_large():
    ops = ("a: fp32[1, 4] = abs(x=x)", "b: fp32[300, 400] = tile(x=a, reps=[300, 100])")
    dbg = gt.debug(mil("x: fp32[1, 4]", *ops, out="b"))
    assert sent_ahead(dbg, "select", name="a") == {}
    assert dbg.trace.execution.record.steps == []
    assert list(sent_ahead(dbg, "step")) == ["back"]
    assert len(dbg.trace.execution.record.steps) == 1
