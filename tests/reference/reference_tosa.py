"""Freshly generated graphs against Arm's reference model, from the package tosa-tools in an environment of its own.

Arm's generator makes valid and invalid tests of each operator from a seed, which $TOSA_SEED changes. A valid one must
give the model's values, as a flatbuffer and in two spellings of MLIR. An invalid one must get a finding.
"""

import os
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.dialects.tosa.conformance import Test as Folder
from graphviz_tools.dialects.tosa.ops import OPS

ENVIRONMENT = Path(__file__).parents[2] / ".venv-tosa"
TOOLS = next(ENVIRONMENT.glob("[lL]ib/**/site-packages/tosa_tools/bin"), ENVIRONMENT)
GENERATOR = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "tosa_verif_build_tests"
SEED = int(os.environ.get("TOSA_SEED", "1"))
EXTENSIONS = "bf16 controlflow doubleround dynamic fft fp8e4m3 fp8e5m2 inexactround int16 int4 shape"
# The generator has no tests of these. The corpus covers them.
NOT_GENERATED = ("CUSTOM", "VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE", "FULLY_CONNECTED", "DIV_SHAPE", "ARGMIN")
NAMES = [kind.lower() for kind in OPS if kind not in NOT_GENERATED]
PRODUCTS = ["conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "matmul"]
SHAPE_OPS = [name for name in NAMES if OPS[name.upper()].extension == "EXT-SHAPE"]
# The generator's default is the 1.1 draft. Asked for 1.0, it still writes the draft's shape ops and boolean gathers.
INTEGERS = "--profile tosa-pro-int --maximum-tests 12"
FLOATS = "--tosa-version 1.0.2 --profile tosa-pro-fp --maximum-tests 1 --fp-values-range=-4,4"


class Batch(NamedTuple):
    """One run of the generator."""

    names: list[str]
    options: str
    sampled: int
    """How many of its graphs of each operator are tried."""
    seeds: int = 1


def all_but(*names):
    return [name for name in NAMES if name not in names]


VALID = [
    Batch(all_but(*PRODUCTS), INTEGERS, 30),
    # One seed gives few of these.
    Batch(PRODUCTS, f"{INTEGERS} --tosa-version 1.0.2", 30, seeds=6),
    Batch(all_but(*PRODUCTS, *SHAPE_OPS), FLOATS, 8),
    # The generator leaves out float products of fewer than 1,000 results.
    Batch(PRODUCTS, f"{FLOATS} --tensor-dim-range 10,14", 8),
    Batch(["fft2d", "rfft2d"], f"{FLOATS} --target-shape 4,16,32", 2),
]


def tool(name, *arguments):
    return subprocess.run([TOOLS / name, *arguments], capture_output=True, text=True, check=False)


def generate(folder, names, options, seed=SEED):
    """The folders of fresh tests, by operator."""
    common = [
        *("--seed", str(seed), "--no-special-tests", "--filter", f"({'|'.join(names)})$"),
        *("--extension", *(f"tosa-ext-{name}" for name in EXTENSIONS.split())),
        *("--test-selection-criteria", "default", "--tensor-dim-range", "1,12", "--max-resize-output-dim", "200"),
        *("--max-conv-padding", "1", "--max-conv-dilation", "2", "--max-conv-stride", "2"),
    ]
    subprocess.run([GENERATOR, "-o", folder, *common, *options.split()], check=True, capture_output=True)
    found = defaultdict(list)
    for path in sorted(folder.glob("*/*/desc.json")):
        found[re.sub(r"_[\dx]+$|(?<=cond_if).*", "", path.parents[1].name)].append(path.parent)
    return found


@pytest.fixture(scope="session")
def valid(tmp_path_factory):
    chosen = defaultdict(list)
    for batch in VALID:
        seeds = range(SEED, SEED + batch.seeds)
        runs = [generate(tmp_path_factory.mktemp("valid"), batch.names, batch.options, seed) for seed in seeds]
        for name in batch.names:
            tests = [folder for run in runs for folder in run[name]]
            chosen[name] += random.Random(SEED).sample(tests, min(len(tests), batch.sampled))
    return chosen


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
    # It prints a warning after the text of an older version.
    (path := model.with_suffix(".mlir")).write_text(keywords.stdout.partition("WARNING")[0])
    generic = tool("tosa-opt", "--mlir-print-op-generic", "--mlir-print-debuginfo", path)
    return [keywords.stdout, generic.stdout]


@pytest.mark.parametrize("name", NAMES)
def test_valid_graphs_give_the_models_values(valid, name):
    assert valid[name]
    for folder in valid[name]:
        program = gt.load(folder)
        trace = gt.run(program, folder)
        found = kinds([*gt.check(program), *trace.findings])
        done = tool("tosa_reference_model", "--test_desc", folder / "desc.json")
        assert "unsupported" not in found, folder.name
        # The model is the judge, since the generator sometimes wraps a shape op in an invalid RESHAPE.
        assert ("invalid" in found) == ("ERROR_IF() fails" in done.stdout + done.stderr), folder.name
        if "invalid" in found:
            continue
        assert done.returncode == ("unpredictable" in found), folder.name
        if done.returncode:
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


def test_invalid_graphs_get_a_finding(tmp_path):
    generated = generate(tmp_path, NAMES, "--test-type negative --maximum-tests 1")
    tests = [folder for folders in generated.values() for folder in folders]
    assert len(tests) > 300
    for folder in tests:
        findings = gt.check(gt.load(folder))
        # The generator counts a rank above 6 as an error. In the specification it is a matter of level.
        is_past_level = "WrongRank" in folder.name and "past level 8K" in str(findings)
        assert "invalid" in kinds(findings) or is_past_level, folder.name


@pytest.mark.parametrize(
    ("model", "inputs"),
    [(gt.examples.tosa_ranker, gt.examples.tosa_candidates), (gt.examples.tosa_network, None)],
    ids=["ranker", "network"],
)
def test_arms_tools_run_the_reproducer_of_each_op_of_an_example(tmp_path, model, inputs):
    trace = gt.run(gt.load(model), inputs)
    for op in trace.program.steps_of(trace.program.body):
        folder = tmp_path / op.name[1:]
        gt.export(trace, folder, op=op.name)
        options = ("--serialize", "--retain-graph-input-output-names", "-o", folder / "reproducer.tosa")
        tool("tosa-translate", *options, folder / "reproducer.mlir")
        done = tool("tosa_reference_model", "--test_desc", folder / "desc.json", "--tosa_file", "reproducer.tosa")
        assert done.returncode == 0, done.stderr
        assert_same(trace[op.name], np.load(folder / "actual_0.npy"), op.name)
