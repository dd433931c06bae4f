"""Writes the example ranker, in the manner of Apple's compiler, and its made-up candidates.

It ranks a shop's products for the query "wireless headphones". Its one fault is in `quality`: the product of rating
and review count overflows fp16, so a mediocre bestseller gets five stars.
"""

import re
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parent.parent / "graphviz_tools" / "examples"
CANDIDATES = """\
product,text_match,click_rate,rating,reviews,price,discount,days_listed,delivery_days,stock,return_rate
studio_pro,0.94,0.31,4.7,8200,249,0.1,120,1,56,0.04
commuter_anc,0.91,0.27,4.5,5400,129,0.2,64,2,210,0.06
bargain_buds,0.9,0.34,3.4,31000,19,0.15,400,2,1800,0.14
travel_fold,0.82,0.18,4.4,2100,89,0,30,2,75,0.05
gym_clip,0.74,0.22,4.2,3900,45,0.25,210,1,320,0.09
kids_safe,0.68,0.12,4.6,1250,29,0,95,3,140,0.03
night_owl,0.71,0.09,,0,59,0.1,2,2,40,0
retro_wood,0.66,0.07,4.8,86,179,0,45,6,9,0.02
gamer_rgb,0.79,0.25,4.1,9800,79,0.3,150,1,505,0.11
office_mono,0.52,0.06,4,640,69,0,320,2,88,0.07
bass_max,0.88,0.29,3.9,12400,55,0.4,75,3,260,0.18
open_air,0.77,0.14,4.3,410,139,0.05,12,2,33,0.08
swim_bone,0.58,0.08,3.8,950,99,0.15,180,4,21,0.21
pocket_mini,0.85,0.2,4.2,6700,35,0.1,260,1,940,0.1
audiophile_x,0.89,0.11,4.9,310,899,0,20,5,4,0.03
sleep_band,0.49,0.1,3.7,2800,25,0.2,140,3,410,0.16
tv_listener,0.61,0.05,4.1,1500,119,0,500,4,62,0.12
fresh_drop,0.92,0.16,,0,159,0,1,1,120,0
dj_monitor,0.44,0.04,4.6,720,199,0.1,365,3,17,0.05
refurb_classic,0.8,0.13,3.6,190,65,0.45,55,7,6,0.24
wired_basic,0.27,0.02,3.2,4300,9,0,900,8,2600,0.19
sold_out_star,0.96,0.38,4.8,11000,199,0.1,40,2,0,0.03
knockoff_pods,0.87,0.24,2.6,2300,12,0.5,25,9,3000,0.41
charging_cable,0.08,0.01,4.5,7600,7,0,700,1,5200,0.02
"""
FEATURES = CANDIDATES.partition("\n")[0].split(",")[1:]
COLUMN = "?, 1"


def spelled(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, float):
        return re.sub(r"\.?0*p", "p", float(np.float16(value)).hex())
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


class Value(str):
    """A value's name, as opposed to a string constant."""


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, type_: str, name: str, call: str, attributes: str = "") -> Value:
        label = re.sub("^var_", "op_", name)
        self.lines.append(f'{type_} {name} = {call}[name = tensor<string, []>("{label}"){attributes}];')
        return Value(name)

    def operand(self, name: str, value: object) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(value)})"
        if isinstance(value, Value):
            return value
        array = np.asarray(value)
        element = {"f": "fp16", "i": "int32", "b": "bool", "U": "string"}[array.dtype.kind]
        type_ = f"tensor<{element}, {list(array.shape)}>"
        suffix = "_to_fp16" if element == "fp16" else ""
        return self.add(type_, f"{name}_0{suffix}", "const()", f", val = {type_}({spelled(value)})")

    def op(self, op_type: str, name: str, element: str = "fp16", shape: str = COLUMN, **args: object) -> Value:
        bindings = ", ".join(f"{key} = {self.operand(f'{name}_{key}', args[key])}" for key in sorted(args))
        is_lowered = op_type not in ("cast", "logical_and") and element != "int32"
        result = f"{name}_cast_fp16" if is_lowered else name
        return self.add(f"tensor<{element}, [{shape}]>", result, f"{op_type}({bindings})")

    def clip(self, name: str, x: Value, low: float, high: float) -> Value:
        return self.op("clip", name, x=x, alpha=float(low), beta=float(high))

    def nan_to_num(self, name: str, x: Value, *fillers: float) -> Value:
        """As coremltools expands `torch.nan_to_num`: NaN, inf and -inf are each found, counted and scattered over."""
        masks = [self.op("not_equal", "not_equal_0", "bool", x=x, y=x)]
        zeroed = self.op("mul", "mul_0", x=x, y=0.0)
        nonfinite = self.op("not_equal", "not_equal_1", "bool", x=zeroed, y=zeroed)
        for index, side in enumerate(["greater", "less"]):
            signed = self.op(side, f"{side}_0", "bool", x=x, y=0.0)
            masks.append(self.op("logical_and", f"logical_and_{index}", "bool", x=nonfinite, y=signed))
        for index, (mask, filler) in enumerate(zip(masks, fillers, strict=True)):
            ones = self.op("cast", f"cast_{index}", "int32", x=mask, dtype="int32")
            cells = self.op("non_zero", f"non_zero_{index}", "int32", "?, 2", x=ones)
            shape = self.op("shape", f"shape_{index}", "int32", "2", x=cells)
            first = {"begin": [0], "end": [0], "squeeze_mask": [True]}
            count = self.op("slice_by_index", f"slice_by_index_{index}", "int32", "", x=shape, **first)
            reps = self.op("expand_dims", f"expand_dims_{index}", "int32", "1", x=count, axes=[0])
            updates = self.op("tile", f"tile_{index}", "fp16", "?", x=[filler], reps=reps)
            result = name if mask is masks[-1] else f"scatter_nd_{index}"
            x = self.op("scatter_nd", result, data=x, indices=cells, updates=updates, mode="update")
        return x


def write_ranker(w: Writer) -> None:
    half = w.op("cast", "features_to_fp16", shape=f"?, {len(FEATURES)}", x=Value("features"), dtype="fp16")

    def column(name: str) -> Value:
        index = FEATURES.index(name)
        return w.op("slice_by_index", name, x=half, begin=[0, index], end=[0, index + 1], end_mask=[True, False])

    def indicator(name: str, test: Value) -> Value:
        return w.op("cast", name, x=test, dtype="fp16")

    weights: dict[Value, float] = {}
    text_match = column("text_match")
    weights[w.clip("sub_score_relevance", text_match, 0, 1)] = 6.0
    is_exact = w.op("greater_equal", "var_12", "bool", x=text_match, y=0.875)
    weights[indicator("sub_score_exact_match", is_exact)] = 0.5
    weights[w.clip("sub_score_popularity", column("click_rate"), 0, 0.5)] = 4.0

    # The mean rating, with twenty imagined reviews of 3.5 stars added, so that a few raves count for little.
    stars = w.clip("stars", w.nan_to_num("known_rating", column("rating"), 3.5, 5.0, 1.0), 1, 5)
    votes = w.clip("votes", column("reviews"), 0, 50_000)
    total = w.op("add", "var_31", x=w.op("mul", "total_stars", x=stars, y=votes), y=70.0)
    mean = w.op("real_div", "mean_stars", x=total, y=w.op("add", "var_33", x=votes, y=20.0))
    weights[w.clip("sub_score_quality", mean, 1, 5)] = 1.0

    weights[w.op("log", "sub_score_price_penalty", x=w.clip("var_41", column("price"), 1, 2000), epsilon=0.0)] = -0.25
    weights[w.clip("sub_score_bargain", column("discount"), 0, 0.5)] = 1.5
    decay = w.op("mul", "var_52", x=w.clip("var_50", column("days_listed"), 0, 180), y=-1 / 32)
    weights[w.op("exp", "sub_score_freshness", x=decay)] = 0.75
    is_fast = w.op("less_equal", "var_58", "bool", x=column("delivery_days"), y=2.0)
    weights[indicator("sub_score_fast_delivery", is_fast)] = 0.5
    return_rate = column("return_rate")
    weights[w.clip("sub_score_returns_penalty", return_rate, 0, 0.25)] = -4.0

    parts = w.op("concat", "parts", shape=f"?, {len(weights)}", values=tuple(weights), axis=1, interleave=False)
    score = w.op("linear", "points", x=parts, weight=[list(weights.values())], bias=[0.0])
    filters = [
        ("off_topic", "less", text_match, 0.125),
        ("often_returned", "greater", return_rate, 0.375),
        ("out_of_stock", "less", column("stock"), 1.0),
    ]
    for index, (name, comparison, feature, bound) in enumerate(filters):
        fires = w.op(comparison, f"sub_score_filter_{name}", "bool", x=feature, y=bound)
        score = w.op("select", f"var_{80 + 2 * index}", cond=fires, a=-10.0, b=score)
    w.op("cast", "score", "fp32", x=score, dtype="fp32")


def program_text() -> str:
    writer, width = Writer(), len(FEATURES)
    write_ranker(writer)
    shapes = (
        "tuple<tuple<tensor<string, []>, dict<tensor<string, []>, tensor<int32, [?]>>>, "
        "tuple<tensor<string, []>, dict<tensor<string, []>, list<tensor<int32, [2]>, ?>>>>"
        f'((("DefaultShapes", {{{{"features", [1, {width}]}}}}), '
        f'("RangeDims", {{{{"features", [[1, 1024], [{width}, {width}]]}}}})))'
    )
    header = f"    func main<ios16>(tensor<fp32, [?, {width}]> features) [FlexibleShapeInformation = {shapes}] {{"
    body = [" " * 12 + line for line in writer.lines]
    return "\n".join(["program(1.0)", "{", header, *body, "        } -> (score);", "}", ""])


if __name__ == "__main__":
    (EXAMPLES / "ranker.mil").write_text(program_text(), encoding="utf-8")
    (EXAMPLES / "ranker_candidates.csv").write_text(CANDIDATES, encoding="utf-8")
