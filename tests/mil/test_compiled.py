"""The text of `model.mil`: its grammar, its repairs and its errors."""

import re
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import graphviz_tools as gt
from tests.mil.samples import COMPILED, LOOP, notes, problems

RANKER = gt.examples.ranker.read_text(encoding="utf-8")


def function(*statements, inputs="tensor<fp32, [2]> x", out="y", name="main", attrs=""):
    return f"func {name}<ios18>({inputs}) {attrs} {{\n" + "\n".join(statements) + f"\n}} -> ({out});\n"


def program(*functions):
    return "program(1.3)\n{\n" + "".join(functions) + "}"


def constant(type_, written):
    return gt.loads(program(function(f"{type_} y = const()[val = {type_}({written})];")))


def stripped(text):
    return re.sub(r"<[^>]*>", "", text)


def scores(text):
    return gt.scores(gt.run(gt.loads(text), gt.examples.ranker_candidates))


def test_loops_outer_values_and_states():
    trace = gt.run(gt.loads(LOOP), {"x": [1, 2], "total": [10, 20]})
    assert (trace["turns"], trace["y"].tolist(), trace.state["total"].tolist()) == (3, [4, 8], [14, 28])


def test_a_statements_span_is_its_text():
    opened = gt.loads(COMPILED)
    assert (
        opened.text.content[slice(*opened.ops["z"].span)] == "tensor<fp32, [1, 3]> z = mul(x = x, y = fp32(-0x1p+0));"
    )


def test_keywords_are_not_reserved():
    statements = ["tensor<fp32, [2]> offset = abs(x = input);", "tensor<fp32, [2]> func = add(x = offset, y = list);"]
    opened = gt.loads(program(function(*statements, inputs="tensor<fp32, [2]> input, fp32 list", out="func")))
    assert gt.run(opened, {"input": [-1, 2], "list": 1})["func"].tolist() == [2, 3]


def test_an_unknown_attribute_is_kept_and_an_unknown_op_is_drawn():
    opened = gt.loads(program(function('tensor<fp32, [2]> y = warp(x = x)[hint = string("fast")];')))
    assert opened.ops["y"].attrs == {"hint": "fast"}
    assert [(finding.kind, finding.op) for finding in problems(opened)] == [("unsupported", "y")]


def test_a_program_for_the_neural_engine_is_drawn():
    inputs = "tensor_buffer<fp16, shape=[1, 2], strides=[32, 1], interleave_factors=[1, 1]> x"
    opened = gt.loads(
        program(function("tensor<fp16, [1, 2]> y = tensor_buffer_to_tensor<ios17>(input = x);", inputs=inputs))
    )
    assert (str(opened.inputs["x"]), opened.ops["y"].type) == ("fp16[1, 2]", "tensor_buffer_to_tensor")


@pytest.mark.parametrize("labels", ['["cat", "dog"]', '[string("cat"), string("dog")]'])
def test_a_list_of_labels(labels):
    assert constant("list<string, 2>", labels).constant("y") == ["cat", "dog"]


@pytest.mark.parametrize(("names", "default"), [(("first", "main"), "main"), (("second", "first"), "second")])
def test_the_default_function_is_main_or_else_the_first(names, default):
    text = program(*(function("tensor<fp32, [2]> y = relu(x = x);", name=name) for name in names))
    assert (gt.loads(text).function, gt.loads(text).functions) == (default, names)
    with pytest.raises(gt.LoadError, match=r"no function 'frist'\. Did you mean 'first'"):
        gt.loads(text, function="frist")


def test_enumerated_shapes_are_kept():
    attrs = (
        "[FlexibleShapeInformation = tuple<tuple<string, dict<string, tensor<int32, [?]>>>>"
        '((("DefaultShapes", {{"x", [4]}}), ("EnumeratedShapes", {{"a1", {{"x", [4]}}}, {"b2", {{"x", [2]}}}})))]'
    )
    opened = gt.loads(
        program(function("tensor<fp32, [?]> y = relu(x = x);", inputs="tensor<fp32, [?]> x", attrs=attrs))
    )
    assert (opened.inputs["x"].flexible.default, opened.inputs["x"].flexible.choices) == ((4,), ((2,), (4,)))


@given(st.sampled_from(["fp16", "fp32", "int8", "uint16", "int32", "bool"]), st.data())
def test_any_constant_is_read_back_exactly(element, data):
    cells = data.draw(arrays(element.replace("fp", "float"), array_shapes(min_dims=0, max_side=3)))

    def spelled(value):
        if isinstance(value, list):
            return f"[{', '.join(map(spelled, value))}]"
        return value.hex() if isinstance(value, float) else str(value).lower()

    read = constant(f"tensor<{element}, {list(cells.shape)}>", spelled(cells.tolist())).constant("y")
    np.testing.assert_array_equal(read, cells, strict=True)


def test_a_string_may_hold_the_grammars_own_marks():
    assert constant("string", r'"a); \"b\" [c]"').constant("y") == 'a); "b" [c]'


def test_a_constant_with_too_few_cells_is_a_finding():
    (finding,) = problems(constant("tensor<int32, [3]>", "[1, 2]"))
    assert (finding.op, finding.message) == ("y", "A constant of type int32[3] is written with 2 values.")


def test_a_result_of_the_wrong_element_type_is_a_finding():
    (finding,) = problems(gt.loads(program(function("tensor<fp16, [2]> y = relu(x = x);"))))
    assert finding.message == "y is declared as fp16[2], but relu gives fp32 for these operands."


PASTINGS = {
    "one line": lambda text: " ".join(text.split()),
    "wrapped": lambda text: textwrap.fill(" ".join(text.split()), 60, break_long_words=False, break_on_hyphens=False),
    "a word a line": lambda text: "\n".join(text.split()),
    "CRLF and BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "code fence": lambda text: f"```mil\n{text}\n```\n",
    "commented": lambda text: text.replace("];\n", ']; // "as planned; (see above\n'),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "among prose": lambda text: f"Here is my model (it ranks):\n\n{text}\nAny ideas; please?",
    "function alone": lambda text: text[text.index("func") : text.rindex("}")],
    "stripped": stripped,
    "stripped and reflowed": lambda text: "\n".join(stripped(text).split()),
}


@pytest.mark.parametrize("pasting", PASTINGS)
def test_pasted_text_gives_the_same_scores(pasting):
    assert scores(PASTINGS[pasting](RANKER)).equals(scores(RANKER))


def test_stripped_text_gets_its_types_back_and_says_so():
    whole, mended = gt.loads(RANKER), gt.loads(stripped(RANKER))
    assert mended.types == whole.types
    assert mended.version == whole.version
    assert not problems(mended)
    assert "are inferred" in notes(mended)


def test_a_stripped_float_takes_its_consumers_type_then_its_suffixs_then_fp32():
    statements = [
        'tensor half = cast(x = x, dtype = tensor("fp16"));',
        *(f"tensor {name} = const()[val = tensor(0x1p+0)];" for name in ("used", "spare_to_fp16", "spare")),
        "tensor y = add(x = half, y = used);",
    ]
    types = gt.loads(stripped(program(function(*statements)))).types
    assert [types[name].element for name in ("used", "spare_to_fp16", "spare")] == ["fp16", "fp16", "fp32"]


@given(st.integers(RANKER.index(";") + 1, RANKER.index("} ->")), st.booleans())
def test_text_cut_anywhere_keeps_its_whole_statements(end, is_stripped):
    text = stripped(RANKER[:end]) if is_stripped else RANKER[:end]
    opened = gt.loads(text)
    assert len(opened.ops) == text.count(";")
    assert set(opened.outputs) == set(opened.producers) - opened.constants - set(opened.consumers)
    assert "cut off" in notes(opened)


def test_the_prose_after_a_fence_is_no_part_of_a_cut_text():
    opened = gt.loads(f"```\n{COMPILED[: COMPILED.index('x = h')]}\n```\nIt goes on; I left out the rest.")
    assert list(opened.outputs) == ["h"]
    assert "cut off (<text>, line 8," in notes(opened)


@pytest.mark.parametrize(("data", "factor"), [("fp32", "fp16"), ("int32", "fp32"), ("fp16", "int32")])
@pytest.mark.parametrize(
    ("call", "expected"),
    [("matmul(x = w, y = x)", [5, 11]), ("matmul(x = x, y = w)", [7, 10]), ("linear(x = x, weight = w)", [5, 11])],
)
def test_a_constant_factor_may_have_another_type(call, expected, data, factor):
    weight = f"tensor<{factor}, [2, 2]> w = const()[val = tensor<{factor}, [2, 2]>([[1, 2], [3, 4]])];"
    opened = gt.loads(program(function(weight, f"tensor<{data}, [2]> y = {call};", inputs=f"tensor<{data}, [2]> x")))
    trace = gt.run(opened, {"x": [1, 2]})
    assert trace["y"].tolist() == expected
    assert not [*problems(opened), *trace.findings]


def test_text_cut_within_a_functions_attributes_keeps_its_inputs():
    opened = gt.loads("func main<ios18>(tensor<fp32, [2]> x) [FlexibleShapeInformation = tuple<tuple<str")
    assert list(opened.inputs) == ["x"]
    assert "cut off" in notes(opened)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("relu(x = h)", "relu(x h)", r"line 7, column 39: expected 'name = value' or '\)', but found 'x'"),
        ('string("h")];', 'string("h")]', r"line 7, column 9: expected ';'"),
        ("relu(x = h)", "relu(x = hh)", r"line 7, column 9: relu uses 'hh', which is never defined. Did you mean 'h'"),
        ("w, x = x", "w, x = y", "cycle: h needs y needs h"),
        ("-0x1p+0", "minus", r"line 8, .*'minus' is not a value of type fp32"),
        ("fp32(-0x1p+0)", "int8(300)", "300 is outside the range of int8"),
        ("[1, 4]> h", "[1, four]> h", "line 6, .*must be whole numbers"),
        ("x = x, y", "x = x, x", "'x' is given twice"),
        ("(y, z)", "(y, q)", "outputs uses 'q'"),
        (", offset = uint64(64)", "", "BLOBFILE needs a path and an offset"),
    ],
)
def test_an_error_gives_the_place_and_the_cause(old, new, message):
    with pytest.raises(gt.LoadError, match=message):
        gt.loads(COMPILED.replace(old, new))


@pytest.mark.parametrize(
    "statement", ["list<" * 5000 + "int32" + ", 1>" * 5000 + " y = f();", "bool y = cond() () {" * 5000 + ";"]
)
def test_deep_nesting_is_refused(statement):
    with pytest.raises(gt.LoadError, match=r"gt\.limits\.nesting"):
        gt.loads(program(function(statement)))


def test_a_loop_that_never_ends_is_stopped(limits):
    limits.loop_turns = 50
    trace = gt.run(gt.loads(LOOP.replace("int32(1)", "int32(0)")), {"x": [0, 0]})
    with pytest.raises(gt.EvalError, match="loop_turns"):
        trace["y"]
