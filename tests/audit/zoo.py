"""Small fp16 programs, some with one known fault and some with none."""

import re

import numpy as np

import graphviz_tools as gt
from tests.programs import column, mil


def half(*statements, width=3, **options):
    """Features a, b and c, cast to fp16, then `statements`. The last is the output. A result is a column of fp16."""
    features = [column(name, "h", index, "fp16") for index, name in enumerate("abc"[:width])]
    typed = [
        re.sub(r"^(\w+) =", r"\1: fp16[?, 1] =", line).replace(": bool =", ": bool[?, 1] =") for line in statements
    ]
    cast = f"h: fp16[?, {width}] = cast(x=x, dtype='fp16')"
    return mil(f"x: fp32[?, {width}]", cast, *features, *typed, out=typed[-1].partition(":")[0], **options)


def clipped(name, source, low, high, shape="[?, 1]"):
    return f"{name}: fp16{shape} = clip(x={source}, alpha=h({low}), beta=h({high}))"


def total(name, source):
    return f"{name} = reduce_sum(x={source}, axes=[1], keep_dims=True)"


def constant(name, value, element="fp16"):
    return f"{name}: {element} = const(val={f'h({value})' if element == 'fp16' else value})"


def serious(findings):
    return [(finding.kind, finding.op) for finding in findings if finding.severity != "note"]


def the(findings, kind, op):
    (finding,) = (each for each in findings if (each.kind, each.op) == (kind, op))
    return finding


def reproduces(program, finding):
    """Whether two plain runs of the witness show, at the finding's op, what its kind says."""
    overrides = finding.overrides if finding.message.startswith("With ") else None
    declared, wide = (
        np.asarray(gt.run(program, finding.witness, precision=precision, overrides=overrides)[finding.op], float)
        for precision in ("declared", "fp32")
    )
    shows = {
        "nan": np.isnan(declared),
        "overflow": np.isinf(declared),
        "underflow": (declared != wide) & (np.abs(declared) < 2**-14),
        "precision": declared != wide,
    }
    return shows[finding.kind].any()


INF = "1e999"
WEIGHTS = "weight=h([[0.5, -0.25, 0.75]]), bias=h([0.1])"

# For each, the statements, and the kind and op of the warning that it must get.
FAULTY = {
    "exp": (["y = exp(x=a)"], "overflow", "y"),
    "exp of a clipped input": (
        [clipped("k", "a", -20, 20), "e = exp(x=k)", "y = mul(x=e, y=h(0.001))"],
        "overflow",
        "e",
    ),
    "softplus by hand": (["e = exp(x=a)", "s = add(x=e, y=h(1.0))", "y = log(x=s)"], "overflow", "e"),
    "softmax by hand": (
        [
            clipped("k", "h", -30, 30, "[?, 3]"),
            "e: fp16[?, 3] = exp(x=k)",
            total("s", "e"),
            "y: fp16[?, 3] = real_div(x=e, y=s)",
        ],
        "overflow",
        "e",
    ),
    "sum of squares": (
        [clipped("k", "h", -200, 200, "[?, 3]"), "q: fp16[?, 3] = mul(x=k, y=k)", total("s", "q"), "y = sqrt(x=s)"],
        "overflow",
        "s",
    ),
    "norm that becomes 0": (
        [
            clipped("k", "h", 1, 1000, "[?, 3]"),
            "s = reduce_sum_square(x=k, axes=[1], keep_dims=True)",
            "r = rsqrt(x=s)",
            "y: fp16[?, 3] = mul(x=k, y=r)",
        ],
        "overflow",
        "s",
    ),
    "epsilon stored as 0": (
        [clipped("k", "a", 0, 100), constant("eps", 1e-12), "d = add(x=k, y=eps)", "y = real_div(x=k, y=d)"],
        "nan",
        "y",
    ),
    "epsilon cast to 0": (
        [
            clipped("k", "a", 0, 100),
            constant("eps", 1e-9, "fp32"),
            "small: fp16 = cast(x=eps, dtype='fp16')",
            "d = add(x=k, y=small)",
            "y = real_div(x=k, y=d)",
        ],
        "underflow",
        "small",
    ),
    "log of an epsilon cast to 0": (
        [
            clipped("k", "a", 0, 1),
            constant("eps", 1e-9, "fp32"),
            "small: fp16 = cast(x=eps, dtype='fp16')",
            "d = add(x=k, y=small)",
            "y = log(x=d)",
        ],
        "underflow",
        "small",
    ),
    "product that underflows": (
        [clipped("p", "a", 1e-4, 1), clipped("q", "b", 1e-4, 1), "m = mul(x=p, y=q)", "y = log(x=m, epsilon=h(0.0))"],
        "underflow",
        "m",
    ),
    "offset added and taken away": (
        ["t = tanh(x=a)", "s = add(x=t, y=h(4096.0))", "y = sub(x=s, y=h(4096.0))"],
        "precision",
        "s",
    ),
    "offset on an unbounded term": (["s = add(x=a, y=h(8192.0))", "y = sub(x=s, y=h(8192.0))"], "precision", "s"),
    "offset in the score": (["t = sigmoid(x=a)", "y = add(x=t, y=h(10000.0))"], "precision", "y"),
    "small offset, smaller term": (
        [clipped("k", "a", 0, 1), "t = mul(x=k, y=h(0.01))", "s = add(x=t, y=h(100.0))", "y = sub(x=s, y=h(100.0))"],
        "precision",
        "s",
    ),
    "offset in a bias": (
        ["t: fp16[?, 3] = tanh(x=h)", "y = linear(x=t, weight=h([[0.5, 0.25, 0.25]]), bias=h([20000.0]))"],
        "precision",
        "y",
    ),
    "tier that swallows a term": (
        [
            "top: bool = greater(x=b, y=h(0.0))",
            "one = cast(x=top, dtype='fp16')",
            "tier = mul(x=one, y=h(20000.0))",
            "t = sigmoid(x=a)",
            "y = add(x=t, y=tier)",
        ],
        "precision",
        "y",
    ),
    "log of a negative": ([clipped("k", "a", -5, 5), "y = log(x=k)"], "nan", "y"),
    "division by a count": (
        [clipped("n", "a", 0, 100), clipped("s", "b", 0, 100), "y = real_div(x=s, y=n)"],
        "nan",
        "y",
    ),
    "mask times inf": (
        [
            "off: bool = less(x=a, y=h(0.0))",
            "m = cast(x=off, dtype='fp16')",
            constant("lowest", f"-{INF}"),
            "y = mul(x=m, y=lowest)",
        ],
        "nan",
        "y",
    ),
    "threshold beyond fp16": (
        ["w: fp32[?, 1] = cast(x=a, dtype='fp32')", "y: bool = greater(x=w, y=100000.0)"],
        "overflow",
        "h",
    ),
    "threshold stored as inf": ([constant("limit", INF), "y: bool = greater(x=a, y=limit)"], "overflow", "limit"),
    "difference of two times": (["y = sub(x=a, y=b)"], "nan", "y"),
    "unit change before a threshold": (
        [
            "seconds = mul(x=a, y=h(3600.0))",
            "days = mul(x=seconds, y=h(0.0001))",
            "y: bool = greater(x=days, y=h(30.0))",
        ],
        "overflow",
        "seconds",
    ),
    "variance as a difference of squares": (
        [
            clipped("k", "h", -100, 100, "[?, 3]"),
            "q: fp16[?, 3] = mul(x=k, y=k)",
            "m2 = reduce_mean(x=q, axes=[1], keep_dims=True)",
            "m = reduce_mean(x=k, axes=[1], keep_dims=True)",
            "mm = mul(x=m, y=m)",
            "v = sub(x=m2, y=mm)",
            "y = sqrt(x=v)",
        ],
        "nan",
        "y",
    ),
    "fully masked softmax": (
        [
            clipped("k", "h", -5, 5, "[?, 3]"),
            "on: bool[?, 3] = greater(x=k, y=h(0.0))",
            constant("lowest", f"-{INF}"),
            "m: fp16[?, 3] = select(cond=on, a=k, b=lowest)",
            "y: fp16[?, 3] = softmax(x=m, axis=1)",
        ],
        "nan",
        "y",
    ),
    "logit of a saturated sigmoid": (
        [clipped("k", "a", -12, 12), "p = sigmoid(x=k)", "q = sub(x=h(1.0), y=p)", "y = log(x=q, epsilon=h(0.0))"],
        "overflow",
        "y",
    ),
    "narrow window": (
        [clipped("k", "a", 0, 1000), "d = sub(x=k, y=h(37.5))", "y = real_div(x=h(1.0), y=d)"],
        "overflow",
        "y",
    ),
}

SOUND = {
    "scale and shift": ["m = mul(x=a, y=h(0.5))", "y = add(x=m, y=h(1.0))"],
    "multiple": ["y = mul(x=a, y=h(3.0))"],
    "large multiple of a flag": [
        "f: bool = greater(x=a, y=h(0.0))",
        "m = cast(x=f, dtype='fp16')",
        "y = mul(x=m, y=h(1000.0))",
    ],
    "relu": ["y = relu(x=a)"],
    "sum": ["s = add(x=a, y=b)", "y = add(x=s, y=c)"],
    "mean": ["y = reduce_mean(x=h, axes=[1], keep_dims=True)"],
    "linear": [f"y = linear(x=h, {WEIGHTS})"],
    "logistic": [f"z = linear(x=h, {WEIGHTS})", "y = sigmoid(x=z)"],
    "clipped logistic": [clipped("k", "h", -10, 10, "[?, 3]"), f"z = linear(x=k, {WEIGHTS})", "y = sigmoid(x=z)"],
    "widely clipped linear": [clipped("k", "h", -1000, 1000, "[?, 3]"), f"y = linear(x=k, {WEIGHTS})"],
    "sigmoid by hand": [
        "n = mul(x=a, y=h(-1.0))",
        "e = exp(x=n)",
        "s = add(x=e, y=h(1.0))",
        "y = real_div(x=h(1.0), y=s)",
    ],
    "decay": ["r = relu(x=a)", "n = mul(x=r, y=h(-0.1))", "y = exp(x=n)"],
    "threshold": ["y: bool = greater(x=a, y=h(0.3))"],
    "threshold at 0": ["y: bool = greater(x=a, y=h(0.0))"],
    "large threshold": ["y: bool = less_equal(x=a, y=h(-25000.0))"],
    "threshold on a sum": ["s = add(x=a, y=h(5.0))", "y: bool = greater(x=s, y=h(5.0))"],
    "category": ["y: bool = equal(x=a, y=h(10.0))"],
    "bucket": [clipped("k", "a", 0, 100), "d = mul(x=k, y=h(0.1))", "y = floor(x=d)"],
    "sign": ["y = sign(x=a)"],
    "log1p": ["r = relu(x=a)", "s = add(x=r, y=h(1.0))", "y = log(x=s)"],
    "root": ["r = abs(x=a)", "y = sqrt(x=r)"],
    "bounded exp": [clipped("k", "a", -10, 10), "y = exp(x=k)"],
    "bounded squares": [clipped("k", "h", -100, 100, "[?, 3]"), "q: fp16[?, 3] = mul(x=k, y=k)", total("y", "q")],
    "smoothed rate": [
        clipped("s", "a", 0, 1000),
        clipped("n", "b", 0, 1000),
        "d = add(x=n, y=h(1.0))",
        "y = real_div(x=s, y=d)",
    ],
    "epsilon that fits": [clipped("k", "a", 0, 100), "d = add(x=k, y=h(0.001))", "y = real_div(x=k, y=d)"],
    "guarded division": [
        clipped("s", "a", 0, 100),
        clipped("n", "b", 0, 100),
        "r = real_div(x=s, y=n)",
        "some: bool = greater_equal(x=n, y=h(1.0))",
        "y = select(cond=some, a=r, b=h(0.0))",
    ],
    "default for a missing feature": ["gone: bool = not_equal(x=a, y=a)", "y = select(cond=gone, a=h(0.0), b=a)"],
    "softmax": [clipped("k", "h", -50, 50, "[?, 3]"), "y: fp16[?, 3] = softmax(x=k, axis=1)"],
    "layer norm": [clipped("k", "h", -50, 50, "[?, 3]"), "y: fp16[?, 3] = layer_norm(x=k, axes=[1], epsilon=h(0.001))"],
    "best feature": [
        clipped("k", "h", -50, 50, "[?, 3]"),
        "y: int32[?, 1] = reduce_argmax(x=k, axis=1, keep_dims=True)",
    ],
    "difference of bounded features": [clipped("p", "a", 0, 100), clipped("q", "b", 0, 100), "y = sub(x=p, y=q)"],
    "filter by select": [
        "t = tanh(x=a)",
        "bad: bool = less(x=b, y=h(0.0))",
        "y = select(cond=bad, a=h(-10000.0), b=t)",
    ],
    "filter to minus infinity": [
        "t = tanh(x=a)",
        "bad: bool = less(x=b, y=h(0.0))",
        constant("lowest", f"-{INF}"),
        "y = select(cond=bad, a=lowest, b=t)",
    ],
    "filter by penalty": [
        "t = tanh(x=a)",
        "bad: bool = less(x=b, y=h(0.0))",
        "one = cast(x=bad, dtype='fp16')",
        "penalty = mul(x=one, y=h(-10000.0))",
        "y = add(x=t, y=penalty)",
    ],
    "open bound": [constant("top", INF), "k = clip(x=a, alpha=h(0.0), beta=top)", "y = tanh(x=k)"],
    "small offset": ["t = tanh(x=a)", "y = add(x=t, y=h(10.0))"],
    "tie-break": ["t = tanh(x=a)", "u = tanh(x=b)", "w = mul(x=u, y=h(0.001))", "y = add(x=t, y=w)"],
    "product of probabilities": ["p = sigmoid(x=a)", "q = sigmoid(x=b)", "y = mul(x=p, y=q)"],
    "NaN that goes nowhere": ["unused = log(x=b)", "y = tanh(x=a)"],
}
