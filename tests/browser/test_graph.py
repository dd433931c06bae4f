"""The graph pane in real JupyterLab."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

SETUP = f"""
import sys
import numpy as np
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.graph.models import stack
from tests.programs import small_ranker
"""


@pytest.fixture
def show(notebook):
    def show(opening):
        view = notebook.show(f"{SETUP}\ndbg = {opening}\ndbg")
        view.locator(".gvt-picture .gvt-box").first.wait_for()
        return view

    return show


def box(view, title):
    heading = view.page.locator(".gvt-face-title").get_by_text(title, exact=True)
    return view.locator(".gvt-picture [data-box]", has=heading)


def press(notebook, keys):
    for key in keys.split():
        notebook.page.keyboard.press(key)
        notebook.settle()


def is_in_view(view, element):
    outer, inner = view.locator(".gvt-viewport").bounding_box(), element.bounding_box()
    sides = (("x", "width"), ("y", "height"))
    return all(outer[at] <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size] for at, size in sides)


def test_clicks_select_and_set_breakpoints_and_boxes_show_their_state(notebook, show):
    view = show("gt.debug(small_ranker(), np.array([[1.5, np.nan]]))")
    box(view, "b").hover()
    box(view, "b").get_by_title("Break here").click()
    notebook.settle()
    press(notebook, "r")
    statuses = [box(view, title).get_attribute("data-status") for title in ("double", "b", "big")]
    assert statuses == ["done", "current", "pending"]
    expect(box(view, "big").locator(".gvt-face")).to_have_css("border-style", "dashed")
    expect(box(view, "double").locator(".gvt-face-value")).to_have_text("3")
    expect(box(view, "b")).to_contain_text("1 NaN")
    box(view, "double").click()
    notebook.settle()
    assert notebook.value("dbg.selected") == "sub_score_double_cast_fp16"


def test_dragging_zooming_and_fitting(notebook, show):
    view = show("gt.debug(small_ranker())")
    before, mouse = box(view, "double").bounding_box(), notebook.page.mouse
    mouse.move(before["x"] + 20, before["y"] + 20)
    mouse.down()
    mouse.move(before["x"] + 80, before["y"] + 50, steps=3)
    mouse.up()
    after = box(view, "double").bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((60, 30), abs=1)
    assert notebook.value("dbg.selected") is None
    view.get_by_role("button", name="Zoom in").click()
    assert box(view, "double").bounding_box()["width"] == pytest.approx(1.25 * before["width"], abs=1)
    press(notebook, "f")
    assert is_in_view(view, box(view, "x")) and is_in_view(view, box(view, "total"))


def test_a_layer_opens_in_place_and_the_view_follows_the_cursor(notebook, show):
    view = show("gt.debug(stack(20))")
    above, top = box(view, "blocks_0").bounding_box(), box(view, "blocks_1").bounding_box()["y"]
    box(view, "blocks_1").locator(".gvt-face-toggle").click()
    expect(box(view, "dense")).to_be_visible()
    assert box(view, "blocks_0").bounding_box() == pytest.approx(above, abs=1)
    assert box(view, "blocks_1").bounding_box()["y"] == pytest.approx(top, abs=1)
    assert box(view, "blocks_19").count() == 0
    press(notebook, "End")
    assert is_in_view(view, box(view, "blocks_19"))
    view.locator(".gvt-minimap").click(position={"x": 25, "y": 8})
    assert is_in_view(view, box(view, "x"))


def test_the_keyboard_alone_opens_and_narrows_the_graph(notebook, show):
    view = show("gt.debug(stack(16), {'x': [[2.0, 2.0]]})")
    view.focus()
    press(notebook, "j j j Enter")
    expect(view.get_by_role("navigation", name="Breadcrumb")).to_have_text("mainblocks_1")
    press(notebook, "k o")
    expect(box(view, "blocks_2")).to_have_count(0)
    expect(view.locator(".gvt-graph-bar")).to_contain_text("What feeds add")
    press(notebook, "o x End")
    # With this many boxes, their values come on request.
    expect(view.locator('[data-box="var_94"] .gvt-face-strip')).to_be_visible()
    press(notebook, "c")
    expect(view.locator(".gvt-frame")).to_have_count(0)
