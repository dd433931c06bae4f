import json
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.vespa.notation import function, of_kind, phases, profile, result

RESULT = result((7, {"bm25(a)": 3, "bm25(b)": 1}), (4, {"bm25(a)": 1, "bm25(b)": 2}))
HITS = RESULT["root"]["children"]
GROUPED = {
    "root": {
        "children": [
            {
                "id": "group:root:0",
                "children": [
                    {"id": "hitlist:hits", "children": HITS},
                    {"id": "group:long:3", "fields": {"count()": 1}},
                ],
            }
        ]
    }
}


@pytest.fixture(scope="module")
def program():
    return phases("f + bm25(b)", before=function("f", "2 * bm25(a)"))


@pytest.mark.parametrize(
    "given",
    [RESULT, HITS, GROUPED, json.dumps(RESULT), f"```json\n{json.dumps(HITS)}\n```", SimpleNamespace(json=RESULT),
     SimpleNamespace(json=lambda: RESULT)],
    ids=["dict", "hits", "groups", "text", "fenced", "pyvespa", "http"],
)  # fmt: skip
def test_a_result_is_the_candidate_table(program, given):
    table = gt.scores(gt.run(program, given))
    assert table.to_dict("index") == {"hit0": {"f": 6, "score": 7, "rank": 1}, "hit1": {"f": 2, "score": 4, "rank": 2}}


def test_files_tables_and_one_hit(program, tmp_path):
    (tmp_path / "result.txt").write_text("\ufeff" + json.dumps(RESULT), encoding="utf-8")
    (tmp_path / "table.csv").write_text("id,bm25(a),bm25(b),relevance\nx,3,1,7\ny,1,2,5\n")
    assert gt.run(program, tmp_path / "result.txt")["f"].tolist() == [6, 2]
    assert gt.run(program, HITS[0])["f"].tolist() == [6]
    assert gt.run(program, HITS[0]["fields"]["matchfeatures"])["f"].shape == ()
    trace = gt.run(program, tmp_path / "table.csv")
    assert (trace.inputs.ids, [each.rows for each in of_kind(trace, "mismatch")]) == (("x", "y"), [(1,)])


def test_a_column_of_fields_is_stored_in_the_fields_type():
    text = (
        "schema s { field price type float {} rank-profile p {"
        + function("price", "attribute(price) * query(w)")
        + "}}"
    )
    trace = gt.run(gt.loads(text), pd.DataFrame({"price": [0.1], "w": [2]}))
    assert trace["price"].tolist() == [2 * float(np.float32(0.1))]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bm25(aa)": 1, "bm25(b)": 1}, r"Did you mean 'bm25\(a\)'"),
        ({"bm25(a)": [1, 2], "bm25(b)": [1, 2, 3]}, "2 values for bm25"),
        ({"bm25(a)": "tensor(x[1]):[1]"}, r"bm25\(a\) is double, but"),
        ({"bm25(a)": "one"}, "expected a number"),
        ({"root": {"errors": [{"message": "no such profile"}]}}, "no hits. Vespa says: no such profile"),
        (str(RESULT), "column 2: this is not JSON.*json.dump"),
        (json.dumps(RESULT)[:-9], "the whole result"),
        (pd.DataFrame({"x": [1]}), "No column of the table"),
        (3, "Give a query's result"),
    ],
    ids=range(9),
)
def test_bad_inputs(program, given, message):
    with pytest.raises(gt.InputError, match=message):
        gt.run(program, given)


@pytest.mark.parametrize(
    ("type_", "data", "cells"),
    [
        ("tensor(x[2])", [1, 2], {("0",): 1, ("1",): 2}),
        (
            "tensor(x[2],y[2])",
            {"values": [[1, 2], [3, 4]]},
            {("0", "0"): 1, ("0", "1"): 2, ("1", "0"): 3, ("1", "1"): 4},
        ),
        ("tensor<int8>(x[2])", {"values": "0A80"}, {("0",): 10, ("1",): -128}),
        ("tensor<bfloat16>(x[1])", "3FC0", {("0",): 1.5}),
        ("tensor(k{})", {"cells": 1, "type": 2}, {("cells",): 1, ("type",): 2}),
        ("tensor(k{})", {"cells": {"a": 1}}, {("a",): 1}),
        ("tensor(k{})", {"cells": []}, {}),
        ("tensor(k{})", {}, {}),
        ("tensor(k{},j{})", [{"address": {"k": "a", "j": "b"}, "value": 1}], {("b", "a"): 1}),
        ("tensor(x[1],z{})", {"blocks": {"a": [1]}}, {("0", "a"): 1}),
        ("tensor(j{},k{},x[1])", {"blocks": [{"address": {"j": "a", "k": "b"}, "values": [1]}]}, {("a", "b", "0"): 1}),
    ],
)
def test_the_json_forms_of_a_tensor(type_, data, cells):
    program = profile(f"inputs {{ query(t) {type_} }}" + function("f", "query(t)"))
    (tensor,) = gt.run(program, result((0, {"query(t)": data})))["f"]
    assert tensor.cells == cells


def test_a_tensor_with_no_type_is_not_guessed_at():
    hits = result((0, {"attribute(t)": {"a": 1, "b": 2}, "query(q)": {"a": 3}}))
    assert gt.run(phases("sum(attribute(t), k)"), hits)["first-phase"].tolist() == [3]
    with pytest.raises(gt.EvalError, match="have no names"):
        gt.run(phases("sum(attribute(t) * query(q))"), hits)["first-phase"]


def test_what_is_missing_is_unknown_for_that_hit_alone():
    program = phases("f + (bm25(a) > 9 && bm25(c))", before=function("f", "if(bm25(a) > 2, bm25(b), 5)"))
    trace = gt.run(program, result((1, {"bm25(a)": 3, "bm25(b)": 1}), (5, {"bm25(a)": 1}), (0, {"bm25(a)": 4})))
    assert gt.scores(trace)["f"].tolist() == [1, 5, pd.NA]
    with pytest.raises(gt.EvalError, match=r"lacks bm25\(b\) for 1 hit of 3"):
        trace["first-phase"]
    (finding,) = of_kind(trace, "unknown")
    assert (finding.rows, finding.affects) == ((2,), ("f", "first-phase"))
    assert finding.message.endswith("match-features {\n    bm25(b)\n}")
    assert gt.run(program, trace.inputs, overrides={"bm25(b)": {2: 8}})["f"].tolist() == [1, 5, 8]


def test_the_block_keeps_inherited_features_and_reports_a_model_by_its_function():
    text = "rank-profile a { match-features: bm25(a) } rank-profile b inherits a {"
    text += function("model", 'lightgbm("gone")') + "first-phase { expression: bm25(a) + model + now } }"
    (finding,) = of_kind(gt.run(gt.loads(text, function="b"), RESULT), "unknown")
    assert finding.message.endswith("match-features inherits a {\n    model\n    now\n}")


def test_a_reported_function_stands_in_or_is_checked(program):
    hits = result((7, {"rankingExpression(f)": 6, "bm25(b)": 1}), (4, {"f": 2.5, "bm25(a)": 1, "bm25(b)": 2}))
    trace = gt.run(program, hits)
    assert trace["f"].tolist() == [6, 2]
    (finding,) = (each for each in trace.findings if each.severity != "note")
    assert (finding.kind, finding.op, finding.rows) == ("mismatch", "f", (1,))
    assert "2 against 2.5" in finding.message


def test_an_edit_that_cannot_pass_a_reported_function_says_so():
    program = phases("f", before=function("f", "bm25(a) + bm25(b)"))
    trace = gt.run(program, result((3, {"f": 3, "bm25(a)": 1})), overrides={"bm25(a)": 9})
    assert [each.op for each in of_kind(trace, "stale")] == ["f"]


def test_a_mismatch_names_the_default_that_it_rests_on():
    trace = gt.run(phases("query(w) * bm25(a)", before="inputs { query(w): 2 }"), RESULT)
    (finding,) = of_kind(trace, "mismatch")
    assert "assumed value of query(w)" in finding.message


def test_what_is_not_finite():
    trace = gt.run(phases("attribute(a)"), result(("-Infinity", {"attribute(a)": None})))
    assert math.isnan(trace["first-phase"][0])
    assert [each.kind for each in trace.findings] == ["assumed", "reported"]


def explained(count, relevances):
    program = profile(f"""first-phase {{ expression: bm25(a) }}
                          second-phase {{ rerank-count: {count} \n expression: bm25(a) / 100 }}""")
    trace = gt.run(program, result(*((each, {"bm25(a)": 10 - at}) for at, each in enumerate(relevances))))
    return [(each.kind, each.op, each.rows) for each in trace.findings]


def test_each_hit_is_put_down_to_its_phase():
    reranked = ("reported", "second-phase", (0, 1))
    assert explained(2, [0.1, 0.09, 8]) == [reranked, ("skipped", "first-phase", (2,))]
    assert explained(2, [0.1, 0.09, -0.91]) == [reranked, ("skipped", "first-phase", (2,))]
    assert explained(9, [0.1, 0.09, -1, -2, -3]) == [reranked, ("skipped", "first-phase", (2, 3, 4))]
    assert explained(9, [0.1, 0.09, -0.91]) == [("mismatch", "second-phase", (2,)), reranked]
    assert explained(2, [0.1, 0.09, -1, -2, -7]) == [("mismatch", "second-phase", (2, 3, 4)), reranked]


def test_the_global_phase_works_across_hits():
    def last(expression, inputs):
        return gt.run(phases("bm25(a)", "", expression), inputs).value("global-phase").tolist()

    inputs = {"bm25(a)": [1, 5, 2], "bm25(b)": [3, math.nan, 2]}
    assert last("normalize_linear(relevanceScore)", inputs) == [0, 1, 0.25]
    assert last("normalize_linear(bm25(a))", {"bm25(a)": [4, 4]}) == [0.5, 0.5]
    assert last("reciprocal_rank(bm25(b), 1)", inputs) == [1 / 2, 1 / 4, 1 / 3]
    assert last("reciprocal_rank_fusion(bm25(a), bm25(b))", inputs) == [1 / 63 + 1 / 61, 1 / 61 + 1 / 63, 2 / 62]
    assert last("reciprocal_rank(bm25(a))", {"bm25(a)": [1, None]}) == [None, None]


def test_a_global_phase_cannot_be_checked_on_some_of_its_hits():
    hits = result((1 / 65, {"bm25(a)": 3}), fields={"totalCount": 40})
    (finding,) = of_kind(gt.run(phases("bm25(a)", "", "reciprocal_rank(bm25(a))"), hits), "mismatch")
    assert "up to 40, and the result shows 1" in finding.message


def test_the_result_of_another_profile_is_noticed():
    text = "rank-profile a { match-features: bm25(z) } rank-profile b { match-features: bm25(a) bm25(b) }"
    (finding,) = of_kind(gt.run(gt.loads(text), RESULT), "mismatch")
    assert "function=" in finding.message
    assert of_kind(gt.run(gt.loads(text, function="b"), RESULT), "mismatch") == []
