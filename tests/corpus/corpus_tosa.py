"""Every TOSA case gives what Arm's reference model gave, or is blamed on the right op. Every real file opens."""

import json

import numpy as np
import pytest

import graphviz_tools as gt
from tests.corpus import CORPUS

FOLDER = CORPUS / "tosa"
REAL = FOLDER / "real"
CASES = {path.parent.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("cases/*/case.json"))}


def named(expect):
    return [name for name, case in CASES.items() if case["expect"] == expect]


def arrays(name, file):
    path = FOLDER / "cases" / name / file
    return dict(np.load(path)) if path.exists() else {}


def run(name, key="model"):
    program = gt.load(FOLDER / "cases" / name / CASES[name][key])
    inputs = arrays(name, "inputs.npz")
    if key == "mlir":
        inputs = [
            inputs[each] for each in gt.load(FOLDER / "cases" / name / CASES[name]["model"]).inputs if each in inputs
        ]
    return program, gt.run(program, inputs)


def assert_equal(value, expected, case, name):
    assert value.shape == expected.shape, name
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(value.astype(np.float64), expected, case["rtol"], case["atol"], err_msg=name)
    else:
        np.testing.assert_array_equal(value.astype(np.int64), expected, err_msg=name)


def complaints(*sources):
    kinds = ("invalid", "unsupported", "unpredictable", "repaired", "missing")
    return [str(finding) for findings in sources for finding in findings if finding.kind in kinds]


def test_the_corpus_is_there():
    assert len(CASES) >= 702


@pytest.mark.parametrize("name", named("values"))
def test_values(name):
    program, trace = run(name)
    assert program.version == CASES[name]["version"]
    assert complaints(gt.check(program), trace.findings) == []
    for key, expected in (arrays(name, "expected.npz") | arrays(name, "intermediates.npz")).items():
        assert_equal(trace[key], expected, CASES[name], key)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "mlir" in case])
def test_mlir_twin(name):
    program, trace = run(name, "mlir")
    assert complaints(gt.check(program), trace.findings) == []
    expected = arrays(name, "expected.npz")
    for ours, theirs in zip(program.outputs, run(name)[0].outputs, strict=True):
        assert_equal(trace[ours], expected[theirs], CASES[name], theirs)


@pytest.mark.parametrize("name", named("invalid"))
def test_invalid(name):
    program, trace = run(name)
    for findings in (gt.check(program), trace.findings):
        assert next(finding.op for finding in findings if finding.kind == "invalid") == program.node(CASES[name]["at"])
        assert not [finding for finding in findings if "do not fit together" in finding.message]


@pytest.mark.parametrize("name", named("unpredictable"))
def test_unpredictable(name):
    program, trace = run(name)
    assert not [finding for finding in (*gt.check(program), *trace.findings) if finding.kind == "invalid"]
    assert {finding.op for finding in trace.findings if finding.kind == "unpredictable"} == {CASES[name]["at"]}


@pytest.mark.parametrize("path", sorted(REAL.glob("*.[tjm][osl]*[anr]")), ids=lambda path: path.name)
def test_real_file_opens(path):
    findings = complaints(gt.check(gt.load(path)))
    if path.name == "conv2d_256x256x3_f32.json":
        assert "must have rank 4" in findings[0]
    else:
        assert findings == []


@pytest.mark.parametrize(
    ("model", "stem", "oracle", "atol"),
    [
        *((f"conv2d_qi8_v{version}.tosa", "conv2d_qi8", "tflite", 0) for version in ("060", "070", "080", "100")),
        ("lstm_stateful_v100.tosa", "lstm_stateful", "tflite", 1e-6),
        ("torch_mlir_cnn.mlir", "torch_mlir_cnn", "torch", 1e-6),
    ],
)
def test_real_result(model, stem, oracle, atol):
    trace = gt.run(gt.load(REAL / model), REAL / f"{stem}.input.npy")
    (output,) = trace.outputs.values()
    np.testing.assert_allclose(output, np.load(REAL / f"{stem}.{oracle}_result.npy"), rtol=0, atol=atol)
    assert complaints(trace.findings) == []


def test_the_sample_opens_with_its_table_and_its_broken_rule():
    program = gt.load(CORPUS / "samples" / "table_int48.tosa.txt")
    (invalid,) = [finding for finding in gt.check(program) if finding.kind == "invalid"]
    assert invalid.op == "result-0"
    assert "(int48, int8) for (input1, output)" in invalid.message
    assert "(int8, int8) or (int16, int32)" in invalid.message
    assert len(program.dialect.describe(program.site(program.ops["result-0"])).curve[1]) == 513
