"""Evaluates a formula's text with NumPy, as a reader would: an oracle for what it means."""

import ast
import functools

import numpy as np

FUNCTIONS = {
    "abs": np.abs,
    "clip": np.clip,
    "exp": np.exp,
    "floor": np.floor,
    "fp16": lambda x: np.asarray(x).astype(np.float16).astype(np.float32),
    "log": np.log,
    "max": np.maximum,
    "min": np.minimum,
    "nan_to_num": lambda x, nan=0, posinf=np.inf, neginf=-np.inf: np.nan_to_num(x, True, nan, posinf, neginf),
    "relu": lambda x: np.maximum(x, 0),
    "select": np.where,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "sign": np.sign,
    "square": np.square,
    "tanh": np.tanh,
    "And": lambda *tests: functools.reduce(np.logical_and, tests),
    "Or": lambda *tests: functools.reduce(np.logical_or, tests),
    "Not": np.logical_not,
}


class _Cellwise(ast.NodeTransformer):
    def visit_BoolOp(self, node):
        return self._call(node.op, node.values)

    def visit_UnaryOp(self, node):
        return self._call(node.op, [node.operand]) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def _call(self, operator, args):
        return ast.Call(ast.Name(type(operator).__name__, ast.Load()), list(map(self.visit, args)), [])


def evaluate(formula, values):
    known = FUNCTIONS | dict(values)

    def value(text):
        tree = ast.fix_missing_locations(_Cellwise().visit(ast.parse(text, mode="eval")))
        with np.errstate(all="ignore"):
            return eval(compile(tree, "formula", "eval"), known)

    for name, text in reversed(formula.where.items()):
        known[name] = value(text)
    return value(formula.expression)
