"""The sub-score table. In `small_ranker`, double = 2a, big = b > 1, and the score is their sum."""

import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import small_ranker
from tests.view.driver import command, query, state

CANDIDATES = pd.DataFrame({"id": ["ant", "bee", "cat", "dog"], "a": [1, 3, None, -2], "b": [0.5, 2, 0, 1.0001]})


@pytest.fixture
def dbg():
    return gt.debug(small_ranker(), CANDIDATES)


def ids(dbg, **arrangement):
    return [row["id"] for row in query(dbg, "rows", start=0, count=9, **arrangement)["rows"]]


def test_columns_fill_in_as_the_cursor_passes(dbg):
    dbg.goto("double")
    table = state(dbg, "table")
    assert [(each["label"], each["ready"]) for each in table["columns"]] == [
        ("double", True),
        ("big", False),
        ("score", False),
        ("rank", False),
    ]
    assert [row["cells"][0][0] for row in table["first"]["rows"]] == ["2", "6", "NaN", "-4"]
    assert table["columns"][1]["waiting"] == "at step 5"
    assert "> 1" in table["columns"][1]["formula"]


def test_sorting_puts_nan_last(dbg):
    dbg.run()
    assert ids(dbg, sort={"label": "score", "descending": True}) == ["bee", "ant", "dog", "cat"]
    assert ids(dbg, sort={"label": "score", "descending": False}) == ["dog", "ant", "bee", "cat"]
    assert query(dbg, "row_place", row=3, sort={"label": "score", "descending": True}) == 2


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"text": "A"}, ["ant", "cat"]),
        ({"label": "double", "test": "≥", "number": "2"}, ["ant", "bee"]),
        ({"label": "double", "test": "is NaN", "number": ""}, ["cat"]),
        ({"label": "big", "test": "is true", "number": ""}, ["bee"]),
        ({"rows": [3, 0]}, ["ant", "dog"]),
    ],
)
def test_filters(dbg, where, kept):
    dbg.run()
    assert ids(dbg, where=where) == kept


def test_a_filter_needs_a_number(dbg):
    with pytest.raises(RuntimeError, match="needs a number"):
        ids(dbg, where={"label": "double", "test": ">", "number": "many"})


def test_both_precisions_mark_what_flips(dbg):
    dbg.precision = "both"
    dbg.run()
    assert ids(dbg, where={"label": "big", "test": "differs"}) == ["dog"]
    assert state(dbg, "table")["first"]["rows"][3]["cells"][1][2] == "fp32: true"


def test_pins_are_suggested_and_belong_to_the_debugger(dbg):
    assert "a" in [each["key"] for each in query(dbg, "pinnable", text="")["matches"]]
    command(dbg, "pin", name="a")
    assert [each["role"] for each in state(dbg, "table")["columns"]][2] == "pin"
    assert "a" not in dbg.program.sub_scores
    dbg.unpin("a")
    assert dbg.pins == ()


def test_a_row_is_chosen_by_its_id(dbg):
    dbg.row = "cat"
    assert (dbg.row, state(dbg)["rowName"]) == (2, "cat")
