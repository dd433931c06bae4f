"""Damaged forms of our own examples give a Program that can be checked, run and described, or a gt.Error."""

import contextlib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.tables import sample_inputs
from tests.tosa.graphs import flatbuffer
from tests.tosa.test_mlir import ANNOTATED
from tests.tosa.test_serialised import LOOP, OLD, bare

TEXTS = {
    "module": ANNOTATED,
    "ranker": gt.examples.tosa_ranker.read_text(),
    "network": (gt.examples.tosa_network / "network.mlir").read_text(),
    "bare": bare(OLD),
    "strict": json.dumps(LOOP),
}
BINARIES = {"old": flatbuffer(OLD), "loop": flatbuffer(LOOP)}
ODD = ["", "0", "-1", "99999999999", "1e999", "null", "true", '"', "[]", "{}", "?", "%0", "\n", "<", "}", "dense<1>"]
EDITS = st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 10**6), st.integers(0, 3)), min_size=1, max_size=3)


@pytest.fixture(autouse=True)
def small(limits):
    limits.tensor_cells, limits.loop_turns = 10**5, 20


def damaged_text(text, edits):
    tokens = re.findall(r"\[[-\d, \[\]]{40,}\]|[%#!@]?[\w.]+\s*|\W\s*", text)
    for place, other, how in edits:
        at = place % len(tokens)
        if how == 0:
            tokens = tokens[: at + 1]
        else:
            alike = [token for token in tokens if token[:1].isdigit() == tokens[at][:1].isdigit()]
            choices = (ODD, tokens, [token for token in alike if token[:1] == tokens[at][:1]] or alike)[how - 1]
            tokens[at] = choices[other % len(choices)]
    return "".join(tokens)


def damaged_bytes(data, edits):
    data = bytearray(data)
    for place, other, how in edits:
        used = [at for at in range(8, len(data)) if data[at]]
        at = used[place % len(used)] if how and used else place % len(data)
        data[at] = (other % 256, other % 256, 0, (data[at] + 1) % 256)[how]
    return bytes(data)


def exercise(content):
    with contextlib.suppress(gt.Error):
        program = gt.loads(content)
        gt.check(program)
        assert program.graph.number_of_nodes() >= len(program.folds)
        for op in (*program.ops.values(), *(fold.op for fold in program.folds.values())):
            program.dialect.describe(program.site(op))
        list(gt.run(program, sample_inputs(program)).findings)


@settings(max_examples=40)
@pytest.mark.parametrize("name", TEXTS)
@given(edits=EDITS)
def test_texts(name, edits):
    exercise(damaged_text(TEXTS[name], edits))


@pytest.mark.parametrize("name", BINARIES)
@given(edits=EDITS)
def test_flatbuffers(name, edits):
    exercise(damaged_bytes(BINARIES[name], edits))


def test_a_flatbuffer_cut_anywhere():
    for length in range(8, len(BINARIES["old"]), 13):
        with pytest.raises(gt.LoadError, match="cut off or damaged"):
            gt.loads(BINARIES["old"][:length])
