"""Stepping, formulas, why, what-if and the audit, on the example application."""

import json

import pandas as pd
import pytest

import graphviz_tools as gt
from graphviz_tools.view.graph.captions import Captions
from tests.vespa.notation import function, of_kind, phases, result

BLEND = "query(a) * query(c) + sqrt(query(b)) * (1 - query(c))"
JOINED_BLEND = "join(join(a, c, f(p,q)(p * q)), join(b, c, f(p,q)(p * (1 - q))), f(p,q)(p + q))"


@pytest.fixture(scope="module")
def trace():
    return gt.run(gt.load(gt.examples.news, function="personal"), gt.examples.news_result)


def test_the_example_reproduces_its_result(trace):
    relevance = [hit["relevance"] for hit in json.loads(gt.examples.news_result.read_text())["root"]["children"]]
    score = gt.scores(trace)["score"].tolist()
    assert score[3] is pd.NA
    assert [*score[:3], *score[4:6], *trace["firstPhase"][6:]] == pytest.approx(relevance[:3] + relevance[4:])
    assert [(each.kind, each.rows) for each in trace.findings if each.rows] == [
        ("unknown", (3,)), ("reported", (0, 1, 2, 4, 5)), ("skipped", (6, 7)),
    ]  # fmt: skip


def test_formulas(trace):
    assert str(gt.formula(trace)) == "2 * text_match + recency + interest + engagement - paywall"
    assert str(gt.formula(trace, "interest")) == "sum(query(interests) * attribute(topics))"
    text = "reduce(map(t, f(v)(v * v)), max, x){y:1} + (a in [1, 2])"
    assert str(gt.formula(gt.loads(text, dialect="vespa"))) == "at(reduce_max(t * t, x), {y:1}) + (a == 1 or a == 2)"


def test_why_one_hit_beat_another(trace):
    shares = {share.label: share.amount for share in gt.why(trace, row=1, versus=0).shares}
    text_match = 2 * (2 * 11.8 / 15.8 + 14.2 / 22.2 - 2 * 6.1 / 10.1 - 9.4 / 17.4)
    expected = {"recency": -1.11, "text_match": text_match, "interest": -0.6875, "engagement": -0.4375}
    assert shares == pytest.approx(expected)


def test_a_gap_is_not_shared_among_features_that_are_unknown():
    hits = result((3, {"f": 3, "bm25(a)": 1}), (2, {"f": 2, "bm25(a)": 2}))
    gap = gt.why(gt.run(phases("f", before=function("f", "bm25(a) + bm25(b)")), hits), row=0, versus=1)
    assert [(share.label, share.amount) for share in gap.shares] == [("f", 1)]


def test_why_follows_the_branch_taken_and_names_a_tensors_cells(trace):
    assert list(gt.why(trace, "paywall", row=0).inputs) == [("attribute(paywalled)", (0,))]
    assert "{topic:climate}" in repr(gt.why(trace, "interest", row=0))
    assert "attribute(clicks) = 8100 ≥ 5000" in repr(gt.why(trace, "engagement", row=1))
    assert "did not rerank" in repr(gt.why(trace, row=6, versus=0))


def test_what_if(trace):
    overrides = {"query(interests)": "{energy: 2}", "attribute(topics)": {0: "{sport: 1}"}, "query(paywall_cost)": 1}
    edited = gt.run(trace.program, trace.inputs, overrides=overrides)
    assert edited["interest"].tolist() == [0, 2, 1.5, 1, 0, 1.25, 0, 0]
    assert edited["query(interests)"].shape == (8,)
    assert [each for each in edited.findings if each.severity != "note"] == []


def test_stepping():
    debugger = gt.debug(gt.load(gt.examples.news, function="personal"), gt.examples.news_result)
    debugger.break_at("interest")
    debugger.run()
    assert debugger.current == "interest"
    assert debugger.trace["interest"][0] == 1.1875
    assert "engagement" not in debugger.trace
    debugger.close()


def test_with_no_result_the_hits_are_samples():
    debugger = gt.debug(gt.examples.news, function="personal")
    debugger.run()
    assert debugger.trace["second-phase"].shape == (8,)
    assert set(debugger.trace["query(recency_weight)"]) == {1.5}
    assert of_kind(debugger.trace, "sampled")
    debugger.close()


@pytest.mark.parametrize(
    ("text", "inputs", "severity"),
    [
        (BLEND, None, None),
        (BLEND, {"a": 1, "b": -1, "c": 1}, "warning"),
        (BLEND, {"a": 1, "b": 1, "c": 1}, "note"),
        (f"first-phase {{ expression: {BLEND} }}", {"a": [1, 1], "b": [1, -1], "c": [1, 1]}, "warning"),
        (JOINED_BLEND, None, None),
        (JOINED_BLEND, {"a": "tensor(x[2]):[1,2]", "b": "tensor(x[2]):[NaN,3]", "c": "tensor(x[2]):[1,0]"}, None),
    ],
)
def test_the_audit_finds_a_select_written_as_arithmetic(text, inputs, severity):
    (finding,) = (each for each in gt.audit(gt.loads(text, dialect="vespa"), inputs) if "b*(1-c)" in each.message)
    assert severity in (None, finding.severity)


def test_an_operators_box_is_titled_with_a_word():
    program = gt.loads("-a * b", dialect="vespa")
    captions = Captions(program, {})
    assert [captions.kind(program.ops[name]) for name in ("neg#1", "mul#2")] == ["neg", "mul"]
    assert program.graph.nodes["mul#2"]["op"] == "*"
