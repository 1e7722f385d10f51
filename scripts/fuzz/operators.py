"""Recipes that each add one shape-changing operator, with the shape arithmetic that exporters put around it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from builder import Builder, Tensor
from onnx import TensorProto

Recipe = Callable[[Builder, Tensor], str]
RECIPES: list[Recipe] = []
INT64_MAX = 2**63 - 1


class DoesNotApplyError(Exception):
    """The recipe needs another kind of tensor."""


def recipe(function: Recipe) -> Recipe:
    RECIPES.append(function)
    return function


def needs(condition: bool) -> None:
    if not condition:
        raise DoesNotApplyError


def any_axis(b: Builder, x: Tensor) -> int:
    needs(x.rank > 0)
    return b.random.randrange(-x.rank, x.rank)


def dim(b: Builder, x: Tensor, axis: int) -> str:
    """One dim of `x`, as a list of one."""
    return b.node("Gather", b.node("Shape", x.name), b.constant([axis]))


def scalar(b: Builder, value: str) -> str:
    return b.node("Squeeze", value)


def float_chain(b: Builder, value: str) -> str:
    result = b.node("Cast", value, to=TensorProto.FLOAT)
    for _ in range(b.random.randint(1, 2)):
        op = b.random.choice(["Mul", "Div", "Div", "Add", "Sub"])
        result = b.node(op, result, b.constant(b.random.choice([0.5, 2, 3, 1.5, 0.7, 1.3, 1 / 3, 1, 7]), np.float32))
    result = b.node(b.random.choice(["Floor", "Ceil", "Round", "Identity"]), result)
    return b.node("Cast", result, to=TensorProto.INT64)


def computed(b: Builder, depth: int = 2) -> str:
    """A list of one integer that follows from the shapes so far."""
    if depth == 0 or b.random.random() < 0.2:
        source = b.random.choice(b.tensors)
        return dim(b, source, any_axis(b, source))
    value = computed(b, depth - 1)
    number = b.constant([b.random.choice([1, 2, 2, 3, 4, 7, -2])])
    kind = b.random.random()
    if kind < 0.55:
        return b.node(b.random.choice(["Add", "Sub", "Mul", "Div", "Div", "Mod", "Min", "Max"]), value, number)
    if kind < 0.75:
        return b.node(b.random.choice(["Add", "Sub", "Min", "Max", "Div", "Mod"]), value, computed(b, 0))
    if kind < 0.8:
        return b.node(b.random.choice(["Neg", "Abs"]), value)
    if kind < 0.88:
        return b.node(
            "Where", b.node(b.random.choice(["Less", "Equal", "Greater"]), value, number), value, computed(b, 0)
        )
    return float_chain(b, value)


def number_or_computed(b: Builder, choices: list[int]) -> str:
    return computed(b) if b.random.random() < 0.4 else b.constant([b.random.choice(choices)])


def joined(b: Builder, parts: list[str]) -> str:
    return b.node("Concat", *parts, axis=0)


def window(b: Builder, x: Tensor, *, dilates: bool) -> dict[str, Any]:
    needs(3 <= x.rank <= 5)
    count = x.rank - 2
    kernel = [b.random.randint(1, 4) for _ in range(count)]
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": [b.random.randint(1, 3) for _ in kernel]}
    if b.random.random() < 0.2:
        attributes["auto_pad"] = b.random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
        return attributes
    attributes["pads"] = [b.random.randrange(size) for size in kernel * 2]
    if dilates:
        attributes["dilations"] = [b.random.choice([1, 1, 2]) for _ in kernel]
    return attributes


@recipe
def conv(b: Builder, x: Tensor) -> str:
    attributes = window(b, x, dilates=True)
    weights = b.constant(np.ones([b.random.randint(1, 4), x.shape[1], *attributes["kernel_shape"]]), np.float32)
    return b.node("Conv", x.name, weights, **attributes)


@recipe
def conv_transpose(b: Builder, x: Tensor) -> str:
    attributes = window(b, x, dilates=True)
    attributes["output_padding"] = [b.random.randrange(stride) for stride in attributes["strides"]]
    weights = b.constant(np.ones([x.shape[1], b.random.randint(1, 3), *attributes["kernel_shape"]]), np.float32)
    return b.node("ConvTranspose", x.name, weights, **attributes)


@recipe
def pool(b: Builder, x: Tensor) -> str:
    op = b.random.choice(["MaxPool", "AveragePool"])
    attributes = window(b, x, dilates=op == "MaxPool")
    return b.node(op, x.name, ceil_mode=b.random.randint(0, 1), **attributes)


@recipe
def reshape(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x) % x.rank
    entries = [b.constant([0]) if i < axis and b.random.random() < 0.3 else dim(b, x, i) for i in range(x.rank)]
    factor = b.constant([b.random.choice([1, 2, 2, 3, 4])])
    kind = b.random.random()
    if kind < 0.4:
        entries[axis : axis + 1] = [b.node("Div", entries[axis], factor), factor]
    elif kind < 0.7 and axis + 1 < x.rank:
        entries[axis : axis + 2] = [b.node("Mul", entries[axis], entries[axis + 1])]
    else:
        entries = [b.constant([-1]), number_or_computed(b, [1, 2, 3, 4, 6])]
        return b.node("Reshape", x.name, joined(b, entries))
    if b.random.random() < 0.5:
        entries[b.random.randrange(len(entries))] = b.constant([-1])
    return b.node("Reshape", x.name, joined(b, entries))


@recipe
def slice_(b: Builder, x: Tensor) -> str:
    limits = [0, 1, 2, 3, 5, 10, -1, -2, -4, -9, INT64_MAX, -INT64_MAX, 2**31 - 1]
    step = b.constant([b.random.choice([1, 1, 1, 2, 3, -1, -2])])
    return b.node(
        "Slice",
        x.name,
        number_or_computed(b, limits),
        number_or_computed(b, limits),
        b.constant([any_axis(b, x)]),
        step,
    )


@recipe
def pad(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x) % x.rank
    pads = [
        number_or_computed(b, [0, 1, 2, 3, -1, -2]) if i == axis else b.constant([0]) for i in list(range(x.rank)) * 2
    ]
    return b.node("Pad", x.name, joined(b, pads), mode=b.random.choice(["constant", "constant", "reflect", "edge"]))


@recipe
def pad_to_multiple(b: Builder, x: Tensor) -> str:
    """As PyTorch exports it: the pads are pairs from the last axis, reordered by Reshape, Slice and Transpose."""
    size = b.constant([b.random.choice([2, 3, 4, 8])])
    missing = b.node("Mod", b.node("Sub", size, b.node("Mod", dim(b, x, any_axis(b, x)), size)), size)
    pairs = b.node(
        "Reshape", joined(b, [b.constant([0]), missing, b.constant([0] * (2 * x.rank - 2))]), b.constant([-1, 2])
    )
    flipped = b.node("Slice", pairs, b.constant([-1]), b.constant([-INT64_MAX]), b.constant([0]), b.constant([-1]))
    return b.node("Pad", x.name, b.node("Reshape", b.node("Transpose", flipped), b.constant([-1])))


def partner(b: Builder, x: Tensor) -> str:
    return b.random.choice([tensor for tensor in b.tensors if tensor.rank == x.rank]).name


@recipe
def concat(b: Builder, x: Tensor) -> str:
    return b.node("Concat", x.name, partner(b, x), axis=any_axis(b, x))


@recipe
def broadcast(b: Builder, x: Tensor) -> str:
    return b.node(b.random.choice(["Add", "Mul", "Max"]), x.name, b.random.choice(b.tensors).name)


@recipe
def skip_connection(b: Builder, x: Tensor) -> str:
    needs(x.rank == 4)
    stride = b.random.choice([2, 2, 3, 4])
    down = b.node("MaxPool", x.name, kernel_shape=[1, 1], strides=[stride, stride])
    up = b.node("Resize", down, "", b.constant([1, 1, stride, stride], np.float32))
    return b.node("Add", x.name, up) if b.random.random() < 0.5 else b.node("Concat", x.name, up, axis=1)


@recipe
def split(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x)
    if b.random.random() < 0.5:
        first = number_or_computed(b, [1, 2, 3])
        sizes = joined(b, [first, b.node("Sub", dim(b, x, axis), first)])
        return b.random.choice(b.multi("Split", [x.name, sizes], 2, axis=axis))
    count = b.random.randint(2, 4)
    attributes = {"num_outputs": count} if b.opset >= 18 else {}
    return b.random.choice(b.multi("Split", [x.name], count, axis=axis, **attributes))


@recipe
def resize(b: Builder, x: Tensor) -> str:
    needs(x.rank >= 3)
    if b.random.random() < 0.6:
        scales = [1, 1] + [b.random.choice([0.5, 2, 1.5, 0.7, 1.3, 1 / 3, 0.6, 0.9, 3]) for _ in x.shape[2:]]
        return b.node("Resize", x.name, "", b.constant(scales, np.float32))
    sizes = [dim(b, x, 0), dim(b, x, 1)] + [number_or_computed(b, [1, 4, 7]) for _ in x.shape[2:]]
    return b.node("Resize", x.name, "", "", joined(b, sizes))


@recipe
def rearrange(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x)
    op = b.random.choice(["Transpose", "Transpose", "Flatten", "Unsqueeze", "Squeeze"])
    if op == "Transpose":
        return b.node(op, x.name, perm=b.random.sample(range(x.rank), x.rank))
    return b.node(op, x.name, axis=axis) if op == "Flatten" else b.node(op, x.name, b.constant([axis]))


@recipe
def blocks(b: Builder, x: Tensor) -> str:
    needs(x.rank == 4)
    return b.node(b.random.choice(["DepthToSpace", "SpaceToDepth"]), x.name, blocksize=2)


@recipe
def repeat(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x) % x.rank
    counts = [number_or_computed(b, [1, 2, 3]) if i == axis else b.constant([1]) for i in range(x.rank)]
    return b.node(b.random.choice(["Tile", "Expand"]), x.name, joined(b, counts))


@recipe
def reduce(b: Builder, x: Tensor) -> str:
    # ONNX Runtime ignores a negative axis when the input is empty.
    return b.node("ReduceSum", x.name, b.constant([any_axis(b, x) % x.rank]), keepdims=b.random.randint(0, 1))


@recipe
def matmul(b: Builder, x: Tensor) -> str:
    needs(x.rank >= 2)
    if b.random.random() < 0.3:
        return b.node("MatMul", x.name, b.constant(np.ones([x.shape[-1], 3]), np.float32))
    return b.node(
        "MatMul", x.name, b.node("Transpose", partner(b, x), perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    )


@recipe
def gather_range(b: Builder, x: Tensor) -> str:
    limits = [
        scalar(b, number_or_computed(b, [0, 0, 1, -2])),
        scalar(b, computed(b)),
        b.constant(b.random.choice([1, 1, 2, 3, -1])),
    ]
    return b.node("Gather", x.name, b.node("Range", *limits), axis=any_axis(b, x))


@recipe
def constant_of_shape(b: Builder, x: Tensor) -> str:
    count = b.node("ReduceProd", b.node("Slice", b.node("Shape", x.name), b.constant([-2]), b.constant([INT64_MAX])))
    return b.node("ConstantOfShape", joined(b, [b.random.choice([count, computed(b)]), computed(b)]))


@recipe
def top_k(b: Builder, x: Tensor) -> str:
    return b.multi("TopK", [x.name, number_or_computed(b, [1, 2, 5])], 2, axis=any_axis(b, x))[0]


@recipe
def select_by_value(b: Builder, x: Tensor) -> str:
    op = b.random.choice(["NonZero", "Unique", "Compress"])
    if op == "Compress":
        return b.node(op, x.name, b.node("Cast", b.node("Reshape", x.name, b.constant([-1])), to=TensorProto.BOOL))
    return b.node("Cast", b.node(op, x.name), to=TensorProto.FLOAT)


@recipe
def chunks(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x)
    pieces = b.node("SplitToSequence", x.name, scalar(b, number_or_computed(b, [1, 2, 3, 5])), axis=axis)
    if b.random.random() < 0.5:
        return b.node("SequenceAt", pieces, b.constant(b.random.choice([0, 1, -1])))
    return b.node("ConcatFromSequence", pieces, axis=axis)


@recipe
def branch(b: Builder, x: Tensor) -> str:
    condition = b.node(b.random.choice(["Less", "Equal"]), computed(b), b.constant([b.random.choice([0, 1, 2, 8])]))
    bodies = {}
    for name in ("then_branch", "else_branch"):
        start = len(b.nodes)
        result = b.random.choice([slice_, pad, concat, repeat, split])(b, x)
        bodies[name] = b.take_body(start, {}, [result])
    return b.node("If", condition, **bodies)


@recipe
def loop(b: Builder, x: Tensor) -> str:
    trips = scalar(b, number_or_computed(b, [1, 2, 3]))
    trip, goes_on, state = b.fresh_name(), b.fresh_name(), Tensor(b.fresh_name(), x.shape)
    start = len(b.nodes)
    again = b.node("Identity", goes_on) if b.random.random() < 0.7 else b.node("Less", trip, scalar(b, computed(b)))
    grown = b.node("Concat", state.name, x.name, axis=any_axis(b, x)) if b.random.random() < 0.6 else slice_(b, state)
    types = {trip: TensorProto.INT64, goes_on: TensorProto.BOOL, state.name: TensorProto.FLOAT}
    body = b.take_body(start, types, [again, grown])
    return b.node("Loop", trips, b.constant(True, np.bool_), x.name, body=body)
