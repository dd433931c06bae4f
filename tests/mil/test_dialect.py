"""What MIL tells the rest of the debugger: names, descriptions of ops, and the recipe for coremltools."""

import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import graphviz_tools as gt
from graphviz_tools.dialects.mil import DIALECT
from tests.mil.packages import Package
from tests.mil.samples import LOOP
from tests.programs import mil


@pytest.mark.parametrize(
    ("name", "tidy", "is_generated"),
    [
        ("_inversed_sub_score_age_cast_fp16_cast_uint16", "sub_score_age", False),
        ("encoder_0_weight_to_fp16_palettized", "encoder_0_weight", False),
        ("var_40_cast_fp16_1", "var_40_1", True),
        ("12_cast_fp16", "12", True),
        ("linear_3_cast_fp16", "linear_3", True),
        ("broadcast_fp16", "broadcast_fp16", False),
    ],
)
def test_names(name, tidy, is_generated):
    assert (DIALECT.tidy(name), DIALECT.is_generated(name)) == (tidy, is_generated)


def described(program, node):
    return DIALECT.describe(program.site(program.ops[node]))


def test_a_palettised_weight_is_described_stored_and_expanded(tmp_path):
    written = Package()
    indices = written.blob("indices", "uint1", (8, 16), bytes(16))
    written.op("constexpr_lut_to_dense", "w", "fp32", (8, 16), indices=indices, lut=[[[[-1.0], [2.0]]]])
    written.op("linear", "y", "fp32", (1, 8), x=written.input("x", "fp32", (1, 16)), weight="w")
    program = gt.load(written.save(tmp_path / "model.mlpackage", ["y"]))
    assert described(program, "w").facts == {
        "stored as": "1-bit indices into 1 palette of 2",
        "stored": "24 bytes, 1.5 bits a cell",
        "expanded": "512 bytes of fp32, 21.3 times as much",
    }
    assert described(program, "w").curve[1].tolist() == [-1, 2]
    assert described(program, "y").facts == {"weight is stored as": "1-bit indices into 1 palette of 2"}
    assert described(program, "indices").facts == {"stored": "16 bytes in weights/weight.bin, at offset 64"}


def test_reads_and_writes_name_their_state():
    program = gt.loads(LOOP)
    assert [described(program, node).caption for node in ("before", "write_state@1")] == ["read total", "write total"]


def test_a_quantised_value_has_its_scale():
    program = mil("x: fp32[2]", "q: int8[2] = quantize(input=x, scale=0.5, zero_point=3, output_dtype='int8')", out="q")
    assert described(program, "q").quantisation == (0.5, 3)


def test_a_classifier_lists_its_best_classes():
    program = mil(
        "p: fp32[1, 2]", "best: string, all: dict = classify(probabilities=p, classes=['cat', 'dog'])", out="best"
    )
    call = gt.run(program, [[0.25, 0.75]]).call("best")
    assert DIALECT.describe(call).facts == {"1. dog": "0.75", "2. cat": "0.25"}


CONVERTED = """program(1.3) { func main<ios18>(fp32 x) {
    fp16 x_to_fp16 = cast(dtype = string("fp16"), x = x)[name = string("cast_9")];
    fp16 input_5_cast_fp16 = exp(x = x_to_fp16)[name = string("input_5_cast_fp16")];
    fp16 var_68_cast_fp16 = abs(x = input_5_cast_fp16)[name = string("op_68_cast_fp16")];
    fp16 moved = identity(x = var_68_cast_fp16)[name = string("identity_3")];
    fp16 score = sqrt(x = moved)[name = string("op_70_cast_fp16")];
} -> (score); }"""


def test_the_recipe_matches_the_names_that_coremltools_selector_sees(monkeypatch):
    nodes = ["x_to_fp16", "input_5_cast_fp16", "moved", "score"]
    recipe, unaddressable = DIALECT.fp32_recipe(gt.loads(CONVERTED), nodes)
    monkeypatch.setitem(sys.modules, "coremltools", MagicMock())
    exec(recipe, pasted := {})
    names = ["input.5", "input.55", "input", "68", "70", "170"]
    assert [name for name in names if not pasted["op_selector"](SimpleNamespace(name=name))] == ["input.5", "70"]
    assert unaddressable == ["moved"]


def test_a_name_stays_text_in_the_recipe():
    recipe, _ = DIALECT.fp32_recipe(gt.loads(CONVERTED.replace("op_70", r"\"}; quit() #")), ["score"])
    assert '"_____quit____",' in recipe
