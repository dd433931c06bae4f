import json
import re

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import doubling_loop, small_ranker
from tests.view.driver import command, query

HOSTILE = "</script><img src=x onerror=alert(1)>"


def record_in(page):
    return json.loads(re.search(r'<script type="application/json" id="record">(.*?)</script>', page)[1])


def exported(trace, folder):
    return gt.export(trace, folder / "report.html").read_text(encoding="utf-8")


def test_a_report_stands_alone_and_keeps_names_as_text(tmp_path):
    page = exported(gt.run(small_ranker(), pd.DataFrame({"id": [HOSTILE], "a": [1.0], "b": [2.0]})), tmp_path)
    record = record_in(page)
    assert page.startswith("<!doctype html>")
    assert (record["format"], record["table"][0]["id"]) == (1, HOSTILE)
    assert page.count("</script>") == 2
    assert set(re.findall(r"https?://[^\"')]+", page)) == {"http://www.w3.org/2000/svg"}


@pytest.mark.parametrize(
    ("trace", "remark"),
    [
        (lambda: gt.run(small_ranker(), np.ones((3000, 2))), "of 3,000 table rows"),
        (lambda: gt.run(doubling_loop(), {"n": 400, "x": np.zeros(100)}), "steps"),
    ],
)
def test_a_report_keeps_to_its_limit_and_says_what_it_left_out(tmp_path, limits, trace, remark):
    least = len(exported(gt.run(small_ranker(), [[1, 2]]), tmp_path).encode())
    limits.report_bytes = least + 60_000
    page = exported(trace(), tmp_path)
    assert len(page.encode()) <= least + 60_000
    assert remark in "; ".join(record_in(page)["leftOut"])


def test_a_limit_that_leaves_no_room_is_named(tmp_path, limits):
    limits.report_bytes = 1000
    with pytest.raises(gt.InputError, match="report_bytes"):
        exported(gt.run(small_ranker(), [[1, 2]]), tmp_path)


def test_a_debuggers_report_has_its_place_and_pins_and_does_not_move_it():
    dbg = gt.debug(small_ranker(), [[1, 2], [3, 4]])
    dbg.pin("a")
    dbg.row, dbg.position = 1, 3
    command(dbg, "report")
    record = record_in(query(dbg, "report"))
    assert (record["opening"], record["traits"]["state"]["row"], dbg.position, dbg.row) == (3, 1, 3, 1)
    assert [cell[0] for cell in record["table"][1]["cells"]] == ["6", "true", "3", "7", "1"]
