"""Small TOSA graphs for tests, as MLIR text, as flatc's JSON and as flatbuffers."""

import json
import struct

import ml_dtypes
import numpy as np

import graphviz_tools as gt
from graphviz_tools.dialects.tosa.serialised.schema import SCALARS, schema_for, tag_key

MLIR_TYPES = {"bool": "i1", "float16": "f16", "float32": "f32", "bfloat16": "bf16", "float8_e4m3fn": "f8E4M3FN"}
bf16 = ml_dtypes.bfloat16


class Const:
    """An operand that is a constant. A tuple of integers is a constant shape."""

    def __init__(self, values, dtype):
        self.array = np.array(values, dtype)


def i8(*values):
    return Const(values, np.int8)


def tensor_type(array):
    element = MLIR_TYPES.get(array.dtype.name) or array.dtype.name.replace("int", "i")
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"


def one_op(name, operands, result, attributes=""):
    """The MLIR text of one op that gives `%out`, and its inputs. Arrays are inputs, and `result` is like "2x3xi8"."""
    lines, params, types, inputs = [], [], [], []
    for index, operand in enumerate(operands):
        if isinstance(operand, tuple):
            types.append(f"!tosa.shape<{len(operand)}>")
            dense = f"dense<{list(operand) or ''}> : tensor<{len(operand)}xindex>"
            lines.append(f"%{index} = tosa.const_shape {{values = {dense}}} : () -> {types[-1]}")
        elif isinstance(operand, Const):
            types.append(tensor_type(operand.array))
            dense = f'dense<"0x{operand.array.tobytes().hex()}"> : {types[-1]}'
            lines.append(f'%{index} = "tosa.const"() <{{values = {dense}}}> : () -> {types[-1]}')
        else:
            types.append(tensor_type(operand))
            params.append(f"%{index}: {types[-1]}")
            inputs.append(operand)
    names = ", ".join(f"%{index}" for index in range(len(operands)))
    lines.append(f"%out = tosa.{name} {names} {{{attributes}}} : ({', '.join(types)}) -> tensor<{result}>")
    body = "\n".join(lines)
    return f"func.func @main({', '.join(params)}) {{\n{body}\nreturn %out : tensor<{result}>\n}}", inputs


def run_op(name, operands, result, attributes=""):
    text, inputs = one_op(name, operands, result, attributes)
    program = gt.loads(text)
    return gt.run(program, dict(zip(program.inputs, inputs, strict=True)))


def value_of(name, operands, result, attributes=""):
    """The result of an op that breaks no rule."""
    trace = run_op(name, operands, result, attributes)
    assert messages(trace.findings, "invalid", "unpredictable") == []
    return trace["out"]


def messages(findings, *kinds):
    return [finding.message for finding in findings if finding.kind in kinds]


def tensor(name, type_, shape=(), data=None, **fields):
    stored = {} if data is None else {"data": list(data if isinstance(data, bytes) else data.tobytes())}
    return {"name": name, "shape": list(shape), "type": type_, **stored, **fields}


def operator(op, inputs, outputs, tag=None, **attribute):
    tag = tag or op.title().replace("_", "")
    tagged = {"attribute_type": f"{tag}Attribute", "attribute": attribute} if attribute else {}
    return {"op": op, **tagged, "inputs": inputs.split(), "outputs": outputs.split()}


def block(operators, tensors, inputs, outputs, name="main", **fields):
    interface = {"inputs": inputs.split(), "outputs": outputs.split()}
    return {"name": name, "operators": operators, "tensors": tensors, **interface, **fields}


def document(version, *blocks):
    major, minor = map(int, version.split("."))
    regions = [{"name": each["name"], "blocks": [each]} for each in blocks]
    return {"version": {"_major": major, "_minor": minor, "_patch": 0, "_draft": False}, "regions": regions}


def load_json(graph):
    return gt.loads(json.dumps(graph))


def flatbuffer(graph):
    """The binary form of `document`'s result. The corpus checks the layout itself against Arm's files."""
    schema = schema_for("", graph["version"].get("_major"), graph["version"].get("_minor"))
    data = bytearray(b"\0\0\0\0TOSA")

    def append(content, offset=0):
        data.extend(bytes(-(len(data) + offset) % 8))
        data.extend(content)
        return len(data) - len(content)

    def point(at, target):
        struct.pack_into("<I", data, at, target - at)

    def item(type_, value):
        if type_ == "string":
            return append(struct.pack("<I", len(value.encode())) + value.encode() + b"\0")
        return table(schema.tables[type_], value)

    def vector(type_, values):
        if type_ in SCALARS:
            cells = values if isinstance(values, bytes) else np.array(values, type_).tobytes()
            return append(struct.pack("<I", len(values)) + cells, offset=4)
        start = append(struct.pack("<I", len(values)) + bytes(4 * len(values)))
        for index, value in enumerate(values):
            point(start + 4 + 4 * index, item(type_, value))
        return start

    def table(fields, values):
        slots = [8 + 8 * index if field.name in values else 0 for index, field in enumerate(fields)]
        layout = append(struct.pack(f"<{len(slots) + 2}H", 4 + 2 * len(slots), 8 + 8 * len(slots), *slots))
        start = append(bytes(8 + 8 * len(slots)))
        struct.pack_into("<i", data, start, start - layout)
        for field, slot in zip(fields, slots, strict=True):
            if slot:
                fill(start + slot, field, values[field.name], values)
        return start

    def fill(at, field, value, siblings):
        if field.is_vector:
            point(at, vector(field.type, value))
        elif field.type == "Attribute":
            point(at, table(schema.attributes[tag_key(siblings["attribute_type"])], value))
        elif field.type in schema.enums:
            word = tag_key(value) if field.type == "Tag" else value
            struct.pack_into("<I", data, at, word if isinstance(word, int) else schema.enums[field.type].index(word))
        elif field.type in SCALARS:
            struct.pack_into(f"<{SCALARS[field.type]}", data, at, value)
        else:
            point(at, item(field.type, value))

    point(0, table(schema.tables["Graph"], graph))
    return bytes(data)
