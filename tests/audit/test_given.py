"""The audit of given inputs."""

import pickle

import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.audit.zoo import FAULTY, SOUND, half, reproduces, serious, the
from tests.programs import mil

FINE = [1.0, 2.0, 3.0]


@pytest.mark.parametrize(
    ("name", "row", "words"),
    [
        ("exp", [12, 0, 0], "162755"),  # e**12
        ("sum of squares", [150, 150, 150], "67488"),  # 3 × fp16(22500)
        ("epsilon stored as 0", [0, 0, 0], "0 / 0"),
        ("epsilon cast to 0", [0, 0, 0], "1e-09"),
        ("product that underflows", [1e-4, 1e-4, 0], "becomes 0"),
        ("log of a negative", [-1, 0, 0], "log of a negative"),
        ("difference of two times", [1e5, 9e4, 0], "inf − inf"),
        ("threshold beyond fp16", [86400, 0, 0], "86400 becomes inf"),
        ("fully masked softmax", [-1, -1, -1], "all -inf"),
    ],
)
def test_a_fault_is_blamed_on_its_op_and_its_row(name, row, words):
    statements, kind, op = FAULTY[name]
    program = half(*statements)
    finding = the(gt.audit(program, np.array([FINE, row, FINE])), kind, op)
    assert (finding.severity, finding.rows, finding.affects) == ("warning", (1,), ("y",))
    assert words in finding.message
    assert reproduces(program, finding)
    assert serious(gt.audit(program, np.array([FINE]))) == []


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize("name", ["offset added and taken away", "offset on an unbounded term"])
def test_an_offset_that_swallows_a_term_is_blamed_and_the_subtraction_is_not(name, rows):
    inputs = np.linspace(0.3, 0.9, 3 * rows).reshape(rows, 3)
    assert serious(gt.audit(half(*FAULTY[name][0]), inputs)) == [("precision", "s")]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_program_gets_no_warning_on_ordinary_inputs(name):
    assert serious(gt.audit(half(*SOUND[name]), np.random.default_rng(0).normal(0, 3, (200, 3)))) == []


def test_a_mask_is_not_blamed_for_what_another_fault_does_to_the_result():
    inputs = {"input_ids": [[3, 17, 9, 28, 0, 0]], "attention_mask": [[1, 1, 1, 1, 0, 0]]}
    found = gt.audit(gt.load(gt.examples.encoder), inputs)
    assert serious(found) == [("nan", "penalty_cast_fp16"), ("overflow", "squares_cast_fp16")]


def test_echoes_of_an_inf_are_no_findings():
    program = half("e = exp(x=a)", "m = mul(x=e, y=h(0.5))", "s = add(x=m, y=b)", "y = sqrt(x=s)")
    assert serious(gt.audit(program, np.array([[12.0, 1, 1]]))) == [("overflow", "e")]


def test_an_integer_made_from_an_inf_is_an_echo():
    program = half(
        "n: int32[?, 1] = cast(x=a, dtype='int32')",
        "q: int32[?, 1] = floor_div(x=n, y=8)",
        "y = cast(x=q, dtype='fp16')",
    )
    # No rule says which integer an inf becomes.
    assert serious(gt.audit(program, np.array([[70000.0, 1, 1]]))) == [("overflow", "h"), ("unpredictable", "n")]


def test_an_op_with_two_results_gets_one_finding():
    lstm = (
        "y: fp16[1, 1, 1], hn: fp16[1, 1], cn: fp16[1, 1] = lstm(x=h, initial_h=h([[0.0]]), initial_c=h([[0.0]]), "
        "weight_ih=h([[0.0], [0.0], [0.0], [0.0]]), weight_hh=h([[1.0], [1.0], [1.0], [1.0]]))"
    )
    program = mil("x: fp32[1, 1, 1]", "h: fp16[1, 1, 1] = cast(x=x, dtype='fp16')", lstm, out="y, hn, cn")
    (finding,) = gt.audit(program, np.full((1, 1, 1), 1e5))
    assert (finding.kind, finding.op, finding.affects) == ("nan", "y", ("y", "hn", "cn"))


def test_the_nans_inside_nan_to_num_are_no_finding():
    program, table = gt.load(gt.examples.ranker), pd.read_csv(gt.examples.ranker_candidates, index_col=0)
    unrated = table[table.rating.isna()]
    trace = gt.run(program, unrated)
    assert any(np.isnan(trace[name]).any() for name in program.fold_of if program.types[name].is_float)
    assert [finding for finding in gt.audit(program, unrated) if finding.kind != "precision"] == []


def test_changed_ranks_name_the_candidates():
    # Both are nearest to 1 + 2**-10, so they tie for first.
    table = pd.DataFrame({"a": [1.0009, 1.0011, 0.5], "b": 0.0, "c": 0.0}, index=["low", "high", "last"])
    (finding,) = (each for each in gt.audit(half("y = relu(x=a)"), table) if "rank" in each.message)
    assert (finding.severity, finding.rows) == ("note", (0,))
    assert "low moves most, from 2 in fp32 to 1" in finding.message


def test_inputs_and_ranges_together_give_the_faults_of_both():
    program = half("e = exp(x=a)", "r = sqrt(x=b)", "y = add(x=e, y=r)")
    findings = gt.audit(program, np.array([[1.0, -1, 0]]), ranges={"x": (0, 20)})
    assert sorted(serious(findings)) == [("nan", "r"), ("overflow", "e")]


def test_an_audit_pickles_and_plots_its_cause():
    audit = gt.audit(gt.load(gt.examples.ranker), gt.examples.ranker_candidates)
    assert pickle.loads(pickle.dumps(audit)) == list(audit)
    assert [text.get_text() for text in gt.plot.errors(audit).axes[0].texts] == ["total_stars"]


def test_a_path_is_refused_with_what_to_do():
    with pytest.raises(gt.InputError, match=r"gt\.load"):
        gt.audit(gt.examples.ranker)


def test_a_small_result_of_0_is_a_warning_after_an_underflow_but_not_after_a_difference():
    there_and_back = half("m = mul(x=a, y=h(0.0001))", "y = mul(x=m, y=h(10000.0))")
    assert serious(gt.audit(there_and_back, np.array([[1e-4, 0, 0]]))) == [("underflow", "m")]
    assert serious(gt.audit(half("y = sub(x=a, y=b)"), np.array([[1.0002, 1, 0]]))) == []
