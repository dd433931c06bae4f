"""Random small programs, in the notation of tests.programs."""

import numpy as np
from hypothesis import strategies as st

from tests.programs import column, mil

ROWS, WIDTH = 3, 4
NUMBERS = [-70000.0, -3.0, -1.5, -0.25, 0.0, 0.5, 1.0, 2.0, 7.0, 300.0]
UNARY = ["abs", "relu", "tanh", "sigmoid", "square", "floor", "sign"]
BINARY = ["add", "sub", "mul", "real_div", "maximum", "minimum"]
TESTS = ["greater", "less_equal", "equal"]


def tables(numbers=NUMBERS, rows=ROWS):
    cells = st.lists(st.sampled_from(numbers), min_size=rows * WIDTH, max_size=rows * WIDTH)
    return cells.map(lambda each: np.array(each, np.float32).reshape(rows, WIDTH))


class Builder:
    """Adds random statements. `shapes` has the fp32 values so far."""

    def __init__(self, draw, shapes):
        self.draw, self.shapes, self.lines = draw, shapes, []

    def pick(self, choices):
        return self.draw(st.sampled_from(list(choices)))

    def add(self, call, shape, element="fp32"):
        name = f"var_{len(self.lines)}"
        self.lines.append(f"{name}: {element}{list(shape)} = {call}")
        if element == "fp32":
            self.shapes[name] = tuple(shape)
        return name

    def partner(self, shape):
        """A value that broadcasts to `shape`."""
        return self.pick(
            name for name, other in self.shapes.items() if all(a in (1, b) for a, b in zip(other, shape, strict=True))
        )

    def unary(self, x, shape):
        return self.add(f"{self.pick(UNARY)}(x={x})", shape)

    def binary(self, x, shape):
        operands = self.draw(st.permutations([x, self.partner(shape)]))
        return self.add("{}(x={}, y={})".format(self.pick(BINARY), *operands), shape)

    def scaled(self, x, shape):
        name = f"number_{len(self.lines)}"
        self.lines.append(f"{name}: fp32 = const(val={self.pick([-2.0, -0.5, 0.25, 1.0, 3.0])})")
        operands = self.draw(st.permutations([x, name]))
        return self.add("{}(x={}, y={})".format(self.pick(BINARY), *operands), shape)

    def halved(self, x, shape):
        half = self.add(f"cast(x={x}, dtype='fp16')", shape, "fp16")
        return self.add(f"cast(x={half}, dtype='fp32')", shape)

    def select(self, x, shape):
        test = self.add(f"{self.pick(TESTS)}(x={x}, y={self.partner(shape)})", shape, "bool")
        if self.draw(st.booleans()):
            other = self.add(f"less(x={x}, y=1.0)", shape, "bool")
            test = self.add(f"{self.pick(['logical_and', 'logical_or'])}(x={test}, y={other})", shape, "bool")
        if self.draw(st.booleans()):
            test = self.add(f"logical_not(x={test})", shape, "bool")
        return self.add(f"select(cond={test}, a={self.partner(shape)}, b={self.partner(shape)})", shape)

    def transpose(self, x, shape):
        return self.add(f"transpose(x={x}, perm=[1, 0])", shape[::-1])

    def reshape(self, x, shape):
        return self.add(f"reshape(x={x}, shape={list(shape[::-1])})", shape[::-1])

    def slice(self, x, shape):
        begin = [self.pick(range(size)) for size in shape]
        end = [self.pick(range(start + 1, size + 1)) for start, size in zip(begin, shape, strict=True)]
        return self.add(f"slice_by_index(x={x}, begin={begin}, end={end})", np.subtract(end, begin).tolist())

    def reverse(self, x, shape):
        return self.add(f"reverse(x={x}, axes=[{self.pick([0, 1])}])", shape)

    def concat(self, x, shape):
        other = self.pick(name for name, each in self.shapes.items() if each[0] == shape[0])
        return self.add(f"concat(values=({x}, {other}), axis=1)", (shape[0], shape[1] + self.shapes[other][1]))

    def gather(self, x, shape):
        """At a place that the data chooses."""
        chooser = self.pick(name for name, each in self.shapes.items() if each[1] <= shape[1])
        count = self.shapes[chooser][0]
        places = self.add(f"reduce_argmax(x={chooser}, axis=1)", [count], "int32")
        return self.add(f"gather(x={x}, indices={places}, axis=1)", (shape[0], count))

    def reduce(self, x, shape):
        axis, op = self.pick([0, 1]), self.pick(["reduce_sum", "reduce_max", "reduce_mean"])
        return self.add(f"{op}(x={x}, axes=[{axis}], keep_dims=True)", (1, shape[1]) if axis == 0 else (shape[0], 1))

    def softmax(self, x, shape):
        return self.add(f"softmax(x={x}, axis={self.pick([0, 1])})", shape)

    def matmul(self, x, shape):
        other = self.pick(name for name, each in self.shapes.items() if each[1] == shape[1])
        return self.add(f"matmul(x={x}, y={other}, transpose_y=True)", (shape[0], self.shapes[other][0]))

    def weigh(self, x, shape):
        """A weighted sum of single columns."""
        values = [x, self.partner(shape), self.partner(shape)]
        table = f"table_{len(self.lines)}"
        self.lines.append(f"{table}: fp32[{shape[0]}, 3] = concat(values=({', '.join(values)}), axis=1)")
        weights = [self.pick([-1.0, -0.5, 1.0, 2.0]) for _ in values]
        return self.add(f"linear(x={table}, weight=[{weights}], bias=[0.5])", shape)

    def grow(self, kinds, most):
        last = next(reversed(self.shapes))
        for _ in range(self.draw(st.integers(1, most))):
            x = last if self.draw(st.booleans()) else self.pick(self.shapes)
            last = getattr(self, self.pick(kinds))(x, self.shapes[x])
        return last


CELLWISE = ["unary", "binary", "scaled", "halved", "select"]
MOVEMENT = ["transpose", "reshape", "slice", "reverse", "concat"]
ALL_KINDS = [*CELLWISE, *MOVEMENT, "gather", "reduce", "softmax", "matmul"]


@st.composite
def programs(draw, kinds=ALL_KINDS):
    """Of two inputs, x and y."""
    builder = Builder(draw, {"x": (ROWS, WIDTH), "y": (ROWS, WIDTH)})
    last = builder.grow(kinds, 8)
    return mil(f"x: fp32[{ROWS}, {WIDTH}], y: fp32[{ROWS}, {WIDTH}]", *builder.lines, out=last)


@st.composite
def rankers(draw):
    """A score for each row of x, from its columns."""
    builder = Builder(draw, {})
    for at in range(WIDTH):
        builder.lines.append(column(f"var_{at}", "x", at, rows=ROWS))
        builder.shapes[f"var_{at}"] = (ROWS, 1)
    last = builder.grow([*CELLWISE, "weigh"], 10)
    return mil(f"x: fp32[{ROWS}, {WIDTH}]", *builder.lines, out=last)
