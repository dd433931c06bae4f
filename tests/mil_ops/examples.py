"""Random valid operands for each op. Optional ones come and go, axes may be negative and tensors empty."""

import math

import numpy as np

EXAMPLES = {}


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def ints(self, low, high, shape):
        return self.rng.integers(low, high + 1, shape)

    def flag(self):
        return bool(self.int(0, 1))

    def flags(self, shape):
        return np.asarray(self.rng.random(shape) < 0.5)

    def pick(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def floats(self, *shape, low=-2.0, high=2.0):
        return np.asarray(self.rng.uniform(low, high, shape), np.float32)

    def positive(self, *shape):
        return self.floats(*shape, low=0.1)

    def shape(self, least=0, most=4, empty=False):
        sizes = self.ints(1, 4, self.int(least, most)).tolist()
        if empty and sizes and not self.int(0, 5):
            sizes[self.int(0, len(sizes) - 1)] = 0
        return sizes

    def tensor(self, least=0, most=4, empty=True, **bounds):
        return self.floats(*self.shape(least, most, empty), **bounds)

    def within(self, shape):
        """A shape that broadcasts to `shape`."""
        return [self.pick(1, size, size) for size in shape[self.int(0, len(shape)) :]]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank):
        return [int(axis) - rank * self.flag() for axis in self.rng.permutation(rank)[: self.int(1, rank)]]

    def maybe(self, **operands):
        return {param: value for param, value in operands.items() if self.int(0, 3)}


def example(kinds):
    def register(make):
        EXAMPLES.update(dict.fromkeys(kinds.split(), make))

    return register


def operands_for(kind, seed):
    return EXAMPLES[kind](Draw(seed))


example(
    "abs atan ceil cos cosh erf exp exp2 floor identity relu round sigmoid sign silu sin sinh softplus softsign square "
    "tanh shape non_zero"
)(lambda d: {"x": d.tensor(1, low=-6, high=6).round(1)})
example("relu6")(lambda d: {"x": d.tensor(low=-9, high=9)})
example("acos asin atanh tan")(lambda d: {"x": d.tensor(low=-0.99, high=0.99)})
example("sqrt")(lambda d: {"x": d.tensor(low=0)})
example("log rsqrt inverse")(lambda d: {"x": d.tensor(low=0.01)} | d.maybe(epsilon=d.positive()))
example("logical_not")(lambda d: {"x": d.flags(d.shape())})
example("leaky_relu elu thresholded_relu threshold")(lambda d: {"x": d.tensor(), "alpha": d.floats()})
example("clamped_relu linear_activation scaled_tanh sigmoid_hard")(
    lambda d: {"x": d.tensor(), "alpha": d.floats(), "beta": d.floats()}
)
example("clip")(lambda d: {"x": d.tensor(), "alpha": -d.positive(), "beta": d.positive()})
example("gelu")(
    lambda d: (
        {"x": d.tensor(low=-7, high=7)} | d.maybe(mode=d.pick("EXACT", "TANH_APPROXIMATION", "SIGMOID_APPROXIMATION"))
    )
)
example("cast")(lambda d: {"x": d.tensor(low=-90, high=90), "dtype": d.pick("fp32", "int32", "int16", "int8", "bool")})
example("fill")(lambda d: {"shape": d.shape(1, empty=True)} | d.maybe(value=d.pick(d.floats(), 3, True)))
example("fill_like")(lambda d: {"ref_tensor": d.tensor()} | d.maybe(value=d.pick(d.floats(), 3)))
example("range_1d")(lambda d: {"start": d.int(-5, 5), "end": d.int(-5, 5), "step": d.pick(-2, -1, 1, 3)})
example("random_uniform random_normal random_bernoulli")(lambda d: {"shape": d.shape(1)} | d.maybe(seed=d.int(0, 9)))
example("random_categorical")(lambda d: {"x": d.tensor(1, empty=False)} | d.maybe(size=d.int(1, 5)))
example("const")(lambda d: {"val": d.tensor()})
example("read_state")(lambda d: {"input": d.tensor()})
example("write_state")(lambda d: {"data": d.tensor()})


def _pair(d, make):
    shape = d.shape(empty=True)
    return {"x": make(d.within(shape)), "y": make(d.within(shape))}


example("add sub mul maximum minimum")(lambda d: _pair(d, d.pick(lambda s: d.floats(*s), lambda s: d.ints(-9, 9, s))))
example("equal not_equal greater greater_equal less less_equal")(lambda d: _pair(d, lambda s: d.floats(*s).round()))
example("logical_and logical_or logical_xor")(lambda d: _pair(d, d.flags))
example("real_div")(lambda d: _pair(d, lambda s: d.positive(*s) * d.pick(1, -1)))
example("floor_div mod")(
    lambda d: _pair(d, d.pick(lambda s: d.positive(*s) * d.pick(1, -1), lambda s: d.ints(1, 9, s) * d.pick(1, -1)))
)
example("pow")(lambda d: _pair(d, d.pick(lambda s: d.positive(*s), lambda s: d.ints(0, 4, s))))


@example("select")
def _(d):
    shape = d.shape(empty=True)
    return {"cond": d.flags(d.within(shape)), "a": d.floats(*d.within(shape)), "b": d.floats(*d.within(shape))}


@example("one_hot")
def _(d):
    indices = d.ints(0, 3, d.shape(0, 3))
    values = {"on_value": d.floats(), "off_value": d.floats()} if d.flag() else {}
    return {"indices": indices, "one_hot_vector_size": d.int(4, 6)} | values | d.maybe(axis=d.axis(indices.ndim + 1))


def _over_axes(d, x):
    return {"x": x} | d.maybe(axes=d.axes(x.ndim), keep_dims=d.flag())


example("reduce_sum reduce_prod reduce_l1_norm reduce_l2_norm reduce_sum_square reduce_log_sum_exp")(
    lambda d: _over_axes(d, d.tensor(1, 3))
)
example("reduce_mean reduce_max reduce_min reduce_log_sum")(lambda d: _over_axes(d, d.positive(*d.shape(1))))


def _over_axis(d, empty=False, **options):
    x = d.tensor(1, empty=empty)
    return {"x": x} | d.maybe(axis=d.axis(x.ndim), **options)


example("reduce_argmax reduce_argmin")(lambda d: _over_axis(d, keep_dims=d.flag()))
example("softmax")(lambda d: _over_axis(d, empty=True))
example("cumsum")(lambda d: _over_axis(d, empty=True, exclusive=d.flag(), reverse=d.flag()))
example("argsort")(lambda d: _over_axis(d, empty=True, ascending=d.flag()))


@example("topk")
def _(d):
    operands = _over_axis(d, ascending=d.flag())
    return operands | d.maybe(k=d.int(1, operands["x"].shape[operands.get("axis", -1)]))


@example("layer_norm")
def _(d):
    x = d.floats(*(size + 2 for size in d.shape(1, 3)))
    axes = d.maybe(axes=d.axes(x.ndim))
    sizes = [x.shape[axis] for axis in sorted(axis % x.ndim for axis in axes.get("axes", range(x.ndim)))]
    return {"x": x} | axes | d.maybe(gamma=d.floats(*sizes), beta=d.floats(*sizes), epsilon=d.positive())


def _by_channel(d, *required, **optional):
    x = d.floats(*(size + 1 for size in d.shape(3, 4)))
    vectors = {param: d.positive(x.shape[1]) for param in required}
    return {"x": x} | vectors | d.maybe(**{param: make(x.shape[1]) for param, make in optional.items()})


example("prelu")(lambda d: _by_channel(d, "alpha"))
example("softplus_parametric")(lambda d: _by_channel(d, "alpha", "beta"))
example("instance_norm")(lambda d: _by_channel(d, gamma=d.floats, beta=d.floats) | d.maybe(epsilon=d.positive()))
example("batch_norm")(
    lambda d: _by_channel(d, "mean", "variance", gamma=d.floats, beta=d.floats) | d.maybe(epsilon=d.positive())
)
example("l2_norm")(lambda d: {"x": d.tensor(3, 5)} | d.maybe(epsilon=d.positive()))
example("local_response_norm")(
    lambda d: _by_channel(d) | {"size": d.int(1, 6)} | d.maybe(alpha=d.positive(), beta=d.positive(), k=d.positive())
)


@example("linear")
def _(d):
    x, outputs = d.tensor(1, 3), d.int(1, 4)
    return {"x": x, "weight": d.floats(outputs, x.shape[-1])} | d.maybe(bias=d.floats(outputs))


@example("matmul")
def _(d):
    batch, depth, operands = d.shape(0, 2, empty=True), d.int(0, 4), {}
    for param in ("x", "y"):
        is_transposed, matrix = d.flag(), [d.int(1, 3), depth]
        matrix = matrix[::-1] if is_transposed == (param == "x") else matrix
        is_vector = not d.int(0, 4)
        operands[param] = d.floats(depth) if is_vector else d.floats(*d.within(batch), *matrix)
        operands[f"transpose_{param}"] = is_transposed and not is_vector
    return operands


@example("einsum")
def _(d):
    batch, channels, height, depth, width = d.shape(5, 5)
    x, y = (
        d.floats(d.pick(1, batch), channels, d.pick(1, height), depth),
        d.floats(batch, depth, d.pick(1, height), width),
    )
    return d.pick(
        {"values": (x, y), "equation": "nchw,nwhu->nchu"}, {"values": (x[0], y[0]), "equation": "chw,whr->chr"}
    )


@example("scaled_dot_product_attention")
def _(d):
    batch, (queries, keys, depth, width) = d.shape(1, 2), d.shape(4, 4)
    shape = [*d.within(batch), d.pick(1, queries), keys]
    kept = d.flags(shape) | (np.arange(keys) == 0)
    return {
        "query": d.floats(*batch, queries, depth),
        "key": d.floats(*batch, keys, depth),
        "value": d.floats(*batch, keys, width),
    } | d.maybe(attn_mask=d.pick(kept, d.floats(*shape)))


def _window(d, rank):
    kind = d.pick("valid", "custom", "custom", "same", "same_lower")
    return {"pad_type": kind, "pad": d.ints(0, 2, 2 * rank)} | d.maybe(strides=d.ints(1, 3, rank))


@example("conv")
def _(d):
    rank, groups, inputs, outputs = d.int(1, 3), d.int(1, 3), d.int(1, 2), d.int(1, 2)
    x = d.floats(d.int(1, 2), groups * inputs, *d.ints(5, 7, rank))
    operands = {"x": x, "weight": d.floats(groups * outputs, inputs, *d.ints(1, 3, rank)), "groups": groups}
    return operands | _window(d, rank) | d.maybe(bias=d.floats(groups * outputs), dilations=d.ints(1, 2, rank))


@example("conv_quantized")
def _(d):
    operands = EXAMPLES["conv"](d)
    shape, count = operands["weight"].shape, d.pick([], operands["weight"].shape[:1])
    scales = {"quant_scale": d.positive(*count) / 255, "quant_bias": d.floats(*count)}
    return operands | scales | {"weight": d.ints(0, 255, shape).astype(np.uint8), "quantization_type": "linear"}


@example("conv_transpose")
def _(d):
    operands = EXAMPLES["conv"](d)
    (outputs, inputs, *kernel), groups = operands["weight"].shape, operands["groups"]
    kind = operands["pad_type"].removesuffix("_lower")
    return operands | {"weight": d.floats(groups * inputs, outputs // groups, *kernel), "pad_type": kind}


def _pooled(d, most=3):
    rank = d.int(1, most)
    operands = {"x": d.floats(d.int(1, 2), d.int(1, 2), *d.ints(4, 7, rank)), "kernel_sizes": d.ints(2, 4, rank)}
    operands |= _window(d, rank)
    if rank < 3 and operands["pad_type"] in ("valid", "custom") and d.flag():
        return operands | {"ceil_mode": True, "pad": d.ints(0, 1, rank).repeat(2)}
    return operands | {"pad": operands["pad"] // 2}


example("max_pool")(_pooled)
example("l2_pool")(lambda d: _pooled(d, 2))
example("avg_pool")(lambda d: _pooled(d) | d.maybe(exclude_padding_from_average=d.flag()))


def _recurrent(d, gates, directions):
    (steps, batch, features, hidden), direction = d.shape(4, 4), d.pick(*directions)
    ways = ("", "_back") if direction == "bidirectional" else ("",)
    operands = {"x": d.floats(steps, batch, features), "initial_h": d.floats(batch, hidden * len(ways))}
    for way in ways:
        operands[f"weight_ih{way}"] = d.floats(gates * hidden, features)
        operands[f"weight_hh{way}"] = d.floats(gates * hidden, hidden)
        operands |= d.maybe(**{f"bias{way}": d.floats(gates * hidden)})
    return operands | {"direction": direction} | d.maybe(output_sequence=d.flag())


example("rnn")(lambda d: _recurrent(d, 1, ("forward", "reverse")) | d.maybe(activation=d.pick("tanh", "relu")))


@example("gru")
def _(d):
    operands = _recurrent(d, 3, ("forward", "reverse"))
    return operands | {"reset_after": True} | d.maybe(input_bias=d.floats(len(operands["weight_hh"])))


@example("lstm")
def _(d):
    operands = _recurrent(d, 4, ("forward", "reverse", "bidirectional"))
    return operands | {"initial_c": d.floats(*operands["initial_h"].shape)}


@example("reshape")
def _(d):
    x = d.tensor(1, empty=False)
    shape = d.rng.permutation([*x.shape, 1])
    shape[d.int(0, x.ndim)] *= d.pick(1, -1)
    return {"x": x, "shape": shape.clip(-1)}


@example("reshape_like")
def _(d):
    first, second = d.shape(1, 2), d.shape(1, 2)
    references = (d.floats(5, *first), d.floats(*second, 5))
    bounds = {"begins": (1, 0), "ends": (0, -1), "end_masks": (True, False)}
    return {"x": d.floats(math.prod(first + second)), "ref_tensors": references} | bounds


def _with_axes(d, x):
    return {"x": x} | d.maybe(axes=d.axes(x.ndim))


example("squeeze reverse")(lambda d: _with_axes(d, d.tensor(1)))
example("expand_dims")(lambda d: {"x": (x := d.tensor(0, 3)), "axes": [d.axis(x.ndim + 1)]})
example("flatten2d")(lambda d: {"x": (x := d.tensor(2))} | d.maybe(axis=d.axis(x.ndim)))
example("transpose")(lambda d: {"x": (x := d.tensor(1)), "perm": d.rng.permutation(x.ndim) - x.ndim * d.flags(x.ndim)})
example("tile")(lambda d: {"x": (x := d.tensor(1)), "reps": d.ints(0, 3, x.ndim)})
example("band_part")(lambda d: {"x": d.tensor(2)} | d.maybe(lower=d.int(-1, 2), upper=d.int(-1, 2)))
example("crop")(lambda d: {"x": d.floats(2, 1, 5, 6), "crop_height": d.ints(0, 2, 2), "crop_width": d.ints(0, 2, 2)})


@example("reverse_sequence")
def _(d):
    x = d.tensor(2, empty=False)
    batch, steps = d.rng.permutation(x.ndim)[:2].tolist()
    return {"x": x, "lengths": d.ints(0, x.shape[steps], x.shape[batch]), "seq_axis": steps, "batch_axis": batch}


def _blocked(d, param, into_space):
    block, (batch, channels, height, width) = d.int(1, 3), d.shape(4, 4)
    shape = (channels * block**2, height, width) if into_space else (channels, height * block, width * block)
    return {"x": d.floats(batch, *shape), param: block}


example("depth_to_space")(lambda d: _blocked(d, "block_size", True))
example("space_to_depth")(lambda d: _blocked(d, "block_size", False))
example("pixel_shuffle")(lambda d: _blocked(d, "upscale_factor", True))
example("pixel_unshuffle")(lambda d: _blocked(d, "downscale_factor", False))


@example("space_to_batch")
def _(d):
    blocks, margins = d.ints(1, 3, 2), d.ints(0, 1, (2, 2))
    return {"x": d.floats(*d.shape(2, 2), *(blocks * 3 - margins.sum(1))), "block_shape": blocks, "paddings": margins}


@example("batch_to_space")
def _(d):
    blocks = d.ints(1, 3, 2)
    return {"x": d.floats(blocks.prod() * d.int(1, 2), 2, 3, 4), "block_shape": blocks, "crops": d.ints(0, 1, (2, 2))}


def _sliced(d):
    x = d.floats(*(size + 1 for size in d.shape(1)))
    sizes = np.array(x.shape)
    masks = d.maybe(begin_mask=d.flags(x.ndim), end_mask=d.flags(x.ndim), squeeze_mask=d.flags(x.ndim) & d.flag())
    bounds = {"begin": d.ints(-sizes, sizes - 1, x.ndim), "end": d.ints(-sizes - 2, sizes + 2, x.ndim)}
    return {"x": x} | bounds | masks | d.maybe(stride=d.rng.choice([1, 1, 2, -1, -2], x.ndim))


def sliced_positions(x, begin, end, stride=None, begin_mask=None, end_mask=None, squeeze_mask=None):
    """For each axis the positions that a slice takes, counted out, or one position where it is squeezed."""
    for axis, size in enumerate(x.shape):
        step = 1 if stride is None else int(stride[axis])
        from_edge, to_edge, squeezed = (
            mask is not None and mask[axis] for mask in (begin_mask, end_mask, squeeze_mask)
        )
        first, stop = (int(bound[axis]) + size * int(bound[axis] < 0) for bound in (begin, end))
        first = (0 if step > 0 or squeezed else size - 1) if from_edge else first
        stop = (size if step > 0 else -1) if to_edge else stop
        yield first if squeezed else [at for at in range(first, stop, step) if 0 <= at < size]


example("slice_by_index")(_sliced)


@example("slice_update")
def _(d):
    operands = _sliced(d)
    shape = [len(each) for each in sliced_positions(**operands) if isinstance(each, list)]
    return operands | {"update": d.floats(*shape)}


@example("slice_by_size")
def _(d):
    x = d.tensor(1, empty=False)
    begin = d.ints(0, np.array(x.shape) - 1, x.ndim)
    return {"x": x, "begin": begin - x.shape * d.flags(x.ndim), "size": d.ints(-1, x.shape - begin, x.ndim)}


@example("split")
def _(d):
    shape, count = d.shape(1), d.int(2, 3)
    axis, sizes = d.axis(len(shape)), d.ints(0, 3, count)
    parts = d.pick({"split_sizes": sizes}, {"num_splits": count})
    shape[axis] = sizes.sum() if "split_sizes" in parts else shape[axis] * count
    return {"x": d.floats(*shape), "axis": axis} | parts


@example("concat")
def _(d):
    shape, interleave, values = d.shape(1), d.flag(), []
    axis = d.axis(len(shape))
    for _ in range(d.int(1, 3)):
        shape[axis] = shape[axis] if interleave else d.int(0, 3)
        values.append(d.floats(*shape))
    return {"values": tuple(values), "axis": axis, "interleave": interleave}


@example("stack")
def _(d):
    shape = d.shape(0, 3, empty=True)
    return {"values": tuple(d.floats(*shape) for _ in range(d.int(1, 3))), "axis": d.axis(len(shape) + 1)}


@example("pad")
def _(d):
    x = d.floats(*(size + 2 for size in d.shape(1)))
    options = d.maybe(mode=d.pick("constant", "reflect", "replicate"), constant_val=d.floats())
    return {"x": x, "pad": d.ints(0, 2, 2 * d.int(1, x.ndim))} | options


@example("sliding_windows")
def _(d):
    x = d.tensor(1, empty=False)
    axis = d.axis(x.ndim)
    return {"x": x, "axis": axis, "size": d.int(1, x.shape[axis])} | d.maybe(stride=d.int(1, 3))


@example("gather")
def _(d):
    x = d.tensor(1, empty=False)
    axis = d.int(0, x.ndim - 1)
    batch = d.int(0, axis) * d.flag()
    indices = d.ints(0, x.shape[axis] - 1, [*x.shape[:batch], *d.shape(0, 2, empty=True)])
    return {"x": x, "indices": indices, "axis": axis - x.ndim * d.flag(), "batch_dims": batch}


@example("gather_along_axis")
def _(d):
    x = d.tensor(1, empty=False)
    axis, shape = d.axis(x.ndim), list(x.shape)
    shape[axis] = d.int(0, 5)
    return {"x": x, "indices": d.ints(0, x.shape[axis] - 1, shape), "axis": axis}


def _coordinates(d, x, batch):
    sizes = np.array(x.shape[batch : d.int(batch + 1, x.ndim)])
    return d.ints(0, sizes - 1, [*x.shape[:batch], *d.shape(1, 2, empty=True), len(sizes)])


@example("gather_nd")
def _(d):
    x = d.tensor(1, empty=False)
    batch = d.int(0, x.ndim - 1)
    return {"x": x, "indices": _coordinates(d, x, batch), "batch_dims": batch}


def _scattering(d, data, indices, shape):
    mode = d.pick("update", "add", "sub", "mul", "div", "max", "min")
    return {"data": data, "indices": indices, "updates": d.floats(*shape, low=0.5)} | d.maybe(mode=mode)


@example("scatter")
def _(d):
    data = d.tensor(1, empty=False)
    axis, shape = d.axis(data.ndim), list(data.shape)
    shape[axis] = d.int(0, 4)
    return _scattering(d, data, d.ints(0, data.shape[axis] - 1, shape[axis]), shape) | {"axis": axis}


@example("scatter_along_axis")
def _(d):
    data, indices, axis = EXAMPLES["gather_along_axis"](d).values()
    return _scattering(d, data, indices, indices.shape) | {"axis": axis}


@example("scatter_nd")
def _(d):
    data = d.tensor(1, empty=False)
    indices = _coordinates(d, data, 0)
    return _scattering(d, data, indices, [*indices.shape[:-1], *data.shape[indices.shape[-1] :]])


SAMPLING_MODES = ("DEFAULT", "STRICT_ALIGN_CORNERS", "ALIGN_CORNERS", "OFFSET_CORNERS", "UNALIGN_CORNERS")


def _images(d):
    return d.floats(d.int(1, 2), d.int(1, 2), d.int(2, 5), d.int(2, 5))


def _sized(d):
    return {"x": _images(d), "target_size_height": d.int(1, 9), "target_size_width": d.int(1, 9)}


def _scaled(d):
    factors = d.pick((2, 3), (0.5, 1.5, 2.25, 1.0))
    return {"x": _images(d)} | d.maybe(scale_factor_height=d.pick(*factors), scale_factor_width=d.pick(*factors))


example("upsample_nearest_neighbor")(_scaled)
example("upsample_bilinear")(lambda d: _scaled(d) | d.maybe(align_corners=d.flag()))
example("resize_nearest_neighbor")(_sized)
example("resize_bilinear")(lambda d: _sized(d) | d.maybe(sampling_mode=d.pick(*SAMPLING_MODES)))
example("resize")(
    lambda d: (
        {"x": _images(d), "shape": d.ints(0, 7, 3), "resized_dims": d.int(1, 2)}
        | d.maybe(sampling_mode=d.pick(*SAMPLING_MODES))
    )
)


@example("resample")
def _(d):
    x = _images(d)
    return {
        "x": x,
        "coordinates": d.floats(len(x), *d.shape(2, 2), 2, low=-3, high=4) * d.pick(0.3, 1),
        "sampling_mode": d.pick("bilinear", "nearest"),
        "padding_mode": d.pick("constant", "border", "reflection", "symmetric"),
        "padding_value": d.floats(),
        "coordinates_mode": d.pick("unnormalized", "normalized_minus_one_to_one", "normalized_zero_to_one"),
        "align_corners": d.flag(),
    }


@example("affine")
def _(d):
    x = _images(d)
    return {
        "x": x,
        "transform_matrix": d.floats(d.pick(1, len(x)), 6) / 2,
        "output_height": d.int(2, 5),
        "output_width": d.int(2, 5),
        "sampling_mode": "bilinear",
        "padding_mode": "constant",
        "padding_value": 0.0,
        "coordinates_mode": "normalized_minus_one_to_one",
        "align_corners": True,
    }


@example("crop_resize")
def _(d):
    x, count = _images(d), d.int(1, 3)
    boxes, images = d.floats(count, 4, low=0, high=1), d.ints(0, len(x) - 1, count)
    where = d.pick(
        {"boxes": boxes, "box_indices": images},
        {"roi": boxes.reshape(count, 1, 4, 1, 1)},
        {"roi": np.column_stack([images, boxes]).reshape(count, 1, 5, 1, 1)},
    )
    sizes = {"target_height": d.int(2, 4), "target_width": d.int(2, 4)}
    return {"x": x, "normalized_coordinates": True, "sampling_mode": "ALIGN_CORNERS"} | where | sizes


def _quantisation(d, dtype):
    shape = d.shape(1)
    axis = d.maybe(axis=d.axis(len(shape)))
    count = [shape[axis["axis"]]] if axis else []
    return shape, {"scale": d.positive(*count) / 64} | axis | d.maybe(zero_point=d.ints(0, 99, count).astype(dtype))


@example("quantize")
def _(d):
    dtype = d.pick("int8", "uint8")
    shape, operands = _quantisation(d, dtype)
    return operands | {"input": d.floats(*shape), "output_dtype": dtype}


def _dequantisation(d, param):
    dtype = d.pick("int8", "uint8")
    shape, operands = _quantisation(d, dtype)
    return operands | {param: d.ints(0, 255, shape).astype(dtype)}


example("dequantize")(lambda d: _dequantisation(d, "input"))
example("constexpr_affine_dequantize")(lambda d: _dequantisation(d, "quantized_data"))
example("constexpr_cast")(lambda d: {"source_val": d.tensor().astype(np.float16), "output_dtype": "fp32"})


@example("constexpr_blockwise_shift_scale")
def _(d):
    blocks = d.shape(1, 3)
    data = d.ints(-128, 127, blocks * d.ints(1, 3, len(blocks))).astype(np.int8)
    return {"data": data, "scale": d.floats(*blocks)} | d.maybe(offset=d.ints(-128, 127, blocks).astype(np.int8))


@example("constexpr_lut_to_dense")
def _(d):
    groups, width = d.shape(1, 2), d.int(1, 2)
    indices = d.ints(0, 3, groups * d.ints(1, 3, len(groups))).astype(np.uint8)
    vectors = {"vector_axis": d.axis(len(groups))} if width > 1 else {}
    return {"indices": indices, "lut": d.floats(*groups, 4, width)} | vectors


@example("constexpr_sparse_to_dense")
def _(d):
    mask = d.flags(d.shape(1))
    return {"nonzero_data": d.floats(mask.sum()), "mask": mask.astype(np.uint8)}
