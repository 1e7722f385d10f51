"""Random graphs to fuzz `fix` and `split`, with subgraphs, functions, float16, shared weights and empty tensors."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Value:
    """An image of rank 4, with its shape at the one size at which the graph is run."""

    name: str
    shape: tuple[int, ...]
    # Every runtime computes the same bits for it, so rounding it gives one answer.
    is_exact: bool = True


@dataclass
class Shared:
    """What a graph has in common with its subgraphs."""

    dice: random.Random
    opset: int
    dtype: np.dtype[Any]
    initializers: list[TensorProto] = field(default_factory=list)
    functions: list[onnx.FunctionProto] = field(default_factory=list)
    weights_by_shape: dict[tuple[int, ...], str] = field(default_factory=dict)
    names: int = 0

    def name(self) -> str:
        self.names += 1
        return f"t{self.names}"


class GraphMaker:
    def __init__(self, shared: Shared, values: Sequence[Value], depth: int = 0) -> None:
        self.shared = shared
        self.dice = shared.dice
        self.values = list(values)
        self.depth = depth
        self.nodes: list[onnx.NodeProto] = []

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [self.shared.name()], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        tensor = numpy_helper.from_array(np.asarray(values, dtype), self.shared.name())
        if self.dice.random() < 0.3:
            return self.node("Constant", value=tensor)
        self.shared.initializers.append(tensor)
        return tensor.name

    def number(self, value: float) -> str:
        return self.constant(value, self.shared.dtype)

    def weights(self, *shape: int) -> str:
        if shape not in self.shared.weights_by_shape or self.dice.random() < 0.5:
            values = (
                np.random.default_rng(self.dice.randrange(1 << 30)).standard_normal(shape) / np.prod(shape[1:]) ** 0.5
            )
            self.shared.initializers.append(
                numpy_helper.from_array(values.astype(self.shared.dtype), self.shared.name())
            )
            self.shared.weights_by_shape[shape] = self.shared.initializers[-1].name
        return self.shared.weights_by_shape[shape]

    def with_axes(self, op: str, x: str, axes: list[int], **attributes: Any) -> str:
        if self.shared.opset >= (18 if op.startswith("Reduce") and op != "ReduceSum" else 13):
            return self.node(op, x, self.constant(axes), **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def grow(self, steps: int, recipes: Sequence["Recipe"]) -> Value:
        for _ in range(steps):
            x = self.dice.choice(self.values[-3:])
            recipe = self.dice.choice(recipes if 0 not in x.shape else [activation, no_op, joined, reduction])
            self.values.append(recipe(self, x))
        return self.values[-1]

    def declared(self, name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(self.shared.dtype), [None] * 4)


Recipe = Callable[[GraphMaker, Value], Value]


def with_dim(shape: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    return (*shape[:axis], size, *shape[axis + 1 :])


def activation(g: GraphMaker, x: Value) -> Value:
    newer = {"HardSwish": 14, "Mish": 18, "Gelu": 20, "Trilu": 14, "Softmax": 0, "HardSigmoid": 0, "Tanh": 0}
    op = g.dice.choice(["Relu", "Neg", "Abs", *(name for name, since in newer.items() if since <= g.shared.opset)])
    attributes = {"axis": g.dice.randint(1, 3)} if op == "Softmax" else {}
    return Value(g.node(op, x.name, **attributes), x.shape, x.is_exact and op in ("Relu", "Neg", "Abs", "Trilu"))


def arithmetic(g: GraphMaker, x: Value) -> Value:
    op = g.dice.choice(["Add", "Sub", "Mul", "Div"])
    if op == "Div" or g.dice.random() < 0.4:
        return replace(
            x, name=g.node(op, x.name, g.number(g.dice.choice([1, 3, 41, 0.5, -7] + [0, -0.0] * (op != "Div"))))
        )
    if g.dice.random() < 0.5:
        return replace(x, name=g.node(op, x.name, g.weights(1, x.shape[1], 1, 1)))
    other = g.dice.choice([v for v in g.values if all(a in (1, b) for a, b in zip(v.shape, x.shape, strict=True))])
    return Value(g.node(op, other.name, x.name), x.shape, x.is_exact and other.is_exact)


def rounding(g: GraphMaker, x: Value) -> Value:
    """ONNX Runtime keeps float between float16 nodes, so any change to such a graph moves its rounding."""
    if not x.is_exact or g.shared.dtype == np.float16:
        return activation(g, x)
    divisor = g.number(g.dice.choice([3, 41, 49]))
    return replace(
        x, name=g.node(g.dice.choice(["Floor", "Ceil"]), g.node("Div", g.node("Mul", x.name, divisor), divisor))
    )


def no_op(g: GraphMaker, x: Value) -> Value:
    recipes: list[Callable[[], str]] = [
        lambda: g.node(g.dice.choice(["Identity", "Dropout"]), x.name),
        lambda: g.node("Reshape", x.name, g.node("Shape", x.name)),
        lambda: g.node("Expand", x.name, g.constant([1, 1, 1, 1])),
        lambda: g.with_axes("Squeeze", g.with_axes("Unsqueeze", x.name, [2]), [2]),
        lambda: g.node("SequenceAt", g.node("SequenceConstruct", g.node("Neg", x.name), x.name), g.constant(-1)),
    ]
    return replace(x, name=g.dice.choice(recipes)())


def convolution(g: GraphMaker, x: Value) -> Value:
    outputs, kernel, dilation = g.dice.randint(1, 4), g.dice.choice([1, 3]), g.dice.choice([1, 1, 2, 40])
    stride, pad = g.dice.choice([1, 1, 2, 5]), kernel // 2 * dilation
    name = x.name
    if g.dice.random() < 0.3:
        name, pad = g.node("Pad", name, g.constant([0, 0, pad, pad] * 2)), 0
    inputs = [name, g.weights(outputs, x.shape[1], kernel, kernel), *g.dice.choice([[], [g.weights(outputs)]])]
    y = g.node("Conv", *inputs, strides=[stride] * 2, pads=[pad] * 4, dilations=[dilation] * 2)
    if g.dice.random() < 0.3:
        variance = g.constant([1.5] * outputs, g.shared.dtype)
        y = g.node("BatchNormalization", y, *(g.weights(outputs) for _ in range(3)), variance)
    return Value(y, (x.shape[0], outputs, *(-(-size // stride) for size in x.shape[2:])), False)


def enlargement(g: GraphMaker, x: Value) -> Value:
    if np.prod(x.shape) > 400:
        return reduction(g, x)
    factor = g.dice.choice([2, 6])
    shape = (*x.shape[:2], *(size * factor for size in x.shape[2:]))
    if g.dice.random() < 0.3:
        weights = g.weights(x.shape[1], x.shape[1], factor + 2, factor + 2)
        return Value(g.node("ConvTranspose", x.name, weights, strides=[factor] * 2, pads=[1] * 4), shape, False)
    region, scales = g.constant([], np.float32), g.constant([1, 1, factor, factor], np.float32)
    return Value(g.node("Resize", x.name, region, scales, mode=g.dice.choice(["nearest", "linear"])), shape, False)


def reduction(g: GraphMaker, x: Value) -> Value:
    op, axes = g.dice.choice(["ReduceMax", "ReduceMin", "ReduceSum", "ReduceMean"]), g.dice.choice([[2, 3], [1], [3]])
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    return Value(g.with_axes(op, x.name, axes), shape, x.is_exact and op in ("ReduceMax", "ReduceMin"))


def sliced(g: GraphMaker, x: Value) -> Value:
    axis, start, end = g.dice.randint(1, 3), g.dice.choice([0, 0, 1, -2]), g.dice.choice([2, 3, 99, 99, -1])
    name = g.node("Slice", x.name, *(g.constant([entry]) for entry in (start, end, axis)))
    return replace(x, name=name, shape=with_dim(x.shape, axis, len(range(x.shape[axis])[start:end])))


def joined(g: GraphMaker, x: Value) -> Value:
    axis = g.dice.randint(1, 3)
    other = g.dice.choice([v for v in g.values if with_dim(v.shape, axis, 0) == with_dim(x.shape, axis, 0)])
    shape = with_dim(x.shape, axis, x.shape[axis] + other.shape[axis])
    return Value(g.node("Concat", x.name, other.name, axis=axis), shape, x.is_exact and other.is_exact)


def rearranged(g: GraphMaker, x: Value) -> Value:
    perm = [0, *g.dice.sample([1, 2, 3], 3)]
    name = g.node("Transpose", x.name, perm=perm)
    if g.dice.random() < 0.4:
        name = g.node("Reshape", x.name, g.node("Shape", name))
    return replace(x, name=name, shape=tuple(x.shape[axis] for axis in perm))


def product(g: GraphMaker, x: Value) -> Value:
    width = x.shape[3]
    matrix = g.weights(width, width)
    if g.dice.random() < 0.4:
        matrix = g.node("Transpose", matrix)
    if g.shared.opset >= 17 and g.dice.random() < 0.3 and width > 2:
        return Value(g.node("LayerNormalization", x.name, g.weights(width), epsilon=0.1), x.shape, False)
    if g.shared.opset >= 12 and g.dice.random() < 0.4:
        return Value(g.node("Einsum", x.name, matrix, equation="abcd,ed->abce"), x.shape, False)
    return Value(g.node("MatMul", x.name, matrix), x.shape, False)


def body_of(g: GraphMaker, x: Value) -> tuple[GraphMaker, str]:
    """Its result has the shape of x. Two bodies may use one name, and so may a later node of the outer graph."""
    inner = GraphMaker(g.shared, [x], g.depth + 1)
    recipes = [activation, arithmetic, no_op, product] + [branch, loop] * (inner.depth < 2)
    return inner, inner.node("Identity", inner.grow(g.dice.randint(1, 3), recipes).name)


def branch(g: GraphMaker, x: Value) -> Value:
    conditions: list[Callable[[], str]] = [
        lambda: g.constant(g.dice.random() < 0.5, np.bool_),
        lambda: g.node("Equal", g.node("Gather", g.node("Shape", x.name), g.constant(0)), g.constant(1)),
        lambda: "flag",
    ]
    condition = g.dice.choice(conditions)()
    bodies = {}
    for name in ("then_branch", "else_branch"):
        inner, result = body_of(g, x)
        if g.depth == 0 and g.dice.random() < 0.3:
            inner.nodes[-1].output[0] = result = "y"
        bodies[name] = helper.make_graph(inner.nodes, name, [], [g.declared(result)])
    return Value(g.node("If", condition, **bodies), x.shape, False)


def loop(g: GraphMaker, x: Value) -> Value:
    counter, goes_on, state = (g.shared.name() for _ in range(3))
    inner, result = body_of(g, Value(state, x.shape, False))
    result = inner.node("Add", result, inner.node("Cast", counter, to=helper.np_dtype_to_tensor_dtype(g.shared.dtype)))
    result = inner.node("Tanh", result)
    inputs = [helper.make_tensor_value_info(counter, TensorProto.INT64, [])]
    inputs += [helper.make_tensor_value_info(goes_on, TensorProto.BOOL, []), g.declared(state)]
    outputs = [helper.make_tensor_value_info(inner.node("Identity", goes_on), TensorProto.BOOL, []), g.declared(result)]
    trips = g.constant(g.dice.randint(0, 3)) if g.dice.random() < 0.8 else g.node("Size", g.node("Shape", x.name))
    body = helper.make_graph(inner.nodes, "body", inputs, outputs)
    return Value(g.node("Loop", trips, "", x.name, body=body), x.shape, False)


def call(g: GraphMaker, x: Value) -> Value:
    if not g.shared.functions or g.dice.random() < 0.5:
        leak = helper.make_node("LeakyRelu", ["x"], ["a"])
        leak.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
        last = helper.make_node(g.dice.choice(["HardSigmoid", "Neg", "Identity", "Softsign"]), ["a"], ["y"])
        opsets = [helper.make_opsetid("", g.shared.opset)]
        g.shared.functions.append(
            helper.make_function("local", g.shared.name(), ["x"], ["y"], [leak, last], opsets, ["alpha"])
        )
    name = g.node(g.dice.choice(g.shared.functions).name, x.name, domain="local", alpha=g.dice.choice([None, 0.3]))
    return Value(name, x.shape, False)


RECIPES: list[Recipe] = [
    *[activation, arithmetic, convolution] * 3,
    *[no_op, rounding, sliced, joined, rearranged, reduction, enlargement, product, branch, loop, call],
]


def random_input(dice: random.Random, shape: tuple[int, ...], dtype: np.dtype[Any], is_special: bool) -> Any:
    rng = np.random.default_rng(dice.randrange(1 << 30))
    values = rng.integers(-9, 10, shape) * 1.0 if dice.random() < 0.5 else rng.standard_normal(shape)
    if is_special:
        values = np.where(rng.random(shape) < 0.3, dice.choice([np.inf, -np.inf, -0.0]), values)
    return values.astype(dtype)


def make_graph(seed: int) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The model and its inputs. Some dims are open, and one of the second input's may be 1 and broadcast."""
    dice = random.Random(seed)
    shared = Shared(
        dice, dice.choice([11, 13, 14, 17, 18, 20, 21, 22]), np.dtype(dice.choice(["float32"] * 4 + ["float16"]))
    )
    shape = (dice.randint(1, 2), dice.randint(1, 4), dice.randint(1, 9), dice.randint(1, 9))
    values = [Value("x", shape), Value("z", with_dim(shape, dice.choice([2, 3]), 1) if dice.random() < 0.5 else shape)]
    element_type, openness, is_special = (
        helper.np_dtype_to_tensor_dtype(shared.dtype),
        dice.choice([0, 0.5]),
        dice.random() < 0.1,
    )
    inputs, feeds = (
        [helper.make_tensor_value_info("flag", TensorProto.BOOL, [])],
        {"flag": np.array(dice.random() < 0.5)},
    )
    for value in values:
        dims = [
            f"{value.name}{axis}" if axis != 1 and dice.random() < openness else size
            for axis, size in enumerate(value.shape)
        ]
        inputs.append(helper.make_tensor_value_info(value.name, element_type, dims))
        feeds[value.name] = random_input(dice, value.shape, shared.dtype, is_special)

    g = GraphMaker(shared, values)
    last = g.grow(dice.randint(2, 10), RECIPES)
    g.nodes.append(helper.make_node("Identity", [last.name], ["y"]))
    outputs = [g.declared(name) for name in ["y", *(value.name for value in g.values[2:] if dice.random() < 0.15)]]
    graph = helper.make_graph(g.nodes, "fuzz", inputs, outputs, shared.initializers)
    opsets = [helper.make_opsetid("", shared.opset), helper.make_opsetid("local", 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets, functions=shared.functions), feeds
