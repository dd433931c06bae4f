"""The audit with no inputs."""

import re

import numpy as np
import pytest

import graphviz_tools as gt
from tests.audit.zoo import FAULTY, INF, SOUND, clipped, constant, half, reproduces, serious, the
from tests.programs import mil


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found_among_few_warnings_whose_witnesses_reproduce_them(name):
    statements, kind, op = FAULTY[name]
    program = half(*statements)
    findings = gt.audit(program)
    assert (kind, op) in serious(findings)
    assert len(serious(findings)) <= 4
    assert the(findings, kind, op).affects == ("y",)
    for finding in findings:
        assert finding.op in program.constants if finding.witness is None else reproduces(program, finding), finding


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_program_gets_nothing_worse_than_a_note(name):
    assert serious(gt.audit(half(*SOUND[name]))) == []


# fp16 rounds to inf from 65520, midway between 65504 and 2**16. An input counts from midway to the fp16 below.
@pytest.mark.parametrize(
    ("statement", "least"),
    [
        # ln 65520 = 11.0901 lies between 1419/128 and 1420/128. The tie goes to the even 1420.
        ("y = exp(x=a)", 1419.5 / 128),
        # 255.875² = 65472 fits, and 256² does not.
        ("y = square(x=a)", 255.9375),
        # 65520 / 3600 = 18.2 lies between 1164/64 and 1165/64. The tie goes to the even 1164, which fits.
        ("y = mul(x=a, y=h(3600.0))", np.nextafter(np.float32(1164.5 / 64), np.float32(19))),
    ],
)
def test_a_boundary_is_the_least_input_that_overflows(statement, least):
    finding = the(gt.audit(half(statement), ranges={"x": (0, 1000)}), "overflow", "y")
    sign, number = re.search(r"It happens for a (>=?) ([\d.]+)\.", finding.message).groups()
    stated = np.float32(number)
    assert (stated if sign == ">=" else np.nextafter(stated, np.float32(np.inf))) == np.float32(least)


def test_a_flipped_comparison_is_a_warning_with_both_ends():
    finding = the(gt.audit(half(*FAULTY["threshold beyond fp16"][0])), "overflow", "h")
    assert finding.severity == "warning"
    assert "65520 <= a <= 100000" in finding.message


def test_an_input_that_merely_overflows_its_cast_is_a_note_that_ranges_remove():
    program = half("y = relu(x=a)")
    (finding,) = gt.audit(program)
    assert (finding.severity, finding.kind, finding.op) == ("note", "overflow", "h")
    assert "a >= 65520" in finding.message
    assert "ranges=" in finding.message
    assert gt.audit(program, ranges={"x": (-65519, 65519)}) == []
    assert serious(gt.audit(program, ranges={"x": (0, 1e5)})) == [("overflow", "h")]


def test_an_input_that_overflows_into_a_nan_is_a_warning():
    program = half("on: bool = greater(x=b, y=h(0.0))", "m = cast(x=on, dtype='fp16')", "y = mul(x=a, y=m)")
    findings = gt.audit(program)
    assert serious(findings) == [("nan", "y")]
    assert "0 × inf" in findings[0].message


def test_an_overflow_is_told_by_the_modest_input_that_is_enough_for_it():
    squares = ["q: fp16[?, 3] = square(x=h)", "m = reduce_mean(x=q, axes=[1], keep_dims=True)"]
    program = half(*squares, "r = rsqrt(x=m, epsilon=h(0.001))", "y: fp16[?, 3] = mul(x=h, y=r)")
    finding = the(gt.audit(program), "overflow", "q")
    assert "255.9375" in finding.message
    assert np.abs(finding.witness["x"]).max() < 65504


@pytest.mark.parametrize(
    ("statement", "ranges"),
    [
        ("y = exp(x=a)", {"x": (-30, 11)}),
        ("y = exp(x=a)", {("x", 0): (None, 11)}),
        ("y = log(x=a)", {"a": (0.001, 1000)}),
        ("y = real_div(x=a, y=b)", {"x": (0, 100), "b": (1, 100)}),
    ],
)
def test_ranges_that_rule_a_fault_out_leave_no_warning(statement, ranges):
    assert serious(gt.audit(half(statement)))
    assert serious(gt.audit(half(statement), ranges=ranges)) == []


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ({"z": (0, 1)}, "no input or feature"),
        ({"x": (2, 1)}, "low <= high"),
        ({"x": 5}, r"must be \(low, high\)"),
        ({("x", 3): (0, 1)}, "0 to 2"),
        ([(0, 1)], "is a mapping"),
    ],
)
def test_bad_ranges_are_refused(ranges, words):
    with pytest.raises(gt.InputError, match=words):
        gt.audit(half("y = exp(x=a)"), ranges=ranges)


def attention(penalty, element):
    return mil(
        f"s: fp16[1, 8], m: {element}[1, 8]",
        "on: fp16[1, 8] = cast(x=m, dtype='fp16')",
        "off: fp16[1, 8] = sub(x=h(1.0), y=on)",
        constant("lowest", penalty),
        "p: fp16[1, 8] = mul(x=off, y=lowest)",
        "t: fp16[1, 8] = add(x=s, y=p)",
        "y: fp16[1, 8] = softmax(x=t, axis=-1)",
        out="y",
    )


@pytest.mark.parametrize("element", ["int32", "fp32"])
def test_a_mask_is_searched_at_0_and_1_only(element):
    findings = gt.audit(attention(-10000.0, element))
    assert serious(findings) == []
    assert the(findings, "assumed", "m").severity == "note"
    assert serious(gt.audit(attention(f"-{INF}", element))) == [("nan", "p")]
    # (1 - 8) × -10000 is past 65520.
    assert ("overflow", "p") in serious(gt.audit(attention(-10000.0, element), ranges={"m": (0, 8)}))


def test_a_term_that_is_lost_at_a_guessed_size_is_a_note():
    # 1 + 0.0004 is nearer to 1 than to 1 + 2**-10.
    findings = gt.audit(half(clipped("k", "a", 0, 0.0004), "s = add(x=k, y=h(1.0))", "y = log(x=s)"))
    assert the(findings, "precision", "s").severity == "note"


def test_an_id_that_fp16_takes_for_its_neighbour_is_found():
    statements = "h: fp16[?, 1] = cast(x=x, dtype='fp16')", "y: bool[?, 1] = equal(x=h, y=h(4096.0))"
    finding = the(gt.audit(mil("x: int32[?, 1]", *statements, out="y")), "precision", "y")
    assert finding.witness["x"].item() in (4095, 4097, 4098)


def test_the_example_rankers_one_fault():
    findings = gt.audit(gt.load(gt.examples.ranker))
    assert serious(findings) == [("overflow", "total_stars_cast_fp16")]
    assert findings[0].affects[-1] == "score"


def test_a_result_that_is_off_only_at_the_end_of_fp16_is_a_note():
    norm = "n: fp16[?, 1] = reduce_l2_norm(x=x, axes=[1], keep_dims=True)"
    unit = "d: fp16[?, 1] = maximum(x=n, y=h(0.001))", "y: fp16[?, 8] = real_div(x=x, y=d)"
    findings = gt.audit(mil("x: fp16[?, 8]", norm, *unit, out="y"))
    assert the(findings, "overflow", "n").severity == "note"
    assert serious(findings) == []


def test_one_column_that_overflows_into_a_wrong_number_is_a_warning():
    # An age of 65520 gives 1 rather than 0.066.
    program = half("t = mul(x=a, y=h(0.000001))", "y = minimum(x=t, y=h(1.0))")
    assert serious(gt.audit(program)) == [("overflow", "h")]
