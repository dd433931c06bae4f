"""What the graph pane is sent as the user works. In `small_ranker`, double = 2a and big = b > 1."""

import numpy as np

import graphviz_tools as gt
from graphviz_tools.view.graph import Overlay
from tests.graph.models import boxes, flexible_reshape, stack
from tests.programs import doubling_loop, mil, small_ranker
from tests.view.driver import command, query, state


def paint(dbg):
    return state(dbg)["graph"]


def box(dbg, title):
    return boxes(state(dbg, "scene"))[title]["id"]


def opened(dbg):
    return [each["title"] for each in state(dbg, "scene")["boxes"] if each.get("open")]


def test_boxes_show_the_chosen_row_up_to_the_cursor():
    dbg = gt.debug(small_ranker(), np.array([[1.5, 0], [-4, 3]]))
    dbg.goto("double")
    assert paint(dbg)["current"] == box(dbg, "double")
    assert paint(dbg)["labels"][box(dbg, "double")] == {"value": "3"}
    assert box(dbg, "big") not in paint(dbg)["labels"]
    dbg.row = 1
    assert paint(dbg)["labels"][box(dbg, "double")] == {"value": "−8"}


def test_nan_and_inf_are_counted_and_the_op_that_overflows_is_marked():
    dbg = gt.debug(small_ranker(), np.array([[40_000, 0], [1, np.nan], [50_000, 0]]))
    dbg.run()
    labels, double = paint(dbg)["labels"], box(dbg, "double")
    assert labels[double] == {"value": "inf", "flag": "2 inf", "tone": "inf", "spoiled": True}
    assert labels[box(dbg, "b")] == {"value": "0", "flag": "1 NaN", "tone": "nan", "spoiled": False}
    assert paint(dbg)["marks"][double][0] == "warning"
    dbg.position = 2
    assert double not in paint(dbg)["marks"]


def test_a_failed_op_is_told_from_those_that_needed_it():
    dbg = gt.debug(mil("x: fp32[1]", "odd: fp32[1] = unheard_of(x=x)", "y: fp32[1] = relu(x=odd)", out="y"))
    dbg.run()
    assert [paint(dbg)["labels"][name]["flag"] for name in ("odd", "y")] == ["unsupported", "not evaluated"]


def test_an_edit_shows_the_old_value():
    dbg = gt.debug(small_ranker(), np.array([[1.5, 0]]))
    dbg.run()
    dbg.edit("two", 4)
    assert paint(dbg)["labels"][box(dbg, "double")] == {"value": "6", "note": "was 3"}


def test_a_closed_layer_shows_the_worst_finding_inside_it():
    dbg = gt.debug(stack(8), overrides={"model_blocks_3_dense_weight": np.inf, "var_17": 0.0})
    dbg.run()
    assert paint(dbg)["marks"][box(dbg, "blocks_3")][0] == "nan"
    assert box(dbg, "blocks_4") not in paint(dbg)["marks"]


def test_stepping_over_passes_one_layer_even_inside_a_run_of_them():
    dbg = gt.debug(stack(32))
    dbg.step(over=True)
    dbg.step(over=True)
    assert (dbg.position, paint(dbg)["tag"]) == (12, "step 12 · blocks_1")
    dbg.back(over=True)
    assert dbg.position == 6


def test_selecting_a_weight_opens_what_hides_its_user_and_the_breadcrumb_closes_it():
    dbg = gt.debug(stack(32))
    dbg.selected = "model_blocks_9_dense_weight"
    assert (opened(dbg), paint(dbg)["selected"]) == (["blocks_8 … blocks_15", "blocks_9"], "var_54")
    command(dbg, "close_within", box=box(dbg, "blocks_8 … blocks_15"))
    assert opened(dbg) == ["blocks_8 … blocks_15"]
    command(dbg, "close_within", box=None)
    assert opened(dbg) == []


def test_only_what_feeds_a_value():
    dbg = gt.debug(small_ranker())
    command(dbg, "focus", name="big")
    assert list(boxes(state(dbg, "scene"))) == ["x", "half", "b", "big"]
    dbg.selected = "double"
    assert state(dbg, "scene")["focus"] is None
    assert "constant" in command(dbg, "focus", name="two")["error"]


def test_a_click_on_a_layer_sets_a_breakpoint_at_its_end_or_clears_those_inside():
    dbg = gt.debug(stack(8))
    dbg.break_at("var_7")
    assert paint(dbg)["breakpoints"] == [box(dbg, "blocks_1")]
    command(dbg, "break_box", box=box(dbg, "blocks_1"))
    command(dbg, "break_box", box=box(dbg, "blocks_2"))
    dbg.run()
    assert dbg.position == 18


def test_a_closed_box_takes_the_most_of_an_overlay():
    dbg = gt.debug(stack(8))
    dbg._session.overlay = Overlay(lit={"var_6", "var_7"}, heat={"var_6": 0.75, "var_7": 0.25})
    dbg.step()
    overlay, layer = paint(dbg)["overlay"], box(dbg, "blocks_1")
    assert (overlay["lit"], overlay["litOps"], overlay["heat"]) == ([layer], 2, {layer: 0.75})


def test_a_large_scene_gets_its_labels_on_request():
    dbg = gt.debug(stack(16), {"x": [[2.0, 2.0]]})
    command(dbg, "open_all")
    dbg.run()
    assert list(paint(dbg)["labels"]) == ["var_95"]
    answer = query(dbg, "labels", boxes=["var_2"])
    assert (answer["epoch"], answer["labels"]["var_2"]["detail"]) == (paint(dbg)["epoch"], "2.5, 2.5")


def test_a_loop_shows_its_turn_and_sizes_show_their_numbers():
    dbg = gt.debug(doubling_loop(), {"n": 3, "x": np.ones(100)})
    command(dbg, "open_all")
    dbg.goto("twice")
    dbg.goto("twice")
    assert (paint(dbg)["tag"], paint(dbg)["labels"]["twice"]) == ("step 6 · turn 2", {"value": "4"})
    dbg = gt.debug(flexible_reshape(), np.zeros((3, 4)))
    dbg.run()
    assert paint(dbg)["labels"][box(dbg, "sizes")] == {"value": "3 2 2"}
