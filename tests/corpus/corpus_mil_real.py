"""Files from Apple's compiler, whole and as web pages leave them, and the sample ranker."""

import csv
import functools
import re
from collections import Counter

import numpy as np
import pytest

import graphviz_tools as gt
from tests.corpus import CORPUS

REAL, SAMPLES = CORPUS / "mil" / "real", CORPUS / "samples"
with (REAL / "ops.tsv").open(encoding="utf-8") as table:
    COUNTS = {row["name"]: row for row in csv.DictReader(table, delimiter="\t")}
WITH_WEIGHTS = [name for name in COUNTS if (REAL / name / "weights").exists()]


@functools.cache
def opened(name):
    return gt.load(REAL / name / "model.mil")


def test_the_corpus_is_there():
    assert (len(COUNTS), len(WITH_WEIGHTS)) >= (24, 6)


@pytest.mark.parametrize("name", COUNTS)
def test_every_statement_is_read(name):
    functions = [gt.load(opened(name), function=function) for function in opened(name).functions]
    found = Counter(op.type for program in functions for op in program.ops.values())
    assert found == {op: int(count) for op, count in re.findall(r"(\w+)=(\d+)", COUNTS[name]["ops"])}
    assert found.total() == int(COUNTS[name]["statements"])


@pytest.mark.parametrize("name", COUNTS)
def test_nothing_is_found_but_missing_weights(name):
    lacks_weights = name not in WITH_WEIGHTS and "BLOBFILE" in opened(name).text.content
    assert [finding.kind for finding in gt.check(opened(name))] == ["missing"] * lacks_weights


@pytest.mark.parametrize("name", WITH_WEIGHTS)
def test_a_voice_detector_hears_no_speech_in_silence(name):
    program = gt.load(REAL / name)
    trace = gt.run(program, {key: np.zeros(type_.shape) for key, type_ in program.inputs.items()})
    assert not [finding for finding in trace.findings if finding.severity == "error"]
    assert all(np.isfinite(value).all() for value in trace.outputs.values())
    assert 0 <= trace["vad_output"].item() < 0.5


@pytest.mark.parametrize("name", COUNTS)
def test_types_inferred_for_a_stripped_file_agree_with_those_it_lost(name):
    whole = opened(name)
    stripped = gt.loads(" ".join(re.sub(r"<[^>]*>", "", whole.text.content).split()))
    assert list(stripped.ops) == list(whole.ops)
    assert {finding.kind for finding in gt.check(stripped)} <= {"repaired", "missing"}
    computed = [name for name in whole.producers if name not in whole.constants]
    for value in computed:
        inferred, declared = stripped.types[value].shape, whole.types[value].shape
        assert inferred is None or len(inferred) == len(declared), value
        assert all(None in pair or pair[0] == pair[1] for pair in zip(inferred or (), declared, strict=False)), value

    def mistakes(values):
        pairs = {(stripped.types[value].element, whole.types[value].element) for value in values}
        return {(inferred, declared) for inferred, declared in pairs if inferred != declared}

    # An input may leave no sign of its type, and then what is computed from it shares the mistake.
    assert mistakes(computed) <= mistakes(whole.inputs)


@pytest.mark.parametrize(("precision", "file"), [("declared", "ranker_expected"), ("fp32", "ranker_expected_fp32")])
def test_the_sample_rankers_sub_scores_are_exact(precision, file):
    program = gt.load(SAMPLES / "ranker_stripped.mil.txt")
    trace, expected = (
        gt.run(program, SAMPLES / "ranker_candidates.csv", precision=precision),
        np.load(SAMPLES / f"{file}.npz"),
    )
    assert set(program.sub_scores) == {name for name in expected if "sub_score" in name}
    for name, values in expected.items():
        np.testing.assert_array_equal(trace[name], values, err_msg=name, strict=True)


def test_each_repair_of_the_sample_ranker_is_a_note():
    program = gt.load(SAMPLES / "ranker_stripped.mil.txt")
    assert (len(program.ops), len(program.constants)) == (155, 79)
    assert program.inputs["input_feature_vector"].flexible.ranges == ((1, 512), (17, 17))
    findings = gt.check(program)
    assert {(finding.kind, finding.severity) for finding in findings} == {("repaired", "note")}
    for repair in ("cut off", "outputs are lost", "opset is lost", "are inferred"):
        assert any(repair in finding.message for finding in findings), repair
