"""The layout of each version's flatbuffer: enum numbers, union tags, and each table's fields in slot order."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....core.errors import LoadError

VERSIONS = {(0, 60): "0.60", (0, 70): "0.70", (0, 80): "0.80", (0, 90): "0.90", (1, 0): "1.0", (1, 1): "1.1"}
SCALARS = {"bool": "?", "uint8": "B", "int16": "h", "int32": "i", "uint32": "I", "uint64": "Q"}
"""The format character of each."""

_OPS_BEFORE_1_0 = """UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED MATMUL MAX_POOL2D
    TRANSPOSE_CONV2D CLAMP RESERVED SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV
    LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS
    BITWISE_NOT CEIL CLZ EXP FLOOR LOG LOGICAL_NOT NEGATE RECIPROCAL RSQRT SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ANY
    REDUCE_ALL REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER
    SCATTER RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP FFT2D RFFT2D ERF DIM CONST_SHAPE CONCAT_SHAPE
    ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE"""
_OPS = """UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D TRANSPOSE_CONV2D CLAMP
    ERF SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT
    LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT CEIL CLZ COS EXP FLOOR
    LOG LOGICAL_NOT NEGATE RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY REDUCE_MAX
    REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER SCATTER RESIZE CAST
    RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP VARIABLE VARIABLE_WRITE VARIABLE_READ CONST_SHAPE
    MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED DIM CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE
    SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE
    ASSERT_EQUAL_SHAPE CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE RESHAPE_BLOCK_SCALED
    ROW_GATHER_BLOCK_SCALED ROW_GATHER MATMUL_T ARGMIN"""
_TYPES_BEFORE_1_0 = "UNKNOWN BOOL UINT8 INT4 INT8 INT16 INT32 INT48 FP32 UINT16 FP16 BF16 SHAPE"
_TYPES = """UNKNOWN BOOL INT4 INT8 INT16 INT32 INT48 FP32 FP16 BF16 SHAPE FP8E4M3 FP8E5M2
    FP6E2M3 FP6E3M2 FP4E2M1 FP8UE8M0 INT64 MXINT8"""
_ENUMS = {
    "ResizeMode": "UNKNOWN NEAREST BILINEAR",
    "NanMode": "UNKNOWN PROPAGATE IGNORE",
    "RoundingMode": "UNKNOWN SINGLE_ROUND INEXACT_ROUND DOUBLE_ROUND",
}

# A version only ever appended fields, so the last layout of a series reads the earlier ones too. A field without a
# type is an int32.
_TABLES = {
    "Graph": "version:Version regions:[Region]",
    "Version": "_major _minor _patch _draft:bool",
    "Region": "name:string blocks:[Block]",
    "Block": "name:string operators:[Operator] tensors:[Tensor] inputs:[string] outputs:[string] shapes:[Shape]",
    "Operator": "op:Op attribute_type:Tag attribute:Attribute inputs:[string] outputs:[string] location:Location",
    "Location": "text:string",
    "Shape": "name:string rank:uint32 data:[uint8]",
    "Tensor": "name:string shape:[int32] type:DType data:[uint8] variable:bool is_unranked:bool variable_name:string"
    " offset:uint64 size:uint64 scale_type:DType",
}
_ATTRIBUTES_BEFORE_1_0 = {
    "Pool": "pad:[int32] kernel:[int32] stride:[int32] input_zp output_zp accum_dtype:DType",
    "Conv": "pad:[int32] stride:[int32] dilation:[int32] input_zp weight_zp local_bound:bool",
    "TransposeConv": "out_pad:[int32] stride:[int32] output_shape:[int32] input_zp weight_zp local_bound:bool",
    "Pad": "padding:[int32] pad_const_int pad_const_fp:[uint8]",
    "Axis": "axis",
    "Reshape": "new_shape:[int32]",
    "Slice": "start:[int32] size:[int32]",
    "Tile": "multiples:[int32]",
    "Resize": "scale:[int16] offset:[int16] border:[int16] mode:ResizeMode",
    "Clamp": "min_int max_int min_fp:[uint8] max_fp:[uint8]",
    "Rescale": "input_zp output_zp multiplier:[int32] shift:[int32] scale32:bool double_round:bool per_channel:bool"
    " input_unsigned:bool output_unsigned:bool",
    "Mul": "shift",
    "ArithmeticRightShift": "round:bool",
    "CondIf": "then_branch:string else_branch:string",
    "WhileLoop": "cond_branch:string body_branch:string",
    "Transpose": "perms:[int32]",
    "Table": "table:[int16]",
    "MatMul": "a_zp b_zp",
    "FullyConnected": "input_zp weight_zp",
    "Negate": "input1_zp output_zp",
    "Custom": "operator_name:string domain_name:string implementation_attrs:[uint8]",
    "FFT": "inverse:bool local_bound:bool",
    "RFFT": "local_bound:bool",
}
_CONVOLUTION = "pad:[int32] stride:[int32] dilation:[int32] local_bound:bool acc_type:DType"
# From 1.0 each operator has a table of its own, whose tag is the operator's number. Those not listed are empty.
_ATTRIBUTES = {
    **dict.fromkeys(("ARGMAX", "ARGMIN", "REDUCE_MAX", "REDUCE_MIN"), "axis nan_mode:NanMode"),
    **dict.fromkeys(("REDUCE_ALL", "REDUCE_ANY", "REDUCE_PRODUCT", "REDUCE_SUM", "CONCAT", "REVERSE", "DIM"), "axis"),
    **dict.fromkeys(("CONV2D", "CONV3D", "DEPTHWISE_CONV2D"), _CONVOLUTION),
    **dict.fromkeys(("MAXIMUM", "MINIMUM", "MAX_POOL2D_ADAPTIVE"), "nan_mode:NanMode"),
    "AVG_POOL2D": "kernel:[int32] stride:[int32] pad:[int32] acc_type:DType",
    "AVG_POOL2D_ADAPTIVE": "acc_type:DType",
    "MAX_POOL2D": "kernel:[int32] stride:[int32] pad:[int32] nan_mode:NanMode",
    "TRANSPOSE_CONV2D": "out_pad:[int32] stride:[int32] local_bound:bool acc_type:DType",
    "FFT2D": "inverse:bool local_bound:bool",
    "RFFT2D": "local_bound:bool",
    "CLAMP": "min_val:[uint8] max_val:[uint8] nan_mode:NanMode",
    "ARITHMETIC_RIGHT_SHIFT": "round:bool",
    "TRANSPOSE": "perms:[int32]",
    "RESIZE": "mode:ResizeMode",
    "CAST": "input_unsigned:bool",
    "RESCALE": "scale32:bool rounding_mode:RoundingMode per_channel:bool input_unsigned:bool output_unsigned:bool",
    "CUSTOM": "operator_name:string domain_name:string implementation_attrs:[uint8]",
    "COND_IF": "then_graph:string else_graph:string",
    "WHILE_LOOP": "cond_graph:string body_graph:string",
    "ASSERT_EQUAL_SHAPE": "allow_broadcast:bool",
}


class Field(NamedTuple):
    name: str
    type: str
    is_vector: bool


@dataclass(frozen=True)
class Schema:
    version: str
    enums: dict[str, list[str]]
    """"Tag" lists the keys of `attributes`."""
    tables: dict[str, list[Field]]
    attributes: dict[str, list[Field]]

    def word(self, enum: str, number: int) -> str:
        words = self.enums[enum]
        return words[number] if 0 <= number < len(words) else f"{enum}_{number}"

    def default(self, field: Field) -> Any:
        """What an absent field stands for, unless it is a vector."""
        if field.type in SCALARS:
            return False if field.type == "bool" else 0
        if field.type in self.enums:
            return self.enums[field.type][0]
        return "" if field.type == "string" else {}


def tag_key(name: str) -> str:
    """What "ReduceSumAttribute" and "REDUCE_SUM" have in common."""
    return name.removesuffix("Attribute").replace("_", "").upper()


def _fields(text: str) -> list[Field]:
    parts = (word.partition(":") for word in text.split())
    return [Field(name, type_.strip("[]") or "int32", type_.startswith("[")) for name, _, type_ in parts]


@functools.cache
def _schema(version: str) -> Schema:
    if version < "1.0":
        ops, types, attributes = _OPS_BEFORE_1_0, _TYPES_BEFORE_1_0, dict(_ATTRIBUTES_BEFORE_1_0)
        if version < "0.80":
            attributes["Custom"] = "identifier:string config:string implementation_attrs:[uint8]"
    else:
        ops, types, attributes = _OPS, _TYPES, {op: _ATTRIBUTES.get(op, "") for op in _OPS.split()[1:]}
    tagged = {"NONE": [], **{tag_key(name): _fields(text) for name, text in attributes.items()}}
    enums = {name: text.split() for name, text in (_ENUMS | {"Op": ops, "DType": types}).items()}
    tables = {name: _fields(text) for name, text in _TABLES.items()}
    return Schema(version, enums | {"Tag": list(tagged)}, tables, tagged)


def schema_for(name: str, major: int | None, minor: int | None) -> Schema:
    """Up to 0.60 the version was the schema's default, so a file of that time leaves it out."""
    number = (major or 0, 60 if minor is None and not major else minor or 0)
    if number not in VERSIONS:
        raise unknown_version(name, f"{number[0]}.{number[1]}")
    return _schema(VERSIONS[number])


def unknown_version(name: str, version: str) -> LoadError:
    known = ", ".join(VERSIONS.values())
    return LoadError(f"{name} is TOSA {version}, which cannot be opened. Serialise it in one of the versions {known}.")
