"""Writes small MIL programs from a short notation, for tests of the parts that no dialect owns.

    mil("x: fp32[?, 3]", "y: fp32[?, 3] = add(x=x, y=1.5)", out="y")

A number, a list or a quoted string is a literal; `h(1.5)` is one in fp16.
"""

import ast
import re

import numpy as np

import graphviz_tools as gt


def mil(inputs, *statements, out, attrs="", **options):
    body = "\n".join(map(statement, statements))
    text = f"program(1.3)\n{{\nfunc main<ios18>({declarations(inputs)}) {attrs} {{\n{body}\n}} -> ({out});\n}}"
    return gt.loads(text, **options)


def declarations(text):
    found = re.findall(r"(\w+): (state )?(\w+)(\[[^\]]*\])?", text)
    tensors = [(name, state, f"tensor<{dtype}, {shape or '[]'}>") for name, state, dtype, shape in found]
    return ", ".join(f"{f'state<{tensor}>' if state else tensor} {name}" for name, state, tensor in tensors)


def statement(line):
    line, blocks = (line[0], line[1:]) if isinstance(line, tuple) else (line, ())
    results, _, call = line.rpartition(" = ")
    tree = ast.parse(call).body[0].value
    args = ", ".join(f"{keyword.arg} = {_operand(keyword.value)}" for keyword in tree.keywords)
    spelled = f"const()[{args}]" if tree.func.id == "const" else f"{tree.func.id}({args})"
    return f"{declarations(results)}{' = ' if results else ''}{spelled} {' '.join(blocks)};"


def block(params, *statements, out):
    return f"({declarations(params)}) {{ {' '.join(map(statement, statements))} }} -> ({out})"


def rows_between(name, low, high, width):
    """The attribute that gives an input of `width` columns a range of rows."""
    return (
        "[FlexibleShapeInformation = tuple<tuple<string, dict<string, tensor<int32, [?]>>>, "
        "tuple<string, dict<string, list<tensor<int32, [2]>, ?>>>>"
        f'((("DefaultShapes", {{{{"{name}", [{low}, {width}]}}}}), '
        f'("RangeDims", {{{{"{name}", [[{low}, {high}], [{width}, {width}]]}}}})))]'
    )


def _operand(node):
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Tuple):
        return f"({', '.join(map(_operand, node.elts))})"
    is_half = isinstance(node, ast.Call)
    array = np.array(ast.literal_eval(node.args[0] if is_half else node))
    dtype = "fp16" if is_half else {"f": "fp32", "i": "int32", "b": "bool", "U": "string"}[array.dtype.kind]
    cells = (array.astype(np.float16) if is_half else array).tolist()
    return f"tensor<{dtype}, {list(array.shape)}>({_literal(cells)})"


def _literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return f'"{value}"'
    return value.hex() if isinstance(value, float) else str(value).lower()


def column(name, source, index, dtype="fp32", rows="?"):
    return (
        f"{name}: {dtype}[{rows}, 1] = slice_by_index(x={source}, begin=[0, {index}], end=[0, {index + 1}], "
        "end_mask=[True, False])"
    )


def small_ranker(**options):
    """score = 2a + (b > 1), through fp16, in 8 steps."""
    return mil(
        "x: fp32[?, 2]",
        "two: fp16 = const(val=h(2.0))",
        "half: fp16[?, 2] = cast(x=x, dtype='fp16')",
        column("a", "half", 0, "fp16"),
        "sub_score_double_cast_fp16: fp16[?, 1] = mul(x=a, y=two)",
        column("b", "half", 1, "fp16"),
        "sub_score_big: bool[?, 1] = greater(x=b, y=h(1.0))",
        "bonus: fp16[?, 1] = cast(x=sub_score_big, dtype='fp16')",
        "sum: fp16[?, 1] = add(x=sub_score_double_cast_fp16, y=bonus)",
        "total: fp32[?, 1] = cast(x=sum, dtype='fp32')",
        out="total",
        **options,
    )


def doubling_loop():
    """Doubles x, n times."""
    return mil(
        "n: int32, x: fp32[100]",
        "zero: int32 = const(val=0)",
        (
            "count: int32, y: fp32[100] = while_loop(loop_vars=(zero, x))",
            block("i: int32, v: fp32[100]", "more: bool = less(x=i, y=n)", out="more"),
            block(
                "i: int32, v: fp32[100]",
                "next: int32 = add(x=i, y=1)",
                "twice: fp32[100] = add(x=v, y=v)",
                out="next, twice",
            ),
        ),
        out="y",
    )
