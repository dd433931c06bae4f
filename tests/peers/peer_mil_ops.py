"""Each MIL op against torch, on random operands. Where torch has no such op, it is composed of plainer ones."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from tests.mil_ops.building import arrays, assert_gives
from tests.mil_ops.examples import operands_for, sliced_positions

SEEDS = range(25)


def of_x(function):
    return lambda x: function(x)


def of_pair(function):
    return lambda x, y: function(x, y)


def channel(vector, x, axis=1):
    return (
        vector.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim)) if torch.is_tensor(vector) and vector.ndim else vector
    )


def reducing(function):
    return lambda x, axes=None, keep_dims=False: function(
        x, list(range(x.ndim)) if axes is None else axes.tolist(), keep_dims
    )


def product(x, axes, keep_dims):
    for axis in axes:
        x = x.prod(axis, keepdim=True)
    return x if keep_dims else x.squeeze(axes)


def gelu(x, mode="EXACT"):
    if mode == "SIGMOID_APPROXIMATION":
        return x * torch.sigmoid(1.702 * x)
    return F.gelu(x, approximate="none" if mode == "EXACT" else "tanh")


def one_hot(indices, one_hot_vector_size, axis=-1, on_value=1, off_value=0):
    return torch.where(F.one_hot(indices, one_hot_vector_size).bool(), on_value, off_value).movedim(-1, axis)


def cumsum(x, axis=0, exclusive=False, reverse=False):
    sums = x.flip(axis).cumsum(axis).flip(axis) if reverse else x.cumsum(axis)
    return sums - x if exclusive else sums


def layer_norm(x, axes=None, gamma=None, beta=None, epsilon=1e-5):
    axes = list(range(x.ndim)) if axes is None else sorted((axes % x.ndim).tolist())
    last = list(range(-len(axes), 0))
    return F.layer_norm(x.movedim(axes, last), [x.shape[axis] for axis in axes], gamma, beta, epsilon).movedim(
        last, axes
    )


def margins(sizes, spans, strides, pad_type, pad):
    """(before, after) for each axis."""
    if pad_type in ("valid", "custom"):
        return (pad * (pad_type == "custom")).reshape(-1, 2).tolist()
    totals = [
        max(0, (math.ceil(size / step) - 1) * step + span - size)
        for size, span, step in zip(sizes, spans, strides, strict=True)
    ]
    return [[total // 2, total - total // 2][:: 1 if pad_type == "same" else -1] for total in totals]


def padded(x, pairs, value=0.0):
    return F.pad(x, [each for pair in reversed(pairs) for each in pair], value=value)


def geometry(x, kernel, strides, dilations=None):
    strides, dilations = ([1] * (x.ndim - 2) if each is None else each.tolist() for each in (strides, dilations))
    return strides, dilations, [(size - 1) * gap + 1 for size, gap in zip(kernel, dilations, strict=True)]


def conv(x, weight, groups, pad_type, pad, bias=None, strides=None, dilations=None):
    strides, dilations, spans = geometry(x, weight.shape[2:], strides, dilations)
    x = padded(x, margins(x.shape[2:], spans, strides, pad_type, pad))
    return getattr(F, f"conv{x.ndim - 2}d")(x, weight, bias, strides, 0, dilations, groups)


def conv_quantized(weight, quant_scale, quant_bias, quantization_type, **operands):
    return conv(weight=weight * channel(quant_scale, weight, 0) + channel(quant_bias, weight, 0), **operands)


def conv_transpose(x, weight, groups, pad_type, pad, bias=None, strides=None, dilations=None):
    """The gradient of the convolution that would give `x`."""
    strides, dilations, spans = geometry(x, weight.shape[2:], strides, dilations)
    sizes = [size * step for size, step in zip(x.shape[2:], strides, strict=True)]
    if pad_type != "same":
        cropped = margins(sizes, spans, strides, pad_type, pad)
        sizes = [
            size - step + span - sum(pair)
            for size, step, span, pair in zip(sizes, strides, spans, cropped, strict=True)
        ]
    source = torch.zeros(len(x), weight.shape[1] * groups, *sizes, requires_grad=True)
    conv(source, weight, groups, pad_type, pad, None, torch.tensor(strides), torch.tensor(dilations)).backward(x)
    return source.grad + (0 if bias is None else channel(bias, x))


def pooling(kind, fill):
    def pool(x, kernel_sizes, pad_type, pad, strides=None, ceil_mode=False, exclude_padding_from_average=False):
        kernel, function = kernel_sizes.tolist(), getattr(F, f"{kind}_pool{x.ndim - 2}d")
        strides = geometry(x, kernel, strides)[0]
        pairs = margins(x.shape[2:], kernel, strides, pad_type, pad)
        if ceil_mode and any(map(any, pairs)):
            options = {"count_include_pad": not exclude_padding_from_average} if kind == "avg" else {}
            return function(x, kernel, strides, [before for before, _ in pairs], ceil_mode=True, **options)
        result = function(padded(x, pairs, fill), kernel, strides, ceil_mode=ceil_mode)
        if exclude_padding_from_average:
            result /= function(padded(torch.ones_like(x), pairs), kernel, strides, ceil_mode=ceil_mode)
        return result

    return pool


def l2_pool(x, **window):
    """Each window's mean of squares, over the share of it that one cell has."""
    mean = pooling("avg", 0.0)
    counts = sum(mean(cell.reshape(1, 1, *x.shape[2:]), **window) > 0 for cell in torch.eye(x[0, 0].numel()))
    return (mean(x * x, **window, exclude_padding_from_average=True) * counts).sqrt()


def recurrent(layer, order):
    """`order` gives, for each of torch's gates, its place among MIL's."""

    def run(
        x, initial_h, direction, initial_c=None, output_sequence=False, activation=None, reset_after=True, **weights
    ):
        ways, hidden = 1 + (direction == "bidirectional"), weights["weight_hh"].shape[1]
        options = {"nonlinearity": activation} if activation else {}
        module = layer(x.shape[-1], hidden, bidirectional=ways == 2, **options)
        for name, parameter in module.named_parameters():
            ours = (
                name.replace("_l0", "")
                .replace("_reverse", "_back")
                .replace("bias_hh", "bias")
                .replace("bias_ih", "input_bias")
            )
            gates = weights.get(ours, torch.zeros_like(parameter)).chunk(len(order))
            parameter.data = torch.cat([gates[place] for place in order])
        state = [torch.stack(each.chunk(ways, 1)) for each in (initial_h, initial_c) if each is not None]
        sequence, last = module(
            x.flip(0) if direction == "reverse" else x, state[0] if initial_c is None else tuple(state)
        )
        last = [torch.cat(list(each), 1) for each in ([last] if initial_c is None else last)]
        return sequence if output_sequence else last[0][None], *last

    return run


def slice_by_index(**operands):
    x = operands["x"]
    for axis, positions in reversed(list(enumerate(sliced_positions(**operands)))):
        x = (
            x.select(axis, positions)
            if isinstance(positions, int)
            else x.index_select(axis, torch.tensor(positions, dtype=int))
        )
    return x


def slice_update(x, update, **bounds):
    cells = slice_by_index(x=torch.arange(x.numel()).reshape(x.shape), **bounds)
    return x.put(cells, torch.as_tensor(update))


def slice_by_size(x, begin, size):
    for axis, (start, count) in enumerate(zip(begin.tolist(), size.tolist(), strict=True)):
        x = x.narrow(axis, start, x.shape[axis] - start % x.shape[axis] if count == -1 else count)
    return x


def concat(values, axis, interleave):
    if not interleave:
        return torch.cat(values, axis)
    return torch.stack(
        [row for rows in zip(*(value.unbind(axis) for value in values), strict=True) for row in rows], axis
    )


def pad(x, pad, mode="constant", constant_val=0.0):
    for axis, pair in enumerate(pad.reshape(-1, 2).tolist(), -len(pad) // 2):
        rows = x.movedim(axis, -1)
        longer = F.pad(rows.reshape(1, -1, x.shape[axis]), pair, mode, constant_val if mode == "constant" else None)
        x = longer.reshape(*rows.shape[:-1], -1).movedim(-1, axis)
    return x


def reverse_sequence(x, lengths, seq_axis, batch_axis):
    rows = x.movedim((batch_axis, seq_axis), (0, 1))
    turned = [torch.cat([row[:length].flip(0), row[length:]]) for row, length in zip(rows, lengths, strict=True)]
    return torch.stack(turned).movedim((0, 1), (batch_axis, seq_axis))


def by_offset(x, blocks):
    """The cells at each place within a block, rows first."""
    return [x[..., row :: blocks[0], column :: blocks[1]] for row, column in itertools.product(*map(range, blocks))]


def into_space(x, axis, blocks):
    parts = x.chunk(math.prod(blocks), axis)
    result = torch.zeros(*parts[0].shape[:2], x.shape[2] * blocks[0], x.shape[3] * blocks[1])
    for cells, part in zip(by_offset(result, blocks), parts, strict=True):
        cells.copy_(part)
    return result


def gather(x, indices, axis, batch_dims):
    axis, indices = axis % x.ndim, torch.as_tensor(indices)
    if batch_dims:
        return torch.stack([gather(*each, axis - 1, batch_dims - 1) for each in zip(x, indices, strict=True)])
    return x.index_select(axis, indices.flatten()).reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def gather_nd(x, indices, batch_dims=0):
    if batch_dims:
        return torch.stack([gather_nd(*each, batch_dims - 1) for each in zip(x, indices, strict=True)])
    return x[indices.unbind(-1)]


COMBINE = {"update": lambda old, new: new, "max": torch.maximum, "min": torch.minimum} | {
    mode: getattr(torch, mode) for mode in ("add", "sub", "mul", "div")
}


def scattering(take):
    """Updates go one at a time to the cells that `take` would gather."""

    def scatter(data, indices, updates, mode="add", **axis):
        cells, result = take(torch.arange(data.numel()).reshape(data.shape), indices, **axis), data.flatten().clone()
        for cell, update in zip(cells.flatten(), updates.flatten(), strict=True):
            result[cell] = COMBINE[mode](result[cell], update)
        return result.reshape(data.shape)

    return scatter


def scaled_size(x, scale_factor_height=1, scale_factor_width=1):
    return [int(x.shape[2] * scale_factor_height), int(x.shape[3] * scale_factor_width)]


def read_at(x, rows, columns, padding="border", mode="bilinear", corners=True):
    """Samples at positions in cells."""
    shares = [
        (2 * at + 1 - int(corners)) / (size - corners) - 1 for at, size in ((columns, x.shape[3]), (rows, x.shape[2]))
    ]
    grid = torch.stack(torch.broadcast_tensors(*shares), -1).float()
    return F.grid_sample(x, grid.expand(len(x), *grid.shape[-3:]), mode, padding, corners)


def resize_bilinear(x, target_size_height, target_size_width, sampling_mode="DEFAULT"):
    counts = [target_size_height, target_size_width]
    if sampling_mode in ("STRICT_ALIGN_CORNERS", "UNALIGN_CORNERS"):
        return F.interpolate(x, counts, mode="bilinear", align_corners=sampling_mode != "UNALIGN_CORNERS")

    def grid(size, count):
        if sampling_mode == "DEFAULT":
            return torch.linspace(0, size - size / count, count)
        margin = (size - 1) / count / 2 if sampling_mode == "OFFSET_CORNERS" or count == 1 else 0
        return torch.linspace(margin, size - 1 - margin, count)

    rows, columns = map(grid, x.shape[2:], counts)
    return read_at(x, rows[:, None], columns)


def resize(x, shape, resized_dims, sampling_mode="DEFAULT"):
    width = resize_bilinear(
        x.reshape(1, -1, 1, x.shape[3]).expand(-1, -1, 2, -1), 1, int(shape[-1]) or x.shape[3], sampling_mode
    )
    x = width.reshape(*x.shape[:3], -1)
    return resize(x.mT, shape[:-1], 1, sampling_mode).mT if resized_dims == 2 else x


def resample(x, coordinates, sampling_mode, padding_mode, padding_value, coordinates_mode, align_corners):
    sizes = torch.tensor([x.shape[3], x.shape[2]])
    if coordinates_mode != "unnormalized":
        shares = coordinates if coordinates_mode == "normalized_zero_to_one" else (coordinates + 1) / 2
        coordinates = shares * (sizes - 1) if align_corners else shares * sizes - 0.5
    padding = {"constant": "zeros", "border": "border"}.get(padding_mode, "reflection")
    columns, rows = coordinates.unbind(-1)
    return (
        read_at(x - padding_value, rows, columns, padding, sampling_mode, padding_mode != "symmetric") + padding_value
    )


def affine(x, transform_matrix, output_height, output_width, **modes):
    matrices = transform_matrix.reshape(-1, 2, 3).expand(len(x), 2, 3)
    return F.grid_sample(
        x, F.affine_grid(matrices, [*x.shape[:2], output_height, output_width], True), align_corners=True
    )


def crop_resize(x, target_height, target_width, roi=None, boxes=None, box_indices=None, **modes):
    def crops(top, left, bottom, right):
        rows, columns = torch.linspace(top, bottom, target_height), torch.linspace(left, right, target_width)
        return read_at(x, rows[:, None] * (x.shape[2] - 1), columns * (x.shape[3] - 1))

    if roi is None:
        return torch.stack([crops(*box)[image] for box, image in zip(boxes, box_indices, strict=True)])
    return torch.stack([crops(*row[-4:])[row[:1].long() if len(row) == 5 else ...] for row in roi.flatten(1)])


def quantize(input, scale, output_dtype, zero_point=0, axis=0):
    dtype = getattr(torch, output_dtype)
    levels = (input / channel(scale, input, axis)).round() + channel(zero_point, input, axis)
    return levels.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)


def dequantize(input, scale, zero_point=0, axis=0):
    return (input.float() - channel(zero_point, input, axis)) * channel(scale, input, axis)


def spread(blocks, shape):
    for axis, size in enumerate(shape):
        blocks = blocks.repeat_interleave(size // blocks.shape[axis], axis)
    return blocks


def lut_to_dense(indices, lut, vector_axis=0):
    chosen = indices.long()[..., None, None]
    vectors = spread(lut, indices.shape).take_along_dim(chosen, -2).squeeze(-2)
    return concat(vectors.unbind(-1), vector_axis, interleave=True)


RENAMED = {
    "equal": "eq",
    "real_div": "div",
    "floor_div": "floor_divide",
    "mod": "remainder",
    "non_zero": "nonzero",
    "identity": "clone",
}
UNARY = (
    "abs acos asin atan atanh ceil cos cosh erf exp exp2 floor identity logical_not non_zero "
    "relu round sigmoid sign sin sinh sqrt square tan tanh"
)
BINARY = (
    "add sub mul real_div floor_div mod pow maximum minimum equal not_equal "
    "greater greater_equal less less_equal logical_and logical_or logical_xor"
)
ORACLES = {
    **{kind: of_x(getattr(torch, RENAMED.get(kind, kind))) for kind in UNARY.split()},
    **{kind: of_pair(getattr(torch, RENAMED.get(kind, kind))) for kind in BINARY.split()},
    **{kind: of_x(getattr(F, kind)) for kind in ("relu6", "silu", "softplus", "softsign")},
    **{
        function.__name__: function
        for function in (
            gelu,
            one_hot,
            cumsum,
            layer_norm,
            conv,
            conv_quantized,
            conv_transpose,
            l2_pool,
            slice_by_index,
            slice_update,
            slice_by_size,
            concat,
            pad,
            reverse_sequence,
            gather,
            gather_nd,
            resize_bilinear,
            resize,
            resample,
            affine,
            crop_resize,
            quantize,
            dequantize,
        )
    },
    "log": lambda x, epsilon=1e-45: (x + epsilon).log(),
    "rsqrt": lambda x, epsilon=1e-12: (x + epsilon).rsqrt(),
    "inverse": lambda x, epsilon=1e-4: (x + epsilon).reciprocal(),
    "leaky_relu": lambda x, alpha: F.leaky_relu(x, alpha),
    "elu": lambda x, alpha: F.elu(x, alpha),
    "prelu": lambda x, alpha: F.prelu(x, alpha),
    "thresholded_relu": lambda x, alpha: F.threshold(x, alpha, 0),
    "threshold": lambda x, alpha: x.clamp(min=alpha),
    "clip": lambda x, alpha, beta: x.clamp(alpha, beta),
    "clamped_relu": lambda x, alpha, beta: F.leaky_relu(x, alpha).clamp(max=beta),
    "linear_activation": lambda x, alpha, beta: x * alpha + beta,
    "scaled_tanh": lambda x, alpha, beta: (x * beta).tanh() * alpha,
    "sigmoid_hard": lambda x, alpha, beta: F.hardtanh(x * alpha + beta, 0, 1),
    "softplus_parametric": lambda x, alpha, beta: F.softplus(x * channel(beta, x)) * channel(alpha, x),
    "cast": lambda x, dtype: x.to(getattr(torch, dtype.replace("fp", "float"))),
    "select": lambda cond, a, b: torch.where(cond, a, b),
    "shape": lambda x: torch.tensor(x.shape),
    "fill": lambda shape, value=0.0: torch.full(shape.tolist(), value),
    "fill_like": lambda ref_tensor, value=0.0: torch.full(ref_tensor.shape, value),
    "range_1d": lambda start, end, step: torch.tensor(range(start, end, step), dtype=int),
    "reduce_sum": reducing(torch.sum),
    "reduce_mean": reducing(torch.mean),
    "reduce_prod": reducing(product),
    "reduce_max": reducing(torch.amax),
    "reduce_min": reducing(torch.amin),
    "reduce_log_sum_exp": reducing(torch.logsumexp),
    "reduce_log_sum": reducing(lambda x, *how: x.sum(*how).log()),
    "reduce_sum_square": reducing(lambda x, *how: x.square().sum(*how)),
    "reduce_l1_norm": reducing(lambda x, *how: torch.linalg.vector_norm(x, 1, *how)),
    "reduce_l2_norm": reducing(lambda x, *how: torch.linalg.vector_norm(x, 2, *how)),
    "reduce_argmax": lambda x, axis=-1, keep_dims=False: x.argmax(axis, keep_dims),
    "reduce_argmin": lambda x, axis=-1, keep_dims=False: x.argmin(axis, keep_dims),
    "softmax": lambda x, axis=-1: x.softmax(axis),
    "argsort": lambda x, axis=-1, ascending=False: x.argsort(axis, not ascending),
    "topk": lambda x, k=1, axis=-1, ascending=False: tuple(x.topk(k, axis, not ascending)),
    "instance_norm": lambda x, gamma=None, beta=None, epsilon=1e-5: F.instance_norm(
        x, weight=gamma, bias=beta, eps=epsilon
    ),
    "batch_norm": lambda x, mean, variance, gamma=None, beta=None, epsilon=1e-5: F.batch_norm(
        x, mean, variance, gamma, beta, eps=epsilon
    ),
    "l2_norm": lambda x, epsilon=1e-6: x * (x.square().sum((-3, -2, -1), True) + epsilon).rsqrt(),
    "local_response_norm": lambda x, **settings: F.local_response_norm(x, **settings),
    "linear": lambda x, weight, bias=None: F.linear(x, weight, bias),
    "matmul": lambda x, y, transpose_x, transpose_y: (x.mT if transpose_x else x) @ (y.mT if transpose_y else y),
    "einsum": lambda values, equation: torch.einsum(equation, *values),
    "scaled_dot_product_attention": F.scaled_dot_product_attention,
    "max_pool": pooling("max", -math.inf),
    "avg_pool": pooling("avg", 0.0),
    "rnn": recurrent(torch.nn.RNN, [0]),
    "gru": recurrent(torch.nn.GRU, [0, 2, 1]),
    "lstm": recurrent(torch.nn.LSTM, [0, 1, 3, 2]),
    "reshape": lambda x, shape: x.reshape(shape.tolist()),
    "reshape_like": lambda x, ref_tensors, **bounds: x.reshape(*ref_tensors[0].shape[1:], *ref_tensors[1].shape[:-1]),
    "expand_dims": lambda x, axes: x.unsqueeze(*axes.tolist()),
    "squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(axes.tolist()),
    "flatten2d": lambda x, axis=1: x[None].flatten(axis % x.ndim + 1).flatten(0, -2),
    "transpose": lambda x, perm: x.permute(perm.tolist()),
    "reverse": lambda x, axes=None: x.flip(list(range(x.ndim)) if axes is None else axes.tolist()),
    "tile": lambda x, reps: x.repeat(reps.tolist()),
    "band_part": lambda x, lower=-1, upper=-1: x.triu(-lower if lower >= 0 else -9).tril(upper if upper >= 0 else 9),
    "crop": lambda x, crop_height, crop_width: padded(x, [(-crop_height).tolist(), (-crop_width).tolist()]),
    "pixel_shuffle": lambda x, upscale_factor: F.pixel_shuffle(x, upscale_factor),
    "pixel_unshuffle": lambda x, downscale_factor: F.pixel_unshuffle(x, downscale_factor),
    "space_to_depth": lambda x, block_size: torch.cat(by_offset(x, [block_size] * 2), 1),
    "depth_to_space": lambda x, block_size: into_space(x, 1, [block_size] * 2),
    "space_to_batch": lambda x, block_shape, paddings: torch.cat(
        by_offset(padded(x, paddings.tolist()), block_shape.tolist())
    ),
    "batch_to_space": lambda x, block_shape, crops: padded(into_space(x, 0, block_shape.tolist()), (-crops).tolist()),
    "split": lambda x, axis, split_sizes=None, num_splits=0: (
        x.chunk(num_splits, axis) if num_splits else x.split(split_sizes.tolist(), axis)
    ),
    "stack": lambda values, axis: torch.stack([torch.as_tensor(value) for value in values], axis),
    "sliding_windows": lambda x, axis, size, stride=1: x.unfold(axis, size, stride).movedim(-1, axis % x.ndim + 1),
    "gather_along_axis": lambda x, indices, axis: x.gather(axis, indices),
    "scatter": scattering(lambda cells, indices, axis: cells.index_select(axis, indices)),
    "scatter_along_axis": scattering(lambda cells, indices, axis: cells.gather(axis, indices)),
    "scatter_nd": scattering(gather_nd),
    "upsample_nearest_neighbor": lambda x, **factors: F.interpolate(x, scaled_size(x, **factors)),
    "upsample_bilinear": lambda x, align_corners=True, **factors: F.interpolate(
        x, scaled_size(x, **factors), mode="bilinear", align_corners=align_corners
    ),
    "resize_nearest_neighbor": lambda x, **sizes: F.interpolate(x, list(sizes.values()), mode="nearest-exact"),
    "constexpr_affine_dequantize": lambda quantized_data, **operands: dequantize(quantized_data, **operands),
    "constexpr_cast": lambda source_val, output_dtype: torch.as_tensor(source_val).float(),
    "constexpr_blockwise_shift_scale": lambda data, scale, offset=None: (
        spread(scale, data.shape) * (data.float() - (0 if offset is None else spread(offset, data.shape)))
    ),
    "constexpr_lut_to_dense": lut_to_dense,
    "constexpr_sparse_to_dense": lambda nonzero_data, mask: torch.zeros(mask.shape).masked_scatter(
        mask.bool(), nonzero_data
    ),
}
TENSORS_EVEN_AS_SCALARS = {"x", "y", "a", "b", "cond", "indices", "ref_tensor"}


def for_torch(param, value):
    if isinstance(value, tuple):
        return tuple(for_torch(param, each) for each in value)
    if value.ndim == 0 and param not in TENSORS_EVEN_AS_SCALARS:
        return value.item()
    return torch.from_numpy(value.astype(np.int64) if value.dtype == np.int32 else value.copy())


@pytest.mark.parametrize("kind", ORACLES)
def test_op_agrees_with_torch(kind):
    for seed in SEEDS:
        operands = operands_for(kind, seed)
        results = ORACLES[kind](**{param: for_torch(param, value) for param, value in arrays(operands).items()})
        expected = tuple(each.detach().numpy() for each in (results if isinstance(results, tuple) else [results]))
        try:
            assert_gives(kind, operands, expected)
        except AssertionError as error:
            error.add_note(f"seed {seed}")
            raise
