"""Grouping and layout."""

import itertools
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.view.graph import GraphModel
from graphviz_tools.view.graph.text import cut_names
from tests.graph.geometry import check_scene
from tests.graph.models import boxes, flexible_reshape, layer_titles, stack
from tests.programs import doubling_loop, mil, small_ranker


@st.composite
def tangles(draw):
    names, statements = ["x", "y"], []
    reach = draw(st.sampled_from([2, 6, 100]))
    for index in range(draw(st.sampled_from([1, 5, 20, 60]))):
        operands = draw(st.lists(st.sampled_from(names[-reach:]), min_size=1, max_size=6))
        names.append(f"{draw(st.sampled_from(['var', 'var', 'var', 'a_rather_long_name', 'sub_score']))}_{index}")
        statements.append(f"{names[-1]}: fp32[?] = concat(values=({', '.join(operands)},), axis=0)")
    return mil("x: fp32[?], y: fp32[?]", *statements, out=names[-1])


@settings(max_examples=30)
@given(tangles())
def test_no_box_overlaps_another_and_no_wire_crosses_one(program):
    check_scene(GraphModel(program), program)


@pytest.mark.parametrize(
    "make", [doubling_loop, flexible_reshape, lambda: stack(30, masked=True), lambda: gt.load(gt.examples.ranker)]
)
def test_the_same_holds_with_boxes_open(make):
    model = GraphModel(program := make())
    check_scene(model, program)
    assert model.open_all()
    assert not any(box.get("count") and not box.get("open") for box in check_scene(model, program)["boxes"])


def test_graphviz_is_never_given_a_graph_that_could_take_it_minutes():
    names = ["x", *(f"var_{index}" for index in range(39))]
    joins = [f"{names[at]}: fp32[?] = concat(values=({', '.join(names[:at])},), axis=0)" for at in range(1, 40)]
    program = mil("x: fp32[?]", *joins, out=names[-1])
    with mock.patch("pygraphviz.AGraph", side_effect=AssertionError):
        check_scene(GraphModel(program), program)


def test_a_ranker_runs_across_with_its_sub_scores_in_one_column():
    scene = GraphModel(small_ranker()).scene()
    found = boxes(scene)
    assert not scene["downward"]
    assert [box["title"] for box in scene["boxes"] if box.get("role") == "sub_score"] == ["double", "big"]
    assert found["double"]["x"] == found["big"]["x"]


def test_constants_are_written_into_their_users():
    found = boxes(GraphModel(small_ranker()).scene())
    assert "two" not in found
    assert [found[name]["caption"] for name in ("double", "big", "b")] == ["× 2", "> 1", "[:, 1]"]
    assert found["big"]["type"] == "bool ?×1"


def test_a_slice_goes_by_its_column_unless_a_sub_score_has_that_name():
    found = boxes(GraphModel(small_ranker(), {"x": ("price", "big")}).scene())
    assert found["price"]["node"] == "a"
    assert (found["big"]["node"], found["b"]["caption"]) == ("sub_score_big", "big")


def test_layers_come_from_the_names_of_weights_and_title_their_ops():
    model = GraphModel(stack(8))
    assert layer_titles(model.scene()) == [f"blocks_{index}" for index in range(8)]
    third = boxes(model.scene())["blocks_2"]["id"]
    assert model.nodes_of(third) == tuple(f"var_{index}" for index in range(12, 18))
    model.toggle(third)
    assert boxes(model.scene())["dense"]["node"] == "var_12"


def test_layers_come_from_repetition_where_weights_have_no_names():
    model = GraphModel(stack(8, named=False))
    assert [box["count"] for box in model.scene()["boxes"] if box["kind"] == "layer"] == ["6 ops"] * 8


def test_scopes_outrank_the_names_of_weights():
    program = stack(8)
    for index in range(48):
        program.ops[f"var_{index}"].scope = ("encoder", "stage", str(index // 12), f"part{index % 12}")
    assert layer_titles(GraphModel(program).scene()) == [f"stage.{index}" for index in range(4)]


def test_many_layers_merge_into_runs_and_a_shared_mask_gets_stubs():
    scene = GraphModel(stack(32, masked=True)).scene()
    runs = [box for box in scene["boxes"] if box["kind"] == "run"]
    assert [box["title"] for box in runs] == [f"blocks_{first} … blocks_{first + 7}" for first in range(0, 32, 8)]
    assert {(box["count"], box["stub"]) for box in runs} == {("8 × 6 ops", "mask")}
    assert [target for source, target, *_ in scene["wires"] if source == "mask"] == [runs[0]["id"]]


def test_arithmetic_on_shapes_is_one_box():
    model = GraphModel(flexible_reshape())
    assert [box["title"] for box in model.scene()["boxes"]] == ["x", "relu", "sizes", "y"]
    assert model.nodes_of(boxes(model.scene())["sizes"]["id"]) == ("var_1", "var_3", "var_4")


def test_a_loop_opens_with_its_blocks():
    model = GraphModel(doubling_loop())
    [loop] = [box for box in model.scene()["boxes"] if box["kind"] == "block"]
    model.toggle(loop["id"])
    found = boxes(model.scene())
    assert found["twice"]["parent"] == found["body"]["id"]
    assert found["more"]["parent"] == found["cond"]["id"]


@given(st.sets(st.lists(st.sampled_from(["filter", "app", "a", "points", "not", "7"]), min_size=1).map("_".join)))
def test_cut_names_stay_distinct(names):
    short = cut_names(zip(names, itertools.repeat(12)))
    assert short.keys() == names
    assert len(set(short.values())) == len(names)
    assert all(short[name] == name for name in names if len(name) <= 12)
