"""Programs whose shape the tests of the graph know."""

from tests.programs import mil


def stack(layers, named=True, masked=False):
    """Each layer is linear, relu, add of the mask or a constant, tanh, residual add, and mul."""
    statements, hidden = [], "x"
    for index in range(layers):
        weight = f"model_blocks_{index}_dense_weight" if named else f"const_{index}"
        names = [f"var_{6 * index + step}" for step in range(6)]
        calls = [
            f"linear(x={hidden}, weight={weight})",
            f"relu(x={names[0]})",
            f"add(x={names[1]}, y={'mask' if masked else '0.5'})",
            f"tanh(x={names[2]})",
            f"add(x={names[3]}, y={hidden})",
            f"mul(x={names[4]}, y=0.5)",
        ]
        statements.append(f"{weight}: fp32[2, 2] = const(val=[[1.0, 0.0], [0.0, 1.0]])")
        statements += [f"{name}: fp32[1, 2] = {call}" for name, call in zip(names, calls, strict=True)]
        hidden = names[-1]
    return mil("x: fp32[1, 2]" + ", mask: fp32[1, 2]" * masked, *statements, out=hidden)


def flexible_reshape():
    """Reshapes x to [rows, 2, 2] by way of its shape, in three ops."""
    return mil(
        "x: fp32[?, 4]",
        "var_1: int32[2] = shape(x=x)",
        "var_2: fp32[?, 4] = relu(x=x)",
        "var_3: int32[1] = slice_by_index(x=var_1, begin=[0], end=[1])",
        "rest: int32[2] = const(val=[2, 2])",
        "var_4: int32[3] = concat(values=(var_3, rest), axis=0)",
        "y: fp32[?, 2, 2] = reshape(x=var_2, shape=var_4)",
        out="y",
    )


def boxes(scene):
    """By title, where titles are distinct."""
    return {box["title"]: box for box in scene["boxes"]}


def layer_titles(scene):
    return [box["title"] for box in scene["boxes"] if box["kind"] == "layer" and "parent" not in box]
