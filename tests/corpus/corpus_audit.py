"""The audit of the sample ranker, whose faults its README lists, and of files from Apple's compiler."""

import functools

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.audit.zoo import reproduces, serious, the
from tests.corpus import CORPUS

REAL, SAMPLES = CORPUS / "mil" / "real", CORPUS / "samples"
CAST, POINTS = "input_feature_vector_to_fp16", "sub_score_app_intent_static_points_cast_fp16"
EIGHT_DAYS = "filter_feature_not_performed_in_past_eight_days_filter"
# The encoder takes too long, and one voice detector stands for its five compressed copies.
OTHERS = [each.name for each in sorted(REAL.glob("*/")) if not each.name.startswith(("silero_vad_", "parakeet_enc"))]


@functools.cache
def audited(path):
    program = gt.load(path)
    return program, gt.audit(program)


def ranker():
    return audited(SAMPLES / "ranker_stripped.mil.txt")


def test_the_ranker_gets_two_warnings_and_every_witness_reproduces():
    program, findings = ranker()
    assert serious(findings) == [("nan", POINTS), ("overflow", CAST)]
    assert len(findings) <= 5
    assert all(reproduces(program, finding) for finding in findings if finding.witness is not None)


def test_the_eight_day_filter_fires_from_65520():
    program, findings = ranker()
    finding = findings[1]
    assert "65520 <= value < 691200" in finding.message
    assert program.resolve(EIGHT_DAYS) in finding.affects
    assert gt.run(program, finding.witness)[EIGHT_DAYS].all()
    assert not gt.run(program, finding.witness, precision="fp32")[EIGHT_DAYS].any()


def test_the_default_age_is_a_note():
    (finding,) = (each for each in ranker()[1] if "2419200" in each.message)
    assert (finding.kind, finding.severity) == ("overflow", "note")


def test_very_negative_points_make_a_nan():
    finding = the(ranker()[1], "nan", POINTS)
    assert "0 × inf" in finding.message
    assert "[:, 14] <= -65520" in finding.message


def test_the_candidates_that_the_faults_touch():
    table = pd.read_csv(SAMPLES / "ranker_candidates.csv", index_col=0)
    points, age = table.iloc[:, 14], table.iloc[:, 15]
    warnings = [each for each in gt.audit(ranker()[0], table) if each.severity == "warning"]
    (flipped,) = (each for each in warnings if EIGHT_DAYS in each.message)
    assert flipped.rows == tuple(np.flatnonzero((age >= 65520) & (age < 691200)))
    assert the(warnings, "nan", POINTS).rows == tuple(np.flatnonzero(points <= -65520))


@pytest.mark.parametrize("name", ["minilm_fp16", "minilm_w8a8"])
def test_a_mask_times_minus_inf_is_found_with_no_weights(name):
    finding = the(audited(REAL / name / "model.mil")[1], "nan", "attention_mask_cast_fp16")
    assert finding.severity == "warning"
    assert "var_47_to_fp16" in finding.message
    assert np.isfinite(finding.overrides["var_47_to_fp16"])


@pytest.mark.parametrize("name", OTHERS)
def test_each_warning_is_told_once_and_its_witness_reproduces(name):
    program, findings = audited(REAL / name / "model.mil")
    assert len(set(serious(findings))) == len(serious(findings))
    assert bool(serious(findings)) == (name in ("add", "minilm_fp16", "minilm_w8a8", "silero_vad"))
    assert all(reproduces(program, each) for each in findings if each.severity != "note" and each.witness is not None)
