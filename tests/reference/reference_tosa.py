"""Freshly generated graphs against Arm's reference model, from the package tosa-tools in an environment of its own.

Arm's generator makes valid and invalid tests of each operator from a seed, which $TOSA_SEED changes. A valid one must
give the model's values, as a flatbuffer and in two spellings of MLIR. An invalid one must get a finding.
"""

import json
import os
import random
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.dialects.tosa.conformance import Test as Folder
from graphviz_tools.dialects.tosa.ops import OPS

ENVIRONMENT = Path(__file__).parents[2] / ".venv-tosa"
TOOLS = next(ENVIRONMENT.glob("[lL]ib/**/site-packages/tosa_tools/bin"), ENVIRONMENT)
GENERATOR = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "tosa_verif_build_tests"
SEED = os.environ.get("TOSA_SEED", "1")
VALID_TESTS_OF_EACH = 8
EXTENSIONS = "bf16 controlflow doubleround dynamic fft fp8e4m3 fp8e5m2 inexactround int16 int4 shape".split()
# The generator has no tests of these. The corpus covers them.
NOT_GENERATED = ("CUSTOM", "VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE", "FULLY_CONNECTED", "DIV_SHAPE", "ARGMIN")
NAMES = [kind.lower() for kind in OPS if kind not in NOT_GENERATED]


def tool(name, *arguments):
    return subprocess.run([TOOLS / name, *arguments], capture_output=True, text=True, check=False)


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    options = [
        *("--seed", SEED, "--test-type", "both", "--no-special-tests", "--fp-values-range=-4,4"),
        *("--extension", *(f"tosa-ext-{name}" for name in EXTENSIONS)),
        *("--test-selection-criteria", "default", "--maximum-tests", "1", "--tensor-dim-range", "1,12"),
        *("--max-conv-padding", "1", "--max-conv-dilation", "2", "--max-conv-stride", "2"),
        *("--max-resize-output-dim", "200", "--filter", f"({'|'.join(NAMES)})$"),
    ]
    subprocess.run([GENERATOR, "-o", folder, *options], check=True, capture_output=True)
    return folder


def folders(generated, name, is_invalid):
    descriptors = sorted((generated / name).glob("*/desc.json"))
    return [path.parent for path in descriptors if json.loads(path.read_text())["expected_failure"] == is_invalid]


def kinds(findings):
    return {finding.kind for finding in findings}


def assert_same(ours, theirs, where):
    """Integers are equal. Floats may differ by the rounding of sums, which TOSA leaves open."""
    assert ours.shape == theirs.shape, where
    if ours.dtype.name.startswith(("float", "bfloat")):
        step = float(ml_dtypes.finfo(ours.dtype).eps)
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(ours, theirs, 2 * step, min(16 * step, 0.01) * largest, err_msg=where)
    else:
        np.testing.assert_array_equal(ours.astype(np.int64), theirs.astype(np.int64), err_msg=where)


def mlir_twins(model):
    keywords = tool("tosa-translate", "--deserialize", model)
    if keywords.returncode:
        return []
    (path := model.with_suffix(".mlir")).write_text(keywords.stdout)
    generic = tool("tosa-opt", "--mlir-print-op-generic", "--mlir-print-debuginfo", path)
    return [keywords.stdout, generic.stdout]


@pytest.mark.parametrize("name", NAMES)
def test_valid_graphs_give_the_models_values(generated, name):
    tests = folders(generated, name, is_invalid=False)
    assert tests
    for folder in random.Random(SEED).sample(tests, min(len(tests), VALID_TESTS_OF_EACH)):
        program = gt.load(folder)
        trace = gt.run(program, folder)
        assert kinds([*gt.check(program), *trace.findings]).isdisjoint({"invalid", "unsupported"}), folder.name
        status = tool("tosa_reference_model", "--test_desc", folder / "desc.json").returncode
        assert status == ("unpredictable" in kinds(trace.findings)), folder.name
        if status:
            continue
        expected = Folder.at(folder).results(program)
        assert list(expected) == program.outputs
        for output in program.outputs:
            assert_same(trace[output], expected[output], folder.name)
        for text in mlir_twins(Folder.at(folder).model()):
            twin = gt.run(gt.loads(text), folder)
            assert "invalid" not in kinds(twin.findings), folder.name
            for ours, theirs in zip(twin.outputs.values(), expected.values(), strict=True):
                assert_same(ours, theirs, f"{folder.name} as MLIR")


def test_invalid_graphs_get_a_finding(generated):
    tests = [folder for name in NAMES for folder in folders(generated, name, is_invalid=True)]
    assert len(tests) > 300
    for folder in tests:
        findings = gt.check(gt.load(folder))
        # The generator counts a rank above 6 as an error. In the specification it is a matter of level.
        is_past_level = "WrongRank" in folder.name and "past level 8K" in str(findings)
        assert "invalid" in kinds(findings) or is_past_level, folder.name


def test_arms_tools_run_the_reproducer_of_each_op_of_the_example_ranker(tmp_path):
    trace = gt.run(gt.load(gt.examples.tosa_ranker), gt.examples.tosa_candidates)
    for op in trace.program.steps_of(trace.program.body):
        folder = tmp_path / op.name[1:]
        gt.export(trace, folder, op=op.name)
        tool("tosa-translate", "--serialize", folder / "reproducer.mlir", "-o", folder / "reproducer.tosa")
        done = tool("tosa_reference_model", "--test_desc", folder / "desc.json", "--tosa_file", "reproducer.tosa")
        assert done.returncode == 0, done.stderr
        assert_same(trace[op.name], np.load(folder / "actual_0.npy"), op.name)
