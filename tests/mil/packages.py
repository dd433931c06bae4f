"""Writes `.mlpackage` folders without coremltools, from Apple's schemas, for tests and benchmarks.

    package = Package()
    x = package.input("x", "fp32", (1, 8))
    w = package.const("w", np.ones((4, 8), np.float32))
    y = package.op("linear", "y", "fp32", (1, 4), x=x, weight=w)
    package.save(folder / "model.mlpackage", [y])

An operand is a value's name, an array or number (written inline), or a tuple of operands.
"""

import json
import struct

import numpy as np

DATA_TYPES = {"bool": 1, "string": 2, "fp16": 10, "fp32": 11, "int8": 21, "int32": 23, "int64": 24, "int4": 25}
DATA_TYPES |= {"uint8": 31, "uint16": 32, "uint4": 35, "uint2": 36, "uint1": 37, "uint6": 38, "uint3": 39}
BLOB_TYPES = {"fp16": 1, "fp32": 2, "uint8": 3, "int8": 4, "int4": 8, "uint1": 9, "uint2": 10, "uint4": 11}
BLOB_TYPES |= {"uint3": 12, "uint6": 13, "int32": 14}
WEIGHTS = "Data/com.apple.CoreML/weights/weight.bin"
MODEL = "Data/com.apple.CoreML/model.mlmodel"


def varint(number):
    number, encoded = int(number) % 2**64, bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def field(number, *parts):
    """A varint for one integer; otherwise the parts joined, with their length."""
    if len(parts) == 1 and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def entry(number, key, *value):
    return field(number, field(1, key), field(2, *value))


def tensor_type(element, shape):
    sizes = [field(3, field(2) if size is None else field(1, field(1, size))) for size in shape]
    return field(1, field(1, DATA_TYPES[element]), field(2, len(shape)) if shape else b"", *sizes)


def declared(name, type_):
    return field(1, name) + field(2, type_)


def element_of(array):
    names = {"float16": "fp16", "float32": "fp32", "float64": "fp32", "int64": "int32"}
    return "string" if array.dtype.kind == "U" else names.get(array.dtype.name, array.dtype.name)


def immediate(value):
    array = np.asarray(value)
    element = element_of(array)
    if element == "string":
        cells = field(4, *(field(1, str(cell)) for cell in array.flat))
    elif element == "fp32":
        cells = field(1, field(1, array.astype("<f4").tobytes()))
    elif element in ("bool", "int32", "uint16"):
        cells = field(3 if element == "bool" else 2, field(1, *map(varint, array.flat)))
    else:
        cells = field(7, field(1, array.tobytes()))
    return field(2, tensor_type(element, array.shape)) + field(3, field(1, cells))


def operation(op_type, results, args, attributes=(), blocks=()):
    def binding(operand):
        return field(1, field(1, operand) if type(operand) is str else field(2, immediate(operand)))

    inputs = [entry(2, key, *map(binding, arg if isinstance(arg, tuple) else (arg,))) for key, arg in args.items()]
    outputs = [field(3, declared(*result)) for result in results]
    attributes = [entry(5, key, value) for key, value in dict(attributes).items()]
    return field(3, field(1, op_type), *inputs, *outputs, *(field(4, block) for block in blocks), *attributes)


def array_feature(default, ranges=(), choices=()):
    """What `description` says of an input with flexible shapes. An upper bound of -1 is none."""
    flexible = field(31, *(field(1, field(1, low), field(2, high)) for low, high in ranges)) if ranges else b""
    flexible += field(21, *(field(1, field(1, *map(varint, shape))) for shape in choices)) if choices else b""
    return field(5, field(1, *map(varint, default)), flexible)


def image_feature(width, height, layout, sizes=()):
    choices = field(21, *(field(1, field(1, across), field(2, down)) for across, down in sizes)) if sizes else b""
    return field(
        4, field(1, width), field(2, height), field(3, {"grayscale": 10, "RGB": 20, "BGR": 30}[layout]), choices
    )


class Package:
    def __init__(self, opset="CoreML8"):
        self.opset = opset
        self.inputs, self.features, self.operations = [], [], []
        self.blobs, self.weight_bytes = [], 64

    def input(self, name, element, shape, feature=b"", state=False):
        type_ = tensor_type(element, shape)
        self.inputs.append(field(1, declared(name, field(5, field(1, type_)) if state else type_)))
        self.features.append(field(1, name) + field(3, feature))
        return name

    def op(self, op_type, name, element, shape, /, **args):
        """With `name` None, the op has no result. A string constant is an `np.str_`."""
        results = [] if name is None else [(name, tensor_type(element, shape))]
        self.operations.append(operation(op_type, results, args, {"name": immediate(name or op_type)}))
        return name

    def const(self, name, value):
        """As in coremltools, floats go to the weight file from ten cells up."""
        array = np.asarray(value)
        element = element_of(array)
        if element.startswith("fp") and array.size >= 10:
            return self.blob(name, element, array.shape, array.astype("<f2" if element == "fp16" else "<f4").tobytes())
        return self._constant(name, tensor_type(element, array.shape), immediate(array))

    def blob(self, name, element, shape, data):
        """`data` is bytes, or a count of zero bytes that take no room on disk."""
        size, offset = data if isinstance(data, int) else len(data), self.weight_bytes
        record = struct.pack("<IIQQ40x", 0xDEADBEEF, BLOB_TYPES[element], size, offset + 64)
        self.blobs.append((offset, record + (b"" if isinstance(data, int) else data)))
        self.weight_bytes += 64 + size + -size % 64
        type_ = tensor_type(element, shape)
        place = field(5, field(1, "@model_path/weights/weight.bin"), field(2, offset))
        return self._constant(name, type_, field(2, type_) + place)

    def _constant(self, name, type_, value):
        self.operations.append(operation("const", [(name, type_)], {}, {"name": immediate(name), "val": value}))
        return name

    def function(self, outputs):
        body = entry(3, self.opset, *(field(2, name) for name in outputs), *self.operations)
        return b"".join([*self.inputs, field(2, self.opset), body])

    def specification(self, outputs):
        """The bytes of `model.mlmodel`."""
        inputs = [field(1, feature) for feature in self.features]
        description = field(2, *inputs, *(field(10, field(1, name)) for name in outputs))
        return field(1, 9) + description + field(502, field(1, 1), entry(2, "main", self.function(outputs)))

    def save(self, path, outputs):
        (path / WEIGHTS).parent.mkdir(parents=True)
        (path / MODEL).write_bytes(self.specification(outputs))
        with (path / WEIGHTS).open("wb") as file:
            file.write(struct.pack("<II", len(self.blobs), 2))
            for offset, data in self.blobs:
                file.seek(offset)
                file.write(data)
            file.truncate(self.weight_bytes)
        items = {
            name: {"author": "com.apple.CoreML", "description": name, "name": name, "path": f"com.apple.CoreML/{name}"}
            for name in ("model.mlmodel", "weights")
        }
        manifest = {"fileFormatVersion": "1.0.0", "itemInfoEntries": items, "rootModelIdentifier": "model.mlmodel"}
        (path / "Manifest.json").write_text(json.dumps(manifest))
        return path
