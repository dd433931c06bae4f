"""MLIR text in its three spellings, whole and as people paste it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

import graphviz_tools as gt
from tests.tosa.graphs import messages

TYPES = "(tensor<1x1x3x1xf32>) -> tensor<1x1x2x1xf32>"
SETTINGS = "kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
SPELLINGS = {
    "oldest": '"tosa.max_pool2d"(%x) {kernel = [1, 2], pad = [0, 0, 0, 0], stride = [1, 1]}',
    "generic": f'"tosa.max_pool2d"(%x) <{{{SETTINGS}, nan_mode = #tosa.nan_mode<PROPAGATE>}}>',
    "short": f"tosa.max_pool2d %x {{{SETTINGS}}}",
    "keywords": "tosa.max_pool2d %x kernel([1, 2]) stride([1, 1]) pad([0, 0, 0, 0]) nan_mode<PROPAGATE>",
}
IMAGE = np.reshape([1, 5, 3], (1, 1, 3, 1))
PAIR = "(tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>"
ONE = "(tensor<2xf32>) -> tensor<2xf32>"

ANNOTATED = """\
#loc1 = loc("model.py":7:3)
!q = !quant.uniform<i8<-127:127>:f32, 5.000000e-01:-3>
module attributes {tf.versions = {producer = 1 : i32}} {
  tosa.variable @count = dense<1.0> : tensor<2xf32>
  func.func private @declared(tensor<2xf32>) -> tensor<2xf32>
  func.func @main(%x: tensor<?x2x!q> {tosa.tensor_name = "pixels"} loc(#loc1), %y: tensor<2xf32>, %n: tensor<i32>)
      -> (tensor<?x2x!q>, tensor<2xf32>) attributes {tf.entry_function = {inputs = "a,b"}} {
    %0 = tosa.clamp %x {max_int = 9 : i64, min_int = -3 : i64} : (tensor<?x2x!q>) -> tensor<?x2x!q> loc(#loc3)
    %one = "tosa.const"() <{value = dense_resource<blob> : tensor<i32>}> : () -> tensor<i32> loc(unknown)
    %1:2 = tosa.while_loop (%i = %n, %v = %y) : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>) {
      %2 = tosa.greater_equal %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
      tosa.yield %2 : tensor<i1>
    } do {
    ^bb0(%i: tensor<i32>, %v: tensor<2xf32>):
      %2 = tosa.equal %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1> loc("inner")
      %3 = tosa.cond_if %2 -> (tensor<2xf32>) {
        tosa.yield %v : tensor<2xf32>
      } else {
        %5 = tosa.add %v, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
        tosa.yield %5 : tensor<2xf32>
      }
      %4 = tosa.sub %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
      tosa.yield %4, %3 : tensor<i32>, tensor<2xf32>
    }
    %old = tosa.variable_read @count : tensor<2xf32>
    %new = tosa.add %old, %1#1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.variable_write @count, %new : tensor<2xf32>
    return %0, %new : tensor<?x2x!q>, tensor<2xf32>
  }
}
#loc2 = loc("net/block1/Relu;net/block1/Conv"(#loc1))
#loc3 = loc(fused[#loc2, #loc1])
{-#
  dialect_resources: {
    builtin: {
      blob: "0x0400000001000000"
    }
  }
#-}
"""
ANNOTATED_INPUTS = {"pixels": [[-9, 0], [20, 4], [1, 1]], "y": [1, 2], "%n": 3}


def function(*statements, params="%x: tensor<2xf32>"):
    return f"func.func @main({params}) -> tensor<2xf32> {{\n" + "\n".join(statements) + "\n}\n"


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling):
    trace = gt.run(gt.loads(f"%y = {SPELLINGS[spelling]} : {TYPES}"), IMAGE)
    assert trace["y"].ravel().tolist() == trace["%y"].ravel().tolist() == [5, 5]


@pytest.mark.parametrize(
    "pasted",
    [
        str,
        lambda text: " ".join(text.split()),
        lambda text: "\ufeffHere is my model:\r\n```mlir\r\n" + text.replace("\n", "\r\n") + "```\r\nThanks!",
        lambda text: text.replace("\n", " // %9 = tosa.note {\n", 12),
        lambda text: text.replace("  ", "\xa0\xa0"),
    ],
    ids=["clean", "reflowed", "in a report", "comments", "no-break spaces"],
)
def test_a_whole_module(pasted):
    program = gt.loads(pasted(ANNOTATED))
    trace = gt.run(program, ANNOTATED_INPUTS)
    assert [finding.kind for finding in (*gt.check(program), *trace.findings)] == ["profile"]
    assert trace["0"].tolist() == [[-3, 0], [9, 4], [1, 1]]
    assert trace["new"].tolist() == trace.state["count"].tolist() == [4, 7]


def test_types_and_locations():
    program = gt.loads(ANNOTATED)
    pixels, clamp = program.inputs["%x"], program.ops["%0"]
    assert (pixels.dtype, pixels.shape, str(pixels)) == (np.int8, (None, 2), "quant<int8, 0.5:-3>[?, 2]")
    assert clamp.scope == ("net", "block1")
    assert '"model.py":7:3' in clamp.origin
    assert program.text.content[slice(*clamp.span)].endswith("-> tensor<?x2x!q>")
    assert program.version == "0.80"


def test_the_generic_form_of_a_function():
    program = gt.loads(f"""
        "builtin.module"() ({{
          "func.func"() ({{
          ^bb0(%arg0: tensor<2xf32>):
            %0 = "tosa.abs"(%arg0) : {ONE}
            "func.return"(%0) : (tensor<2xf32>) -> ()
          }}) {{function_type = {ONE}, sym_name = "size"}} : () -> ()
        }}) : () -> ()""")
    assert (program.function, gt.run(program, [-1, 2])["0"].tolist(), program.findings) == ("size", [1, 2], ())


def test_functions_are_chosen_by_name():
    texts = [function(f"%0 = tosa.{kind} %x : {ONE}", "return %0 : tensor<2xf32>") for kind in ("ceil", "floor")]
    text = texts[0].replace("@main", "@up") + texts[1]
    assert gt.loads(text).ops["%0"].type == "tosa.floor"
    assert gt.loads(text, function="up").ops["%0"].type == "tosa.ceil"
    with pytest.raises(gt.LoadError, match="It has up, main"):
        gt.loads(text, function="down")


def test_a_fragment_takes_its_undefined_operands_and_gives_its_unused_results():
    program = gt.loads(f"%7 = tosa.add %3, %arg1 : {PAIR}\n%8 = tosa.abs %7 : {ONE}\n%9 = tosa.exp %3 : {ONE}")
    assert {name: str(type_) for name, type_ in program.inputs.items()} == {"%3": "fp32[2]", "%arg1": "fp32[2]"}
    assert program.outputs == ["%8", "%9"]
    assert [finding.kind for finding in program.findings] == ["repaired", "repaired"]
    assert gt.run(program, {"3": [0, 1], "%arg1": [-2, 1]})["8"].tolist() == [2, 2]


@pytest.mark.parametrize("echo", ["    %sum = tosa.add %a, %b : (tensor<2xf32>, ten\n           ^\n", ""])
def test_an_op_inside_a_diagnostic(echo):
    note = 'a.mlir:4:10: note: see current operation: %0 = "tosa.add"(%arg0, %arg1) : '
    note += "(tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>\n"
    program = gt.loads(f"a.mlir:4:10: error: 'tosa.add' op operands don't have compatible shapes\n{echo}{note}" * 2)
    assert (list(program.ops), list(program.inputs)) == (["%0"], ["%arg0", "%arg1"])
    assert "do not broadcast" in messages(gt.check(program), "invalid")[0]


def test_statements_replaced_by_dots_leave_inputs():
    program = gt.loads(function("...", f"%9 = tosa.add %x, %8 : {PAIR}", "return %9 : tensor<2xf32>"))
    assert list(program.inputs) == ["%x", "%8"]


def test_a_cut_off_function_keeps_its_whole_statements():
    text = function(f"%0 = tosa.abs %x : {ONE}", f"%1 = tosa.exp %0 : {ONE}")
    program = gt.loads(text[:-9])
    assert program.outputs == ["%0"]
    assert "cut off at <text>, line 3" in program.findings[0].message


def test_free_sizes_are_judged_when_they_are_known():
    free = "tensor<?x?xf32>"
    program = gt.loads(f"%0 = tosa.concat %a, %b {{axis = 0 : i32}} : ({free}, {free}) -> tensor<*xf32>")
    assert messages(gt.check(program), "invalid") == []
    assert gt.run(program, [np.ones((2, 3))] * 2)["0"].shape == (4, 3)
    assert "differ only along axis 0" in gt.run(program, [np.ones((2, 3)), np.ones((2, 4))]).findings[0].message


@pytest.mark.parametrize(
    "values",
    ["dense_resource<__elided__>", "dense_resource<gone>", 'opaque<"elided_large_const", "0xDEADBEEF">', "dense<...>"],
)
def test_an_elided_constant_is_unknown_until_it_is_supplied(values):
    constant = f'%c = "tosa.const"() <{{values = {values} : tensor<2xf32>}}> : () -> tensor<2xf32>'
    program = gt.loads(f"{constant}\n%0 = tosa.add %x, %c : {PAIR}\n%1 = tosa.abs %x : {ONE}")
    assert [finding.op for finding in gt.check(program) if finding.severity == "error"] == ["%c"]
    trace = gt.run(program, [-1, 2])
    assert trace["1"].tolist() == [1, 2]
    with pytest.raises(gt.EvalError, match="leaves out"):
        trace["0"]
    assert gt.run(program, [-1, 2], overrides={"c": [5, 5]})["0"].tolist() == [4, 7]


def constant(values, type_):
    return gt.loads(f"%c = tosa.const values(dense<{values}> : tensor<{type_}>) : () -> tensor<{type_}>")


@pytest.mark.parametrize(
    ("values", "type_", "expected"),
    [
        ("7", "3xi4", [7, 7, 7]),
        ("[255, -1]", "2xi8", [-1, -1]),
        ("[[true], [false]]", "2x1xi1", [1, 0]),
        ('"0x05"', "3xi1", [1, 0, 1]),
        ('"0x0F01"', "2xi4", [-1, 1]),
        ('"0xFEFFFFFFFFFF"', "2xi48", [-2, -2]),
        ("[0xFF800000, 1.5e+00]", "2xf32", [-np.inf, 1.5]),
        ("0x7C00", "1xf16", [np.inf]),
    ],
)
def test_dense_values(values, type_, expected):
    assert gt.run(constant(values, type_), {})["c"].astype(float).ravel().tolist() == expected


@given(arrays(np.float32, (2, 3), elements={"allow_nan": False, "allow_infinity": False}))
def test_decimal_and_hexadecimal_constants_read_back(array):
    for values in (str(array.tolist()), f'"0x{array.tobytes().hex()}"'):
        assert gt.run(constant(values, "2x3xf32"), {})["c"].tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("values", "words"),
    [("[1, 2]", "lists 2 values"), ('"0x0102"', "has 2 bytes"), ("[1, 2, 300]", "8 bits"), ("[1, 2.5, 3]", "int8")],
)
def test_a_damaged_constant_is_a_finding(values, words):
    assert words in messages(gt.check(constant(values, "3xi8")), "invalid")[0]


def test_other_dialects_are_unsupported_and_can_be_bridged():
    program = gt.loads(
        function(
            "%e = tensor.empty() : tensor<2xf32>",
            '%0 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}',
            "    ins(%x : tensor<2xf32>) outs(%e : tensor<2xf32>) {",
            "^bb0(%in: f32, %out: f32):\n  %m = arith.mulf %in, %in : f32\n  linalg.yield %m : f32",
            "} -> tensor<2xf32>",
            "check.expect_true(%0) : tensor<2xf32>",
            "%1 = math.absf %0 : tensor<2xf32>",
            f"%2 = tosa.floor %1 : {ONE}",
            "return %2 : tensor<2xf32>",
        )
    )
    unsupported = [finding.op for finding in gt.check(program) if finding.kind == "unsupported"]
    assert unsupported == ["%e", "%0", "check.expect_true@1", "%1"]
    assert set(program.graph.predecessors("%0")) == {"%x", "%e"}
    assert gt.run(program, [0, 0], overrides={"1": [1.5, 2.5]})["2"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "quantisation",
    ["#tosa.pad_quant<input_zp = -7>", "#tosa<pad_quant input_zp = -7>", "{input_zp = -7 : i32}"],
)
def test_operands_and_attributes_from_before_1_0(quantisation):
    program = gt.loads(f"""
        %p = "tosa.const"() {{value = dense<[[0, 0], [1, 0]]> : tensor<2x2xi64>}} : () -> tensor<2x2xi64>
        %0 = "tosa.pad"(%x, %p) {{quantization_info = {quantisation}}} : (tensor<1x1xi8>, tensor<2x2xi64>)
            -> tensor<1x2xi8>
        %perms = "tosa.const"() {{value = dense<[1, 0]> : tensor<2xi32>}} : () -> tensor<2xi32>
        %1 = "tosa.transpose"(%0, %perms) : (tensor<1x2xi8>, tensor<2xi32>) -> tensor<2x1xi8>
        %2 = "tosa.mul"(%1, %1) {{shift = 0 : i32}} : (tensor<2x1xi8>, tensor<2x1xi8>) -> tensor<2x1xi32>
        %3 = "tosa.reshape"(%2) {{new_shape = [-1]}} : (tensor<2x1xi32>) -> tensor<2xi32>""")
    trace = gt.run(program, [[3]])
    assert (trace["3"].tolist(), list(trace.findings)) == ([49, 9], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (function("%0 = tosa.abs %x : (tensor<2xf32> -> tensor<2xf32>", "return %0"), "line 2, column 35: expected"),
        (function(f"%0 = tosa.abs %z : {ONE}", "return %0"), "line 2, column 1: tosa.abs uses '%z'"),
        (function(f"%0 = tosa.abs %1 : {ONE}", f"%1 = tosa.abs %0 : {ONE}", "return %0"), "cycle"),
        (function("%0 = math.exp %x : tensor<2xf32>", "return %0"), "no TOSA operation"),
        (f"%0 = tosa.abs %x {{a = {'[' * 5000}{']' * 5000}}} : {ONE}", "nesting"),
    ],
    ids=["syntax", "undefined", "cycle", "other dialect", "nesting"],
)
def test_refusals(text, words):
    with pytest.raises(gt.LoadError, match=words):
        gt.loads(text)


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("%0 = tosa.reduce_prod %x {axis = 0 : i32} : (tensor<2xf32>) -> tensor<1xf32>", [[3, 4]], [12]),
        (
            "%0 = tosa.pad %x, %p, %c : (tensor<1xf32>, tensor<1x2xi64>, tensor<f32>) -> tensor<2xf32>",
            [[3], [[0, 1]], 7],
            [3, 7],
        ),
        (
            "%0 = tosa.rescale %x, %m, %s {double_round = false, input_zp = 1 : i32, output_zp = 0 : i32,"
            " per_channel = false, scale32 = true} : (tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi8>",
            [[9], [2**30], [31]],
            [4],
        ),
        ("%0 = tosa.reshape %x {new_shape = [1]} : (tensor<1x1xf8E5M2>) -> tensor<1xf8E5M2>", [[[2]]], [2]),
        (
            "%0 = tosa.cond_if %c -> (tensor<1xi32>) { tosa.yield %x : tensor<1xi32> }"
            " else { tosa.yield %y : tensor<1xi32> }",
            {"c": False, "x": [1], "y": [2]},
            [2],
        ),
    ],
    ids=["reduce_prod", "pad", "rescale", "fp8", "cond_if"],
)
def test_spellings_between_versions_are_valid(text, inputs, expected):
    program = gt.loads(text)
    trace = gt.run(program, inputs if isinstance(inputs, dict) else dict(zip(program.inputs, inputs, strict=True)))
    assert messages([*gt.check(program), *trace.findings], "invalid", "unsupported") == []
    assert trace["0"].tolist() == expected


@pytest.mark.parametrize(
    "report",
    [
        "My tosa.abs %x fails, and should return %y instead:\n{}",
        "{}\n<snip>",
        "/tmp//a.mlir:2:1: note: see current operation: {}",
        "a:2:1: error: no\n{}\n  ^\na:1:1: note: called from\nfunc.func @main(%x: tensor<2xf32>) {{\n^\nfailed",
    ],
    ids=["prose", "snipped", "slashes", "called from"],
)
def test_the_words_around_a_fragment_are_no_part_of_it(report):
    program = gt.loads(report.format(f"%0 = tosa.abs %x : {ONE}"))
    assert (list(program.inputs), list(program.ops), program.outputs) == (["%x"], ["%0"], ["%0"])


def test_a_fragment_keeps_its_writes():
    program = gt.loads("tosa.variable @v = dense<1.0> : tensor<2xf32>\ntosa.variable.write @v, %x : tensor<2xf32>")
    assert gt.run(program, {"x": [5, 6]}).state["v"].tolist() == [5, 6]


@pytest.mark.parametrize(
    "op",
    [
        '"tfl.relu"(%x) {a = 1 : i32} : (tensor<2xf16>) -> tensor<2xf32>',
        "unrealized_conversion_cast %x : tensor<2xf16> to tensor<2xf32>",
    ],
)
def test_another_dialects_operands_are_inputs_of_a_fragment(op):
    program = gt.loads(f"%0 = {op}\n%1 = tosa.abs %0 : {ONE}")
    assert {name: str(type_) for name, type_ in program.inputs.items()} == {"%x": "fp16[2]"}
    assert gt.run(program, [0, 0], overrides={"0": [-1, 2]})["1"].tolist() == [1, 2]


def test_rows_of_the_wrong_length_are_not_reshaped():
    assert "rows of 3 values" in messages(gt.check(constant("[[1, 2, 3], [4, 5, 6]]", "3x2xi8")), "invalid")[0]


def test_a_resource_shortened_with_dots_is_elided():
    program = gt.loads(ANNOTATED.replace("0x0400000001000000", "0x04000000..."))
    assert [finding.kind for finding in gt.check(program) if finding.severity == "error"] == ["missing"]
