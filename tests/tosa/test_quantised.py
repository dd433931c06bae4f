"""The tools for quantised graphs, on the two examples: descriptions, folds, the audit, dumps and reproducers."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.tosa.graphs import bf16, flatbuffer, messages, one_op
from tests.tosa.test_mlir import ANNOTATED, ANNOTATED_INPUTS
from tests.tosa.test_serialised import OLD, OLD_INPUT, OLD_RESULT


@pytest.fixture(scope="module")
def ranker():
    return gt.run(gt.load(gt.examples.tosa_ranker), gt.examples.tosa_candidates)


@pytest.fixture(scope="module")
def network():
    return gt.run(gt.load(gt.examples.tosa_network), None)


def describe(trace, name, fold=False):
    return trace.program.dialect.describe(trace.call(name, fold))


def test_the_ranker_adds_its_sub_scores_and_filters(ranker):
    scores, candidates = gt.scores(ranker), pd.read_csv(gt.examples.tosa_candidates, index_col=0)
    total = scores[["relevance", "popularity", "quality", "speed"]].sum(axis=1) * candidates["available"] / 1000
    np.testing.assert_allclose(scores["score"], total, rtol=1e-6)
    np.testing.assert_allclose(scores["quality"], 2000 * candidates["rating"])
    np.testing.assert_allclose(scores["popularity"], 1500 * np.sqrt(candidates["saves"]), atol=7)
    assert [finding.kind for finding in (*gt.check(ranker.program), *ranker.findings)] == ["profile"]


def test_a_table_of_any_length_goes_through_the_fixed_batch(ranker):
    table = pd.read_csv(gt.examples.tosa_candidates, index_col=0).to_numpy()
    longer = gt.run(ranker.program, np.concatenate([table, table[:5]]))
    np.testing.assert_array_equal(longer["score"], np.concatenate([ranker["score"], ranker["score"][:5]]))
    assert not longer.findings


def test_a_rescale_is_shown_as_its_real_scale(ranker):
    description = describe(ranker, "quality")
    assert description.caption == "tosa.rescale × 20"
    assert description.facts["real scale"] == "20 (1,342,177,280 / 2^26)"


def test_a_table_is_shown_as_a_curve(ranker):
    x, y = describe(ranker, "popularity_curve").curve
    assert (x[0], x[-1], y[x == 25], y[x == 100]) == (-128, 127, 64, 127)


def test_real_values_follow_from_casts_and_from_quantised_types(ranker, network):
    assert describe(ranker, "rating_int8").quantisation == pytest.approx((0.01, 0))
    assert describe(ranker, "speed").quantisation == pytest.approx((0.001, 0))
    assert describe(network, "conv1_sum").quantisation == pytest.approx((0.008 * 0.01, 0))
    assert describe(network, "pool1").quantisation == (0.0069, -128)


def test_a_convolution_folds_with_its_rescale_and_clamp(network):
    folds = network.program.folds
    assert [member.name for member in folds["%conv1"].members] == ["%conv1_sum", "%conv1_scaled", "%conv1"]
    assert [fold.op.type for fold in folds.values()] == ["conv2d_rescale_clamp"] * 2 + ["conv2d_rescale"]
    for name in folds:
        np.testing.assert_array_equal(network.call(name, fold=True).evaluate()[0], network[name])
    assert describe(network, "conv1", fold=True).caption == "tosa.conv2d × 0.0116"


def test_the_wrong_rescale_is_found_three_ways(network):
    program = network.program
    (finding,) = [each for each in gt.check(program) if each.severity != "note"]
    assert (finding.op, "8 times what the types ask for" in finding.message) == ("%conv2_scaled", True)
    assert gt.compare(network, gt.examples.tosa_network).first == "%conv2"
    audit = gt.audit(program, gt.examples.tosa_network)
    assert (
        next(each.op for each in audit if each.kind == "saturation" and each.severity == "warning") == "%conv2_scaled"
    )
    mended = gt.run(program, None, overrides={"conv2_shift": network["conv2_shift"] + 3})
    assert gt.compare(mended, gt.examples.tosa_network / "desc.json").first is None


def test_a_conformance_test_ships_its_binary_files_as_json(tmp_path):
    files = {"ifm_name": ["x"], "ifm_file": ["x.npy"], "ofm_name": ["y"], "ofm_file": ["y_out.npy"]}
    documents = {
        "desc": {"tosa_file": "test.tosa", **files, "expected_result_file": ["Conformance-y.npy"]},
        "test": OLD,
        "x": {"type": "int32", "data": OLD_INPUT},
        "Conformance-y": {"type": "int32", "data": OLD_RESULT},
    }
    for name, content in documents.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    trace = gt.run(gt.load(tmp_path), tmp_path)
    assert trace["y"].tolist() == OLD_RESULT
    assert gt.compare(trace, tmp_path).first is None
    np.save(tmp_path / "y_out.npy", np.int8([[10], [-4]]))
    assert gt.compare(trace, tmp_path).first == "y"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tosa_file": "../../elsewhere.tosa"}, "outside"),
        ({"tosa_file": "desc.json"}, "no graph"),
        ({"tosa_file": "gone.tosa"}, "not beside it"),
        ({"ifm_file": ["gone.npy"]}, "gone.npy"),
        ({"ifm_file": ["network.mlir"]}, "cannot be read as an array"),
        ({"ifm_name": 3}, "must be lists"),
    ],
)
def test_a_damaged_test_folder(tmp_path, fields, words):
    folder = shutil.copytree(gt.examples.tosa_network, tmp_path / "test")
    (folder / "desc.json").write_text(json.dumps(json.loads((folder / "desc.json").read_text()) | fields))
    with pytest.raises(gt.Error, match=words):
        gt.run(gt.load(folder), None)


def reproduced(trace, name, folder):
    gt.export(trace, folder, op=name)
    again = gt.run(gt.load(folder), None)
    assert messages(again.findings, "invalid", "missing") == []
    assert gt.compare(again, folder).first is None
    return again


def test_every_op_of_the_examples_can_be_cut_out(ranker, network, tmp_path):
    for index, trace in enumerate((ranker, network)):
        for op in trace.program.steps_of(trace.program.body):
            again = reproduced(trace, op.name, tmp_path / f"{index}{op.name[1:]}")
            assert again.position == 1
            np.testing.assert_array_equal(again[op.name], trace[op.name])


@pytest.mark.parametrize("name", ["0", "1#0", "new", "%1#0/body/%2", "3"])
def test_a_reproducer_brings_what_its_op_needs(tmp_path, name):
    trace = gt.run(gt.loads(ANNOTATED), ANNOTATED_INPUTS)
    np.testing.assert_array_equal(next(iter(reproduced(trace, name, tmp_path).outputs.values())), trace[name])
    assert "loc(" not in (tmp_path / "reproducer.mlir").read_text()


def test_an_edited_constant_becomes_an_input(network, tmp_path):
    edited = gt.run(network.program, None, overrides={"conv2_shift": [40]})
    assert list(reproduced(edited, "conv2_scaled", tmp_path).program.inputs) == ["%conv2_sum", "%conv2_shift"]


def test_bf16_is_saved_as_arms_tools_save_it(tmp_path):
    text, inputs = one_op("abs", [np.array([-1.5], bf16)], "1xbf16")
    reproduced(gt.run(gt.loads(text), inputs), "out", tmp_path)
    assert np.load(tmp_path / "expected_0.npy").tobytes() == b"\xc0\x3f"


def test_a_reproducer_needs_mlir_and_spares_other_files(network, tmp_path):
    with pytest.raises(gt.InputError, match="tosa-translate"):
        gt.export(gt.run(gt.loads(flatbuffer(OLD)), OLD_INPUT), tmp_path, op="y")
    (tmp_path / "desc.json").write_text("mine")
    with pytest.raises(gt.InputError, match="other files"):
        gt.export(network, tmp_path, op="conv1")
    assert (tmp_path / "desc.json").read_text() == "mine"
