"""Every MIL case gives the values that torch or NumPy gave, in both precisions, and nothing is found wrong with it."""

import json
import re

import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.dialects.mil.ops import OPS
from tests.corpus import CORPUS
from tools.op_table import PAGE

CASES = sorted(path.parent for path in (CORPUS / "mil" / "cases").glob("*/case.json"))


def open_case(folder):
    case = json.loads((folder / "case.json").read_text())
    return case, gt.load(folder / case["model"], function=case.get("function")), dict(np.load(folder / "inputs.npz"))


def test_the_corpus_is_there():
    assert len(CASES) >= 109


def test_every_listed_op_is_defined_and_in_the_docs():
    listed = {line.split()[0] for line in (CORPUS / "mil" / "ops.txt").read_text().splitlines()}
    assert listed == set(OPS)
    rows = PAGE.read_text(encoding="utf-8").partition("<!-- generated: mil -->")[2].partition("Folds:")[0]
    assert listed == set(re.findall(r"`(\w+)`", rows))


@pytest.mark.parametrize("precision", ["declared", "fp32"])
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, precision):
    case, program, inputs = open_case(folder)
    trace = gt.run(program, inputs, precision=precision)
    assert [finding.message for finding in (*gt.check(program), *trace.findings) if finding.severity != "note"] == []
    for name, expected in np.load(folder / "expected.npz").items():
        value = trace[name]
        assert value.shape == expected.shape, name
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(value.astype(np.float64), expected, case["rtol"], case["atol"], err_msg=name)
        else:
            np.testing.assert_array_equal(value, expected, err_msg=name)
