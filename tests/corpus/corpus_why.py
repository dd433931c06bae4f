"""Formulas and explanations on the sample ranker, and on every kind of op in the corpus."""

import json

import numpy as np
import pytest

import graphviz_tools as gt
from tests.corpus import CORPUS
from tests.why.reading import evaluate

SAMPLES = CORPUS / "samples"
EIGHT_DAYS = "filter_feature_not_performed_in_past_eight_days_filter"
MIL_CASES = sorted(path.parent for path in (CORPUS / "mil" / "cases").glob("*/case.json"))
TOSA_CASES = sorted(path.parent for path in (CORPUS / "tosa" / "cases").glob("*/case.json"))
PAIRS = sorted(path.parent for path in (CORPUS / "vespa" / "pairs").glob("*/case.json"))


@pytest.fixture(scope="module")
def sample():
    return gt.run(gt.load(SAMPLES / "ranker_stripped.mil.txt"), SAMPLES / "ranker_candidates.csv")


def test_the_samples_formulas_fit_on_a_line_and_give_the_expected_values(sample):
    x, expected = sample["input_feature_vector"], np.load(SAMPLES / "ranker_expected.npz")
    values = {"input_feature_vector": x} | dict(zip(sample.inputs.features["input_feature_vector"], x.T, strict=True))
    assert len(sample.program.sub_scores) == 6
    for name in sample.program.sub_scores:
        for source in (sample, sample.program):
            formula = gt.formula(source, name)
            assert len(str(formula)) <= 100
            np.testing.assert_array_equal(evaluate(formula, values), expected[name].ravel(), str(formula))
    assert str(gt.formula(sample, "app_intent_static_points")) == "p * (p >= -1000) where p = fp16(static_points)"


def test_the_eight_day_filter_fires_after_one_day(sample):
    row = sample["input_feature_vector"][:, 15].tolist().index(86400)
    found = gt.why(sample, EIGHT_DAYS, row=row)
    assert "86400 → inf → inf >= 691200 → true" in str(found)
    assert (found.inputs, found.exact) == ([("input_feature_vector", (row, 15))], True)
    flips = gt.sweep(sample, ("input_feature_vector", 15), EIGHT_DAYS, row).flips
    assert [(flip.precision, flip.at) for flip in flips] == [("declared", 65520), ("fp32", 691200)]


def check_explanations(program, inputs):
    """For a cell of each output: all the input cells outside its explanation are shuffled, and it stays the same."""
    trace, rng = gt.run(program, inputs), np.random.default_rng(0)
    for name in program.outputs:
        value = trace[name]
        if not isinstance(value, np.ndarray) or not value.size:
            continue
        index = tuple(int(rng.integers(size)) for size in value.shape)
        found = gt.why(trace, name, index=index)
        assert found.answer in str(found)
        assert len(str(found.formula)) < 1500
        changed = {key: rng.permutation(given.ravel()).reshape(given.shape) for key, given in inputs.items()}
        for key, cell in found.inputs:
            if key in inputs:
                changed[key][cell] = inputs[key][cell]
        other = gt.run(program, changed)
        if name in other:
            np.testing.assert_equal(other[name][index].tolist(), value[index].tolist(), f"{name}{list(index)}")


@pytest.mark.parametrize("folder", MIL_CASES, ids=lambda folder: folder.name)
def test_mil_case(folder):
    case = json.loads((folder / "case.json").read_text())
    program = gt.load(folder / case["model"], function=case.get("function"))
    check_explanations(program, dict(np.load(folder / "inputs.npz")))


def tosa_cases():
    cases = {folder: json.loads((folder / "case.json").read_text()) for folder in TOSA_CASES}
    return [
        pytest.param(folder, case["model"], id=folder.name)
        for folder, case in cases.items()
        if case["expect"] == "values" and (folder / "inputs.npz").exists()
    ]


@pytest.mark.parametrize(("folder", "model"), tosa_cases())
def test_tosa_case(folder, model):
    check_explanations(gt.load(folder / model), dict(np.load(folder / "inputs.npz")))


@pytest.mark.parametrize("name", ["minilm_fp16", "layout_reranker", "parakeet_encoder", "silero_vad"])
def test_formulas_of_real_networks_stay_short(name):
    program = gt.load(CORPUS / "mil" / "real" / name / "model.mil")
    assert all(len(str(gt.formula(program, output))) < 2000 for output in program.outputs)


@pytest.mark.parametrize("folder", PAIRS, ids=lambda folder: folder.name)
def test_the_gap_between_two_hits_is_that_of_their_relevance(folder):
    case, result = (json.loads((folder / file).read_text()) for file in ("case.json", "result.json"))
    relevance = [hit["relevance"] for hit in (result["root"]["children"] if "root" in result else [result])]
    trace = gt.run(gt.load(folder / case["model"], function=case["profile"]), folder / case["result"])
    assert gt.why(trace, row=0).value == pytest.approx(relevance[0], case["rtol"])
    shares = gt.why(trace, row=0, versus=-1).shares
    assert sum(share.amount for share in shares if share.name) == pytest.approx(
        relevance[0] - relevance[-1], abs=case["rtol"] * abs(relevance[0])
    )
