"""Cases for the rewrites of convolutions and resizes, and into them."""

from .case import DML, HLSL, ORIN, Case, Families, Random, image, lacking, pick, sizes


def with_bias(c: Case, outputs: int) -> list[str]:
    return pick(c.rng, [], [c.weights(outputs)])


def padded_window(rng: Random) -> Case:
    c = Case(rng, [], pick(rng, 11, 18))
    before, after = sizes(rng, 2, 0, 2), sizes(rng, 2, 0, 1)
    x = c.input([2, 3, 7, 8], (0, 2))
    x = c.node("Pad", pick(rng, x, c.node("Relu", x)), c.constant([0, 0, *before, 0, 0, *after]))
    window = {"kernel_shape": [4, 3], "strides": sizes(rng, 2, 1, 2), "pads": pick(rng, [0] * 4, [1, 0, 0, 1])}
    op = pick(rng, "Conv", "Conv", "MaxPool", "AveragePool")
    c.node(op, x, *([c.weights(2, 3, 4, 3)] if op == "Conv" else []), **window)
    return c.done(4)


def dilated(rng: Random, dilations: list[int], side: int) -> Case:
    c = Case(rng, ORIN, pick(rng, 11, 17))
    groups = pick(rng, 1, 2)
    inputs = [c.input([1, 4, side, side + 1], ()), c.weights(6, 4 // groups, 3, 3), *with_bias(c, 6)]
    c.node("Conv", *inputs, dilations=dilations, pads=dilations * 2, group=groups)
    return c.done(4)


def strided(rng: Random) -> Case:
    c = Case(rng, HLSL, pick(rng, 11, 17))
    stride = pick(rng, 5, 8)
    inputs = [c.input([2, 2, *sizes(rng, 2, 20, 40)], (0,)), c.weights(3, 2, *sizes(rng, 2, 4, 11)), *with_bias(c, 3)]
    c.node("Conv", *inputs, strides=[stride, stride], pads=sizes(rng, 4, 0, 3))
    return c.done(4)


def many_channels(rng: Random) -> Case:
    channels, groups = pick(rng, (9, 1), (20, 1), (12, 12), (24, 6))
    c = Case(rng, lacking(Conv={"requires": ["max_dim(0, 7)"]}), 13)
    outputs = groups * 2
    inputs = [c.input([2, channels, 5, 6]), c.weights(outputs, channels // groups, 3, 2), *with_bias(c, outputs)]
    c.node("Conv", *inputs, group=groups)
    return c.done(4)


def channel_parts(rng: Random) -> Case:
    c = Case(rng, lacking("Slice", "Split"), 13)
    y = c.node("Conv", c.input([2, 3, 5, 6]), c.weights(7, 3, 3, 3), *with_bias(c, 7))
    if rng.random() < 0.5:
        c.node("Concat", *reversed(c.outputs(2, "Split", y, c.constant([2, 5]), axis=pick(rng, 1, -3))), axis=1)
    else:
        c.node("Slice", y, c.constant([pick(rng, 0, 2, -5)]), c.constant([pick(rng, 5, 99, -1)]), c.constant([1]))
    return c.done(4)


def same_deconvolution(rng: Random) -> Case:
    c = Case(rng, DML, 17)
    inputs = [c.input([2, 2, 5, 6], (0, 2)), c.weights(2, 3, *sizes(rng, 2, 3, 5))]
    c.node("ConvTranspose", *inputs, strides=sizes(rng, 2, 2, 3), auto_pad=pick(rng, "SAME_UPPER", "SAME_LOWER"))
    return c.done(4)


def shuffle(rng: Random) -> Case:
    c = Case(rng, ORIN, 13)
    groups, members = sizes(rng, 2, 2, 4)
    x = c.node("Reshape", c.input([2, groups * members, 3, 5], ()), c.constant([2, groups, members, 3, 5]))
    c.node("Reshape", c.node("Transpose", x, perm=[0, 2, 1, 3, 4]), c.constant([2, -1, 3, 5]))
    return c.done(4)


def dense(c: Case, x: str, inputs: int, outputs: int) -> str:
    if c.rng.random() < 0.3:
        return c.node("MatMul", x, c.weights(inputs, outputs))
    turned = pick(c.rng, 0, 1)
    weights = c.weights(outputs, inputs) if turned else c.weights(inputs, outputs)
    return c.node("Gemm", x, weights, *with_bias(c, outputs), transB=turned)


def classifier(rng: Random, ends_as_image: bool) -> Case:
    c = Case(rng, ORIN, 13)
    side = pick(rng, 1, 3)
    x = c.node("Flatten", c.node("Relu", c.input([2, 4, side, side], ())))
    width = 4 * side * side
    for _ in range(pick(rng, 0, 1, 2) if side > 1 else 1):
        x, width = c.node(pick(rng, "Relu", "Sigmoid"), dense(c, x, width, 6)), 6
    y = dense(c, x, width, 5)
    if ends_as_image:
        c.node("Reshape", y, c.constant([2, 5, 1, 1]))
    return c.done(4 if ends_as_image else 2)


def enlargement(rng: Random, mode: str, shape: list[int], factors: list[int]) -> Case:
    c = Case(rng, ORIN, pick(rng, 13, 18))
    coordinates = pick(rng, "half_pixel", "pytorch_half_pixel")
    scales = [c.constant([1, 1, *factors], "float32")]
    given = pick(rng, scales, ["", c.constant([*shape[:2], shape[2] * factors[0], shape[3] * factors[1]])])
    c.node("Resize", c.input(shape, ()), "", *given, mode=mode, coordinate_transformation_mode=coordinates)
    return c.done(4)


def repetition(rng: Random) -> Case:
    if rng.random() < 0.5:
        return enlargement(rng, "linear", [2, 3, 1, 1], sizes(rng, 2, 5, 70))
    return enlargement(rng, "nearest", [1, 2, 2, 3], [pick(rng, 2, 40), 64])


FAMILIES: Families = {
    "classifier-by-convolution": lambda rng: classifier(rng, False),
    "convolution-by-taps": lambda rng: dilated(rng, sizes(rng, 2, 3, 20), 25),
    "convolution-over-blocks": strided,
    "convolve-each-part": channel_parts,
    "drop-unused-taps": lambda rng: dilated(rng, [pick(rng, 1, 36), 40], 9),
    "excitation-by-convolution": lambda rng: classifier(rng, True),
    "explicit-padding": same_deconvolution,
    "interpolate-by-filter": lambda rng: enlargement(rng, "linear", image(rng, 1, 5), sizes(rng, 2, 5, 17)),
    "merge-padding": padded_window,
    "resize-by-repetition": repetition,
    "shuffle-by-convolution": shuffle,
    "split-convolution-inputs": many_channels,
}
