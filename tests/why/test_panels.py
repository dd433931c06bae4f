"""The Why, What if and Formulas tabs and the debugger's edits, with no browser."""

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import doubling_loop, mil, small_ranker
from tests.view.driver import command, query, state
from tests.why.test_gaps import TABLE, nameless


@pytest.fixture
def dbg():
    """score = 2 clicks + (age > 1), so the scores are 3, 8 and inf."""
    table = pd.DataFrame({"clicks": [1.0, 4.0, 40000.0], "age": [2.0, 1.0, 0.0]}, index=["low", "mid", "huge"])
    debugger = gt.debug(small_ranker(), table)
    debugger.run()
    return debugger


def scores(dbg):
    return gt.scores(dbg.trace)["score"].tolist()


def test_features_constants_and_intermediates_are_edited_listed_and_undone(dbg):
    dbg.edit("clicks", 5, row="huge")
    assert scores(dbg) == [3, 8, 10]
    dbg.edit("two", 3)
    assert scores(dbg) == [4, 12, 15]
    dbg.edit("big", True, row=1)
    dbg.edit("age", [0, 0, 5])
    assert scores(dbg) == [3, 13, 16]
    assert list(dbg.edits) == ["clicks of huge: 40000 → 5", "two: 2 → 3", "big of mid: false → true", "age in 3 cells"]
    dbg.undo(1)
    assert scores(dbg) == [2, 9, 11]
    dbg.undo(None)
    assert (scores(dbg), repr(dbg.edits)) == ([3, 8, np.inf], "No edits.")


def test_a_slider_drives_one_edit(dbg):
    slider = ipywidgets.FloatSlider(1, min=0, max=10)
    slider.observe(lambda change: dbg.edit("clicks", change.new, row="low"), "value")
    for slider.value in (2, 6):
        assert scores(dbg)[0] == 2 * slider.value + 1
    assert list(dbg.edits) == ["clicks of low: 1 → 6"]
    effects = query(dbg, "what_if")["effects"]
    assert [(each["title"], each["was"], each["now"]) for each in effects["changes"]] == [
        ("double", "2", "12"),
        ("score", "3", "13"),
        ("rank", "3", "2"),
    ]
    assert effects["moved"] == [0, 1]


def test_an_edit_ahead_of_the_cursor_waits_for_it():
    dbg = gt.debug(small_ranker(), np.ones((2, 2)))
    dbg.edit("double", 7, row=1)
    assert (dbg.position, len(dbg.edits)) == (0, 1)
    dbg.run()
    assert scores(dbg) == [2, 7]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda dbg: dbg.edit("click", 1), "Did you mean 'clicks'"),
        (lambda dbg: dbg.edit("clicks", 1, row="none"), "no row 'none'"),
        (lambda dbg: dbg.edit("clicks", "many", row=0), "many"),
        (lambda dbg: dbg.edit("clicks", [1, 2]), "each of 3 candidates"),
        (lambda dbg: dbg.edit("clicks", 1, index=1), "no index="),
        (lambda dbg: dbg.undo(4), "no edit 4"),
        (lambda dbg: dbg.keep_fp32("nothing"), "no value named"),
    ],
)
def test_a_bad_edit_says_why_and_loses_nothing(dbg, change, message):
    dbg.edit("two", 1)
    with pytest.raises(gt.InputError, match=message):
        change(dbg)
    assert (list(dbg.edits), scores(dbg)) == (["two: 2 → 1"], [2, 4, 40000])


def test_typed_text(dbg):
    assert "is not a number" in command(dbg, "edit", name="x", index=[0, 0], text="1,5")["error"]
    for text, expected in ((" −1e1 ", -19), ("inf", np.inf), ("TRUE", 3)):
        assert command(dbg, "edit", name="x", index=[0, 0], text=text)["edits"]["count"] == 1
        assert scores(dbg)[0] == expected
    assert query(dbg, "what_if")["inputs"][0]["edit"] == 0


def test_why_offers_the_ops_whose_precision_mends_an_overflow(dbg):
    dbg.why(row="huge")
    why = query(dbg, "why")
    assert (why["answer"], why["differing"]) == ("inf, but 80000 in fp32", [2])
    assert [fault["title"] for fault in why["faults"]] == ["Overflow at step 3, double"]
    command(dbg, "keep_fp32", names=why["keep"])
    assert scores(dbg) == [3, 8, 80000]
    assert list(dbg.edits) == ["double, sum, total in fp32"]


def test_the_path_is_lit_until_it_is_put_out(dbg):
    dbg.why("big", row="mid")
    assert (dbg.row, dbg.selected, state(dbg)["tab"][0]) == (1, "sub_score_big", "why")
    assert command(dbg, "light", on=True)["question"]["lit"]
    assert dbg._session.overlay.lit == {"x", "half", "b", "sub_score_big"}
    assert not command(dbg, "light", on=False)["question"]["lit"]


def test_the_gap_to_a_rival(dbg):
    dbg.why(row="low")
    assert [(each["title"], each["row"]) for each in query(dbg, "why")["rivals"]] == [("Next above", 1), ("Top", 2)]
    command(dbg, "versus", row=1)
    bars = query(dbg, "why")["gap"]["bars"]
    assert [(bar["title"], bar["text"], bar["extent"]) for bar in bars] == [
        ("double", "-6", [0, 100]),
        ("big", "+1", [0, 16.67]),
    ]


def test_the_strip_shows_where_a_test_flips_in_each_precision():
    lines = ["h: fp16[?, 1] = cast(x=x, dtype='fp16')", "w: fp32[?, 1] = cast(x=h, dtype='fp32')"]
    program = mil("x: fp32[?, 1]", *lines, "old: bool[?, 1] = greater_equal(x=w, y=1e5)", out="old")
    dbg = gt.debug(program, np.array([[7e4], [1]]))
    dbg.run()
    assert query(dbg, "strip") == {
        "points": ["65520", "100000"],
        "lanes": [
            {"title": "declared", "answers": [False, True, True]},
            {"title": "fp32", "answers": [False, False, True]},
        ],
    }


def test_a_chosen_cell_moves_with_the_row():
    dbg = gt.debug(mil("x: fp32[?, 2]", "y: fp32[?, 2] = relu(x=x)", out="y"), np.arange(6).reshape(3, 2))
    dbg.run()
    command(dbg, "choose_cell", name="y", text="[2, 1]")
    assert (dbg.row, query(dbg, "why")["answer"]) == (2, "5")
    dbg.row = 0
    assert query(dbg, "why")["answer"] == "1"
    assert "no cell" in command(dbg, "choose_cell", name="y", text="0, 2")["error"]


def test_a_sweep_is_drawn_with_its_flips_and_its_overflow(dbg):
    command(dbg, "sweep", name="x", index=[0, 0], between=["0", "65520"])
    drawn = query(dbg, "sweep")
    assert [pane["title"] for pane in drawn["panes"]] == ["total", "rank"]
    assert drawn["panes"][0]["bands"] == [[0.5, 1, "inf"]]
    first = drawn["flips"][0]
    assert (first["title"], first["change"], first["at"]) == ("rank", "3 → 2", [f"{3.5 - 2**-10:.7f}", "3.5"])
    assert "finite numbers" in command(dbg, "sweep", name="x", index=[0, 0], between=["a", "1"])["error"]


def test_constants_are_titled_by_their_use():
    dbg = gt.debug(gt.examples.ranker, gt.examples.ranker_candidates)
    dbg.run()
    assert {"title": "weight of quality", "text": "1"}.items() <= query(dbg, "what_if")["constants"][7].items()
    dbg.selected = "filter_out_of_stock"
    found = query(dbg, "what_if")
    assert [each["title"] for each in found["constants"]] == ["fp16(stock) < ?"]
    assert [each["title"] for each in found["inputs"] if not each["idle"]] == ["stock"]


def test_terms_found_by_structure_are_offered_until_pinned():
    dbg = gt.debug(nameless(), TABLE)
    assert [pin["title"] for pin in query(dbg, "formulas")["pins"]] == ["sqrt(clicks)", "abs(age)", "age > 30"]
    dbg.pin("var_3")
    dbg.run()
    found = query(dbg, "formulas", filled=True)
    assert (len(found["pins"]), found["formulas"][0]["filled"]) == (2, ["sqrt(1)", "1"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: gt.debug(doubling_loop(), {"n": 2, "x": np.arange(100)}),
        lambda: gt.debug(mil("x: fp32[2]", "odd: fp32[2] = mystery(x=x)", "y: fp32[2] = relu(x=odd)", out="y")),
        lambda: gt.debug(mil("x: fp32[2]", "y: int32[?, 1] = non_zero(x=x)", out="y"), [[0, 0]]),
        lambda: gt.debug(gt.examples.tosa_ranker, gt.examples.tosa_candidates),
        lambda: gt.debug(gt.examples.news, gt.examples.news_result, function="personal"),
    ],
    ids=["loop", "unsupported", "empty", "tosa", "vespa"],
)
def test_every_value_has_an_answer_before_and_after_the_run(make):
    dbg = make()
    for _ in ("before", "after"):
        for name in dbg.program.types:
            dbg.selected = name
            assert (query(dbg, "why") is not None) == dbg.trace.reached(dbg.selected)
            assert query(dbg, "what_if")["inputs"]
        assert query(dbg, "formulas", filled=True)["formulas"]
        dbg.run()
