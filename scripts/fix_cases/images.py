"""Cases for the rewrites of pools, channels, broadcasts and shapes."""

from collections.abc import Callable, Sequence

import numpy as np

from .case import DML, HLSL, ORIN, XAVIER, Case, Families, Random, image, lacking, pick, sizes


def spatial_reduction(rng: Random, pool: str, reduction: str) -> Case:
    c = Case(rng, XAVIER, pick(rng, 11, 13, 18))
    x = c.input(image(rng, 1, 90))
    if rng.random() < 0.5:
        c.node(pool, x)
    else:
        c.with_axes(reduction, x, pick(rng, [2, 3], [-1, -2], [2], [-1]), 18)
    return c.done(4)


def large_max_pool(rng: Random) -> Case:
    c = Case(rng, ORIN, pick(rng, 10, 17))
    kernel = [*sizes(rng, 1, 9, 25), *sizes(rng, 1, 1, 25)]
    pads = [int(rng.integers(k)) for k in kernel * 2]
    shape = [1, 2, *(max(k - pads[i] - pads[i + 2], 1) + int(rng.integers(12)) for i, k in enumerate(kernel))]
    c.node("MaxPool", c.input(shape, (2, 3)), kernel_shape=kernel, pads=pads, strides=sizes(rng, 2, 1, 3))
    return c.done(4)


def reduction(rng: Random, arguments: list[str], *ops: str) -> Case:
    c = Case(rng, arguments, pick(rng, 13, 18))
    axes = pick(rng, [1], [-1], [1, 2], [0, 1], [1, 3])
    keep = pick(rng, 0, 1)
    c.with_axes(pick(rng, *ops), c.node("Sigmoid", c.input(image(rng))), axes, 18, keepdims=keep)
    return c.done(4 if keep else 4 - len(axes))


def deconvolution(rng: Random, arguments: list[str]) -> Case:
    c = Case(rng, arguments, pick(rng, 9, 11, 17))
    is_free = arguments == HLSL
    groups, stride = pick(rng, 1, 2) if is_free else 1, pick(rng, 1, 2, 2, 3, 4)
    kernel = sizes(rng, 2, 1 if is_free else 3, 6)
    pads = [int(rng.integers(k)) for k in kernel * 2]
    extra = [int(rng.integers(stride if is_free else min(stride, pad + 1))) for pad in pads[2:]]
    inputs = [c.input([2, 2 * groups, *sizes(rng, 2, 7, 10)], (0, 2, 3)), c.weights(2 * groups, 3, *kernel)]
    inputs += pick(rng, [], [c.weights(3 * groups)])
    dilations = sizes(rng, 2, 1, 2 if is_free else 1)
    attributes = {"kernel_shape": kernel, "strides": [stride] * 2, "pads": pads, "dilations": dilations}
    c.node("ConvTranspose", *inputs, group=groups, output_padding=extra, **attributes)
    return c.done(4)


def wide_convolution(rng: Random) -> Case:
    c = Case(rng, ORIN, 17)
    outputs, kernel = int(rng.integers(8193, 20000)), pick(rng, 1, 2)
    c.node("Conv", c.input([1, 2, 3, 3]), c.weights(outputs, 2, kernel, kernel), *pick(rng, [], [c.weights(outputs)]))
    return c.done(4)


def blocks(rng: Random, arguments: list[str]) -> Case:
    c = Case(rng, arguments, 13)
    block, (batch, channels, height, width) = pick(rng, 2, 3), image(rng)
    if rng.random() < 0.6:
        x = c.input([batch, channels * block * block, height, width])
        c.node("DepthToSpace", x, blocksize=block, mode=pick(rng, "DCR", "CRD"))
    else:
        c.node("SpaceToDepth", c.input([batch, channels, height * block, width * block]), blocksize=block)
    return c.done(4)


def channel_constant(rng: Random, after_convolution: bool) -> Case:
    c = Case(rng, XAVIER, pick(rng, 9, 13, 17))
    x = c.input([2, 4, 5, 6])
    if after_convolution:
        groups = pick(rng, 1, 2)
        x = c.node("Conv", x, c.weights(4, 4 // groups, 3, 3), *pick(rng, [], [c.weights(4)]), group=groups)
    op = pick(rng, "Add", "Div", "Mul", "Sub")
    operands = [x, c.weights(*pick(rng, [], [1], [4, 1, 1], [1, 4, 1, 1]), positive=True)]
    c.node(op, *(operands if op == "Div" or rng.random() < 0.5 else operands[::-1]))
    return c.done(4)


def division(rng: Random) -> Case:
    c = Case(rng, [*ORIN, "--runtime-version", "8.6"], 17)
    shape = image(rng)
    c.node("Div", c.input(shape, ()), c.weights(*pick(rng, [], shape), positive=True))
    return c.done(4)


def negation(rng: Random) -> Case:
    c = Case(rng, ORIN, 17)
    c.node("Neg", c.input(image(rng)))
    return c.done(4)


def broadcast(rng: Random, version: str) -> Case:
    c = Case(rng, [*XAVIER, "--runtime-version", version], pick(rng, 10, 11, 13, 17))
    n, channels, height, width = large = image(rng, 2, 70 if version == "8.4" else 26)
    small = pick(rng, [n, channels, 1, 1], [n, 1, 1, 1], [n, channels, height, 1], [n, 1, 1, width])
    operands = [c.input(large, ()), c.input(small, ())]
    c.node(pick(rng, "Add", "Max", "Mul"), *pick(rng, operands, operands[::-1]))
    return c.done(4)


def gelu(rng: Random) -> Case:
    c = Case(rng, DML, 20)
    c.node("Gelu", c.input(image(rng)), approximate=pick(rng, "none", "tanh"))
    return c.done(4)


def normalization(rng: Random) -> Case:
    c = Case(rng, lacking("BatchNormalization"), pick(rng, 9, 15))
    shape = image(rng)[: pick(rng, 2, 3, 4)]
    parameters = [c.weights(shape[1], positive=i == 3) for i in range(4)]
    c.node("BatchNormalization", c.input(shape), *parameters, epsilon=pick(rng, 1e-5, 0.1))
    return c.done(len(shape))


def clip(rng: Random) -> Case:
    c = Case(rng, [*HLSL, "--runtime-version", "5.4"], 13)
    low, high = (c.constant(bound, np.float32) for bound in rng.standard_normal(2))
    c.node("Clip", c.input(image(rng)), *pick(rng, [low], [low, high], ["", high]))
    return c.done(4)


def half_precision(rng: Random) -> Case:
    c = Case(rng, HLSL, 17, np.float16)
    x = c.input([2, 5, 5])
    op = pick(rng, "Add", "MatMul", "Mul", "Softmax")
    c.node(op, x, *([] if op == "Softmax" else [c.weights(5, 5)]))
    return c.done(3)


def squeeze(rng: Random) -> Case:
    c = Case(rng, HLSL, pick(rng, 11, 13, 17))
    op, axis, shape = pick(rng, "Squeeze", "Unsqueeze"), pick(rng, 0, 1, -1), sizes(rng, 3, 2, 5)
    if op == "Squeeze":
        shape[axis] = 1
    c.with_axes(op, c.input(shape, (0,) if shape[0] > 1 else (1,)), [axis], 13)
    return c.done(2 if op == "Squeeze" else 4)


def allowzero(rng: Random) -> Case:
    c = Case(rng, DML, pick(rng, 14, 20))
    shape = image(rng)
    c.node("Reshape", c.input(shape), c.constant(pick(rng, [-1, shape[3]], [shape[1], -1])), allowzero=1)
    return c.done(2)


def resize(rng: Random) -> Case:
    c = Case(rng, ORIN, pick(rng, 13, 18))
    shape = image(rng)
    wanted = np.multiply(shape, [1, 1, *sizes(rng, 2, 1, 4)])
    mode, coordinates, rounding = pick(
        rng,
        ("nearest", "asymmetric", "floor"),
        ("nearest", "half_pixel", "round_prefer_ceil"),
        ("linear", "half_pixel", "floor"),
        ("linear", "pytorch_half_pixel", "floor"),
    )
    x = c.input(shape, ())
    c.node(
        "Resize",
        x,
        "",
        "",
        c.constant(wanted),
        mode=mode,
        coordinate_transformation_mode=coordinates,
        nearest_mode=rounding,
    )
    return c.done(4)


def triangle(rng: Random) -> Case:
    c = Case(rng, DML, 17)
    shape = sizes(rng, pick(rng, 5, 6), 1, 4)
    c.node("Trilu", c.input(shape, (0, 4)), *pick(rng, [], [c.constant(rng.integers(-1, 2))]), upper=pick(rng, 0, 1))
    return c.done(len(shape))


def product(rng: Random) -> Case:
    c = Case(rng, DML, pick(rng, 13, 17))
    batch = sizes(rng, pick(rng, 3, 4), 2, 4)
    first, second = ([size if rng.random() < 0.75 else 1 for size in batch] for _ in range(2))
    rows, inner, columns = sizes(rng, 3, 5, 7)
    second = second[pick(rng, 0, 0, 1, len(batch)) :]
    c.node("MatMul", c.input([*first, rows, inner], (0, len(batch))), c.input([*second, inner, columns], ()))
    return c.done(len(batch) + 2)


def shape_arithmetic(rng: Random, open_axes: Sequence[int]) -> Case:
    c = Case(rng, [], pick(rng, 13, 17))
    x = c.input([int(size) for size in rng.permutation([2, 3, 5, 7])], open_axes)
    shape = c.node("Shape", x)
    first, second, *others = (
        c.node("Gather", shape, c.constant([axis])) for axis in pick(rng, [0, 1, 2, 3], [0, 3, 1, 2], [1, 0, 2, 3])
    )
    c.node("Reshape", x, c.node("Concat", first, second, c.node("Mul", *others), axis=0))
    return c.done(3)


def open_shape_arithmetic(rng: Random) -> Case:
    while True:
        c = shape_arithmetic(rng, (0, 2))
        if c.model.graph.input[0].type.tensor_type.shape.dim[0].dim_param:
            return c


def no_ops(rng: Random) -> Case:
    """Among them are nodes that keep the shape and yet move the data."""
    c = Case(rng, [], 17)
    x = c.input([3, 3])
    steps: list[Callable[[str], str]] = [
        lambda t: c.node(pick(rng, "Identity", "Dropout", "Sum", "Tanh"), t),
        lambda t: c.node("Concat", t, axis=0),
        lambda t: c.node("Cast", t, to=1),
        lambda t: c.node("Pad", t, c.constant(pick(rng, [0, 0, 0, 0], [0, 1, 0, -1]))),
        lambda t: c.node("Transpose", t, perm=pick(rng, [0, 1], [1, 0])),
        lambda t: c.node("Slice", t, *(c.constant([v]) for v in pick(rng, [0, 9, 1, 1], [-1, -9, 1, -1]))),
    ]
    for _ in range(5):
        x = pick(rng, *steps)(x)
    return c.done(2)


FAMILIES: Families = {
    "as-reshape": squeeze,
    "blocks-by-convolution": lambda rng: blocks(rng, ORIN),
    "blocks-by-transposition": lambda rng: blocks(rng, lacking("DepthToSpace", "SpaceToDepth")),
    "chain-max-pools": large_max_pool,
    "channel-scale": lambda rng: channel_constant(rng, False),
    "clip-by-extremes": clip,
    "compute-in-float": half_precision,
    "constant-shape": open_shape_arithmetic,
    "crop-deconvolution": lambda rng: deconvolution(rng, ORIN),
    "deconvolution-by-phases": lambda rng: deconvolution(rng, HLSL),
    "drop-allowzero": allowzero,
    "enlarge-by-deconvolution": lambda rng: broadcast(rng, "7.1"),
    "enlarge-by-resize": lambda rng: broadcast(rng, "8.4"),
    "extreme-by-halves": lambda rng: reduction(
        rng, lacking("ReduceMax", "ReduceMin", "MaxPool"), "ReduceMax", "ReduceMin"
    ),
    "extreme-by-pool": lambda rng: reduction(rng, lacking("ReduceMax", "ReduceMin", "Slice"), "ReduceMax", "ReduceMin"),
    "fold": lambda rng: shape_arithmetic(rng, (0,)),
    "fold-into-convolution": lambda rng: channel_constant(rng, True),
    "lower-product-rank": product,
    "lower-triangle-rank": triangle,
    "maximum-by-pools": lambda rng: spatial_reduction(rng, "GlobalMaxPool", "ReduceMax"),
    "mean-by-pools": lambda rng: spatial_reduction(rng, "GlobalAveragePool", "ReduceMean"),
    "negate-by-product": negation,
    "no-op": no_ops,
    "reciprocal": division,
    "reduce-by-sum": lambda rng: reduction(rng, HLSL, "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"),
    "resize-by-scales": resize,
    "split-convolution": wide_convolution,
    "write-out-gelu": gelu,
    "write-out-normalization": normalization,
}
