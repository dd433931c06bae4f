"""Whatever is done to a sample, loading gives a Program or a gt.Error, and so do checking and running it."""

import contextlib
import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.mil.packages import MODEL, WEIGHTS, array_feature, image_feature
from tests.mil.samples import COMPILED, LOOP, PRINTED, package
from tests.programs import rows_between

FLEXIBLE = COMPILED.replace("[1, 3]> x)", f"[?, 3]> x) {rows_between('x', 1, 8, 3)}")
TEXTS = {"compiled": FLEXIBLE, "loop": LOOP, "stripped": re.sub("<[^>]*>", "", FLEXIBLE), "printed": PRINTED}
TOKEN = re.compile(r"\w+|\s+|.")
ODD_TOKENS = [
    *"()[]{}<>,;=\"'%?-\\\0é²",
    "",
    "1e999",
    "9" * 30,
    "nan",
    "state",
    "list",
    "const",
    "string",
    "constexpr_cast",
]


def mutations(pieces, replacements):
    """The pieces, with a few short runs replaced."""
    edit = st.tuples(st.integers(0, len(pieces)), st.integers(0, 3), st.lists(replacements, max_size=2))

    def edited(edits):
        result = list(pieces)
        for start, length, inserted in edits:
            result[start : start + (length or len(inserted))] = inserted
        return result

    return st.lists(edit, min_size=1, max_size=3).map(edited)


def exercise(source):
    with contextlib.suppress(gt.Error):
        program = gt.load(source, dialect="mil")
        repr(program), gt.check(program), program.graph
        shapes = {name: [min(size or 1, 4) for size in type_.shape or ()] for name, type_ in program.inputs.items()}
        gt.run(program, {name: np.ones(shape) for name, shape in shapes.items()}).findings  # noqa: B018


@pytest.fixture(autouse=True)
def small_limits(limits):
    limits.loop_turns, limits.tensor_cells = 20, 10_000


@pytest.mark.parametrize("sample", TEXTS)
@settings(max_examples=150)
@given(data=st.data())
def test_text(sample, data):
    tokens = TOKEN.findall(TEXTS[sample])
    exercise("".join(data.draw(mutations(tokens, st.sampled_from([*ODD_TOKENS, *tokens])))).encode())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    written = package()
    written.input("rows", "int32", (None, 2), array_feature((1, 2), ranges=[(1, -1), (2, 2)]))
    written.input("photo", "fp32", (1, 3, None, None), image_feature(2, 2, "BGR", [(2, 2), (1, 1)]))
    written.input("total", "fp16", (2,), state=True)
    written.op("cast", "half", "fp16", (2,), x=written.const("sizes", [-1, 300]), dtype=np.str_("fp16"))
    written.op("write_state", None, "", (), input="total", data="half")
    return written.save(tmp_path_factory.mktemp("fuzzing") / "model.mlpackage", ["y", "z"])


@pytest.mark.parametrize("file", [MODEL, WEIGHTS, "Manifest.json"])
@settings(max_examples=100)
@given(data=st.data())
def test_package(saved, file, data):
    original = (saved / file).read_bytes()
    (saved / file).write_bytes(bytes(data.draw(mutations(original, st.integers(0, 255)))))
    try:
        exercise(saved)
    finally:
        (saved / file).write_bytes(original)


@pytest.fixture(scope="module")
def archive(saved):
    return (saved.parent / shutil.make_archive(saved.parent / "model", "zip", saved)).read_bytes()


@given(data=st.data())
def test_zip(archive, data):
    exercise(bytes(data.draw(mutations(archive, st.integers(0, 255)))))
