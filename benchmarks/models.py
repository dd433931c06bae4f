"""Made-up models of any size, for the benchmarks."""

from pathlib import Path

import numpy as np

from tests.mil.packages import Package, array_feature

OPS_IN_LAYER = 25
_HEADS = 4


def transformer(
    path: Path, ops: int, *, shared_mask: bool = False, tokens: int = 16, width: int = 32, hollow: bool = False
) -> Path:
    """Write an fp16 encoder of about `ops` ops as an `.mlpackage`, laid out as coremltools lays out a converted one.

    Its inputs are `hidden` and, with `shared_mask`, a `mask` that feeds every layer. With `hollow` its weights are
    zeros that take no room on disk.
    """
    writer = _Encoder(tokens, width, hollow)
    hidden = writer.package.input("hidden", "fp16", writer.shape, array_feature(writer.shape))
    row = (1, 1, 1, tokens)
    mask = writer.package.input("mask", "fp16", row, array_feature(row)) if shared_mask else None
    for index in range(ops // OPS_IN_LAYER):
        hidden = writer.layer(f"encoder_layer_{index}", hidden, mask)
    return writer.package.save(path, [hidden])


class _Encoder:
    def __init__(self, tokens: int, width: int, hollow: bool) -> None:
        self.package = Package()
        self.shape = (1, tokens, width)
        self._tokens, self._width, self._hollow = tokens, width, hollow
        self._random = np.random.default_rng(0)

    def layer(self, name: str, hidden: str, mask: str | None) -> str:
        attended = self._attention(f"{name}_attention", self._norm(f"{name}_attention_norm", hidden), mask)
        hidden = self._op("add", self.shape, x=hidden, y=attended)
        wide = self._linear(f"{name}_mlp_up", self._norm(f"{name}_mlp_norm", hidden), self._width, 4 * self._width)
        wide = self._op("gelu", (1, self._tokens, 4 * self._width), x=wide, mode=np.str_("EXACT"))
        narrow = self._linear(f"{name}_mlp_down", wide, 4 * self._width, self._width)
        return self._op("add", self.shape, x=hidden, y=self._op("mul", self.shape, x=narrow, y=np.float16(0.5)))

    def _attention(self, name: str, hidden: str, mask: str | None) -> str:
        size, swap = self._width // _HEADS, np.int32([0, 2, 1, 3])
        by_token, by_head = (1, self._tokens, _HEADS, size), (1, _HEADS, self._tokens, size)
        square = (1, _HEADS, self._tokens, self._tokens)

        def heads(part: str) -> str:
            projected = self._linear(f"{name}_{part}", hidden, self._width, self._width)
            split = self._op("reshape", by_token, x=projected, shape=np.int32(by_token))
            return self._op("transpose", by_head, x=split, perm=swap)

        query, key, value = heads("query"), heads("key"), heads("value")
        scores = self._op("matmul", square, x=query, y=key, transpose_x=np.False_, transpose_y=np.True_)
        scores = self._op("mul", square, x=scores, y=np.float16(size**-0.5))
        scores = self._op("add", square, x=scores, y=mask or np.float16(0))
        shares = self._op("softmax", square, x=scores, axis=np.int32(-1))
        mixed = self._op("matmul", by_head, x=shares, y=value, transpose_x=np.False_, transpose_y=np.False_)
        mixed = self._op("transpose", by_token, x=mixed, perm=swap)
        mixed = self._op("reshape", self.shape, x=mixed, shape=np.int32(self.shape))
        return self._linear(f"{name}_output", mixed, self._width, self._width)

    def _linear(self, name: str, x: str, before: int, after: int) -> str:
        weight = self._weight(f"{name}_weight_to_fp16", (after, before), 0, before**-0.5 / 4)
        bias = self._weight(f"{name}_bias_to_fp16", (after,), 0, 0.01)
        return self._op("linear", (1, self._tokens, after), x=x, weight=weight, bias=bias)

    def _norm(self, name: str, x: str) -> str:
        gamma = self._weight(f"{name}_weight_to_fp16", (self._width,), 1, 0.01)
        beta = self._weight(f"{name}_bias_to_fp16", (self._width,), 0, 0.01)
        settings = {"axes": np.int32([-1]), "epsilon": np.float16(1e-5)}
        return self._op("layer_norm", self.shape, x=x, gamma=gamma, beta=beta, **settings)

    def _weight(self, name: str, shape: tuple[int, ...], mean: float, spread: float) -> str:
        if self._hollow:
            return self.package.blob(name, "fp16", shape, 2 * int(np.prod(shape)))
        return self.package.const(name, self._random.normal(mean, spread, shape).astype(np.float16))

    def _op(self, kind: str, shape: tuple[int, ...], /, **args: object) -> str:
        """Each setting becomes a constant of its own."""
        name = f"var_{len(self.package.operations)}"
        operands = {
            key: arg if type(arg) is str else self.package.const(f"{name}_{key}_0", arg) for key, arg in args.items()
        }
        return self.package.op(kind, f"{name}_cast_fp16", "fp16", shape, **operands)


def tangle(path: Path, ops: int, *, reach: int = 12) -> Path:
    """Write a graph with no names and nothing that repeats. Each op reads two of the `reach` values before it."""
    package, random = Package(), np.random.default_rng(0)
    names = [package.input("x", "fp32", (1, 4))]
    for index in range(ops):
        x, y = (names[-1 - back] for back in random.integers(min(reach, len(names)), size=2))
        kind = str(random.choice(["add", "sub", "maximum", "minimum"]))
        names.append(package.op(kind, f"var_{index}", "fp32", (1, 4), x=x, y=y))
    return package.save(path, names[-1:])
