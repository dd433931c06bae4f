import json
import math
import struct

import numpy as np
import pytest

import graphviz_tools as gt
from tests.vespa.notation import write

XGBOOST = [
    {"nodeid": 0, "split": "attribute(a)", "split_condition": 0.1, "yes": 1, "no": 2, "missing": 1, "children": [
        {"nodeid": 2, "split": "doubled", "split_condition": 4, "yes": 3, "no": 4, "missing": 4, "children": [
            {"nodeid": 3, "leaf": 10}, {"nodeid": 4, "leaf": 20}]},
        {"nodeid": 1, "leaf": 1}]},
    {"nodeid": 0, "leaf": 0.5},
]  # fmt: skip


def load(folder, call, name, model):
    profile = f"""schema s {{ rank-profile p {{
        function doubled() {{ expression: 2 * attribute(b) }}
        first-phase {{ expression: {call} }} }} }}"""
    content = model if isinstance(model, bytes | str) else json.dumps(model)
    return gt.load(write(folder, {"schemas/s.sd": profile, f"models/{name}": content}))


def test_xgboost_rounds_its_thresholds_and_routes_nan(tmp_path):
    program = load(tmp_path, 'xgboost("sub_m_1")', "sub/m.1.json", XGBOOST)
    # 0.1 is below float32's 0.1.
    inputs = {"a": [0.1, 0.2, 0.2, math.nan, 0.2], "b": [9, 1, 2, 9, math.nan]}
    assert gt.run(program, inputs)["first-phase"].tolist() == [1.5, 10.5, 20.5, 1.5, 20.5]


def test_only_the_path_that_is_taken_counts(tmp_path):
    program = load(tmp_path, 'xgboost("m.json")', "m.json", XGBOOST)
    trace = gt.run(program, {"a": [0, 1, 1], "b": [None, None, 3]})
    assert trace.value("first-phase").tolist() == [1.5, None, 20.5]
    assert [name for name, _ in gt.why(trace, row=0).inputs] == ["attribute(a)"]
    paths = [program.dialect.describe(trace.call("m.json:tree0"), row).facts for row in (1, 2)]
    assert [list(path.values()) for path in paths] == [
        ["attribute(a) = 1 ≥ 0.100000001", "doubled is unknown"],
        ["attribute(a) = 1 ≥ 0.100000001", "doubled = 6 ≥ 4", "20"],
    ]


def test_lightgbm_with_categories_and_a_binary_objective(tmp_path):
    def split(feature, decision, threshold, default_left, left, right):
        children = [child if isinstance(child, dict) else {"leaf_value": child} for child in (left, right)]
        return {"split_feature": feature, "decision_type": decision, "threshold": threshold,
                "default_left": default_left, "left_child": children[0], "right_child": children[1]}  # fmt: skip

    root = split(0, "<=", 2, False, -1, split(1, "==", "0||2", False, 1, split(2, "==", "1", True, 2, 3)))
    model = {
        "objective": "binary sigmoid:1",
        "feature_names": ["attribute(a)", "attribute(colour)", "attribute(size)"],
        "pandas_categorical": [["blue", "green", "red"], [10, 20]],
        "tree_info": [{"tree_structure": root}],
    }
    program = load(tmp_path, 'lightgbm("m.json")', "m.json", model)
    inputs = {"a": [1, 2, 5, 5, math.nan], "colour": ["red", "red", *["green"] * 3], "size": [0, 0, 20, 10, math.nan]}
    np.testing.assert_allclose(gt.run(program, inputs)["first-phase"], 1 / (1 + np.exp([1, -1, -2, -3, -2])))


def ubjson(value):
    def length(count):
        return b"L" + struct.pack(">q", count)

    if isinstance(value, dict):
        return b"{" + b"".join(ubjson(key)[1:] + ubjson(each) for key, each in value.items()) + b"}"
    if isinstance(value, str):
        return b"S" + length(len(value)) + value.encode()
    if isinstance(value[0], dict):
        return b"[#" + length(len(value)) + b"".join(map(ubjson, value))
    marker, code = (b"d", "f") if isinstance(value[0], float) else (b"l", "i")
    return b"[$" + marker + b"#" + length(len(value)) + struct.pack(f">{len(value)}{code}", *value)


def saved_model(**changes):
    tree = {
        "left_children": [1, -1, -1],
        "right_children": [2, -1, -1],
        "split_indices": [1, 0, 0],
        "split_conditions": [0.5, 1.0, 2.0],
        "base_weights": [0.0, 1.0, 2.0],
        "default_left": [1, 0, 0],
    }
    learner = {"learner_model_param": {"base_score": "[7.5E-1]"}, "objective": {"name": "binary:logistic"}}
    return ubjson({"learner": learner | {"gradient_booster": {"model": {"trees": [tree | changes]}}}})


def test_xgboosts_own_format_adds_its_base_score(tmp_path):
    assert next(iter(load(tmp_path, 'xgboost("m.ubj")', "m.ubj", saved_model()).inputs)) == "xgboost_input_1"
    write(tmp_path, {"models/m-features.txt": "# names\nbm25(t)\ndoubled\n"})
    trace = gt.run(gt.load(tmp_path), {"b": [0, 1]})
    np.testing.assert_allclose(trace["first-phase"], np.array([1, 2]) + math.log(3))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.json", "[{", "line 1, column 3: this is not JSON"),
        ("m.json", '[{"split": "a"}]', "it lacks 'leaf'"),
        ("m.json", "[" * 100_000, "nested too deeply"),
        ("m.ubj", saved_model()[:-9], "cut off"),
        ("m.ubj", saved_model(left_children=[0, -1, -1]), "expanded_ops"),
    ],
    ids=range(5),
)
def test_a_damaged_model_is_named(tmp_path, limits, name, content, message):
    limits.expanded_ops = 1000
    with pytest.raises(gt.LoadError, match=message):
        load(tmp_path, f'xgboost("{name}")', name, content)
