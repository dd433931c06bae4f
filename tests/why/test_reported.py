"""Explanations where some values are unknown, or are labelled tensors."""

import json

import pytest

import graphviz_tools as gt

PROFILE = """rank-profile p {
    function text() { expression: bm25(a) + bm25(b) }
    first-phase { expression: 2 * text + attribute(c) }
}"""


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    features = {
        "x": {"text": 3, "bm25(a)": 1, "attribute(c)": 1},
        "y": {"text": 2, "bm25(a)": 2, "attribute(c)": 0.5},
        "z": {"text": 1},
    }
    found = [
        {"id": key, "relevance": score, "fields": {"matchfeatures": features[key]}}
        for key, score in zip("xyz", (7, 4.5, 2), strict=True)
    ]
    path = tmp_path_factory.mktemp("hits") / "result.json"
    path.write_text(json.dumps({"root": {"children": found}}))
    return gt.run(gt.loads(PROFILE, dialect="vespa"), path)


def test_a_value_that_was_reported_is_not_taken_apart(hits):
    for name, expected in ((None, {"text": 2, "attribute(c)": 0.5}), ("text", {"text": 1})):
        assert {share.label: share.amount for share in gt.why(hits, name, row="x", versus="y").shares} == expected
    assert gt.why(hits, "text", row="x").steps[-1].text == "text, as reported"


def test_an_unknown_score_names_what_is_missing(hits):
    found = gt.why(hits, row="z")
    assert (found.answer, found.filled, found.steps[-1].name) == ("Unknown", "2 * 1 + unknown", hits.program.score)
    assert "match-features" in str(found)
    assert "NaN" not in str(found)


def test_the_terms_of_a_labelled_tensor_go_by_their_labels():
    inputs = {"a": "tensor(t{}):{x:1,y:2}", "b": "tensor(t{}):{x:3,y:4}"}
    found = gt.why(gt.run(gt.loads("3 * sum(a * b)", dialect="vespa"), inputs))
    assert found.filled == "3 * 11"
    assert [(term.label, term.amount) for term in found.contributions] == [("{t:y}", 8), ("{t:x}", 3)]
