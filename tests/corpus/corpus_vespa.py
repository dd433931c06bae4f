"""Vespa's own evaluators, published applications and their published results are the oracles here."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.corpus import CORPUS

VESPA = CORPUS / "vespa"
CASES = [json.loads(line) for line in (VESPA / "cases.jsonl").read_text().splitlines()]
APPLICATIONS = sorted(path for path in (VESPA / "real").iterdir() if path.is_dir())
PAIRS = sorted(path.parent for path in (VESPA / "pairs").glob("*/case.json"))


def expected_tensor(literal):
    """The type and cells of the two forms in which Vespa prints a tensor, read without the parser under test."""
    type_, body = re.fullmatch(r"(tensor[^:]*):(.*)", literal).groups()
    if body.startswith("["):
        return type_, {tuple(map(str, index)): cell for index, cell in np.ndenumerate(np.array(json.loads(body)))}
    cells = re.findall(r"\{([^{}]+)\}:([^,}]+)", body)
    return type_, {tuple(part.split(":")[1].strip('"') for part in at.split(",")): float(cell) for at, cell in cells}


def test_the_corpus_is_there():
    assert (len(CASES), len(APPLICATIONS), len(PAIRS)) >= (148, 13, 6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    program = gt.loads(case["expression"], dialect="vespa")
    assert set(program.inputs) == set(case["inputs"])
    assert list(gt.check(program)) == []
    (value,) = gt.run(program, case["inputs"]).outputs.values()
    if isinstance(case["expected"], str):
        type_, cells = expected_tensor(case["expected"])
        assert value.type == type_
        assert value.cells == pytest.approx(cells, rel=1e-5, abs=1e-6)
    else:
        assert float(value) == pytest.approx(case["expected"], rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("folder", APPLICATIONS, ids=lambda folder: folder.name)
def test_every_profile_opens_and_runs(folder):
    files = [*folder.rglob("*.sd"), *folder.rglob("*.profile")]
    declared = [name for file in files for name in re.findall(r"(?m)^\s*rank-profile ([\w-]+)", file.read_text())]
    names = gt.load(folder).functions
    assert sorted(name.split(".")[-1] for name in names) == sorted(declared or ["default"])
    for name in names:
        program = gt.load(folder, function=name)
        trace = gt.run(program, program.dialect.sample_inputs(program, 0))
        assert [each.message for each in gt.check(program) + trace.findings if each.severity == "error"] == []
    for file in [*files, *folder.rglob("*.expression")]:
        assert gt.load(file).outputs


@pytest.mark.parametrize("folder", PAIRS, ids=lambda folder: folder.name)
def test_pair_reproduces_its_relevance(folder):
    case = json.loads((folder / "case.json").read_text())
    result = json.loads((folder / case["result"]).read_text())
    hits = result["root"]["children"] if "root" in result else [result]
    trace = gt.run(gt.load(folder / case["model"], function=case["profile"]), folder / case["result"])
    np.testing.assert_allclose(gt.scores(trace)["score"], [hit["relevance"] for hit in hits], case["rtol"])
    assert [each.message for each in trace.findings if each.severity != "note"] == []
    (verdict,) = (each for each in trace.findings if "gives the relevance" in each.message)
    assert (verdict.op, len(verdict.rows)) == (trace.program.outputs[-1], len(hits))


def test_a_missing_feature_is_unknown_and_named():
    folder = VESPA / "real" / "wiki-hybrid"
    trace = gt.run(gt.load(folder, function="hybrid"), folder / "result-missing-feature.json")
    assert gt.scores(trace)["score"].iloc[0] is pd.NA
    assert trace["firstPhase"].tolist() == [0.8807156260391702]
    with pytest.raises(gt.EvalError, match=r"match-features \{\n    bm25\(url\)\n\}"):
        trace["second-phase"]
    assert [each.op for each in trace.findings if each.severity != "note"] == ["bm25(url)"]


@pytest.mark.parametrize(
    "case", [each for each in CASES if isinstance(each["expected"], str)], ids=lambda case: case["name"]
)
def test_a_tensors_type_is_known_without_a_run(case):
    text = case["expression"]
    for name, value in case["inputs"].items():
        text = text.replace(name, f"({re.sub(r':[0-9A-F]+$', ':[0,0,0]', str(value))})")
    assert str(gt.loads(text, dialect="vespa").types["score"]) == expected_tensor(case["expected"])[0]


def test_the_sample_ranker_exported_and_loaded_back(tmp_path):
    samples = CORPUS / "samples"
    program = gt.load(samples / "ranker_stripped.mil.txt")
    expected = np.load(samples / "ranker_expected_fp32.npz")
    for inputs in (None, samples / "ranker_candidates.csv"):
        gt.export(program, tmp_path / "ranker.profile", inputs=inputs)
        back = gt.load(tmp_path / "ranker.profile")
        assert back.sub_scores == list(program.labels.values())
        trace = gt.run(back, samples / "ranker_candidates.csv")
        for name, label in program.labels.items():
            np.testing.assert_array_equal(trace[label], expected[name].ravel(), err_msg=label)
