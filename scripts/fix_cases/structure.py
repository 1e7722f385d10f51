"""Cases for lower opsets, subgraphs, sequences and merges."""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper

from .case import Case, Families, Random, image, lacking, pick, sizes

Step = Callable[[Case, str], object]


def chain(arguments: list[str], opset: int, rank: int, step: Step) -> Callable[[Random], Case]:
    """The family of what `step` adds to an input of 2x4x6."""

    def family(rng: Random) -> Case:
        c = Case(rng, arguments, opset)
        step(c, c.input([2, 4, 6]))
        return c.done(rank)

    return family


def recent_forms(rng: Random) -> Case:
    c = Case(rng, ["--opset", str(rng.integers(11, 21))], 21)
    x = c.input([2, 4, 6, 6], (0,))
    steps: list[Callable[[str], str]] = [
        lambda t: c.node("Sub", t, c.node(pick(rng, "ReduceMean", "ReduceSum", "ReduceMax"), t, c.constant([-1, 1]))),
        lambda t: c.node("Squeeze", c.node("Tanh", c.node("Unsqueeze", t, c.constant([1]))), c.constant([1])),
        lambda t: c.node("Concat", *reversed(c.outputs(2, "Split", t, axis=1, num_outputs=2)), axis=1),
        lambda t: c.node(pick(rng, "Softmax", "LogSoftmax"), t, axis=pick(rng, None, 1, 3)),
        lambda t: c.node("Pad", t, c.constant([1, -1]), "", c.constant([2]), mode=pick(rng, "constant", "edge")),
        lambda t: c.node(
            "AveragePool", c.node("Resize", t, "", c.constant([1, 1, 2, 2], np.float32)), kernel_shape=[7, 7]
        ),
        lambda t: c.node(pick(rng, "Gelu", "HardSwish", "Mish", "Trilu"), t),
        lambda t: c.node("LayerNormalization", t, c.weights(6)),
        lambda t: c.node("GridSample", t, c.node("Tanh", c.weights(2, 6, 6, 2))) if int(c.arguments[1]) > 15 else t,
    ]
    for _ in range(3):
        x = pick(rng, *steps)(x)
    c.node("Neg", x)
    return c.done(4)


def with_subgraph(rng: Random, arguments: list[str], text: str) -> Case:
    """The text is that of one node, which may read x0 and these constants."""
    c = Case(rng, arguments, pick(rng, 13, 17))
    c.input([2, 3])
    c.constant(pick(rng, 1, 2, 5))
    c.constant(pick(rng, True, False), np.bool_)
    c.model.graph.node.append(onnx.parser.parse_node(text))
    return c


def branch(rng: Random) -> Case:
    then_branch = "t () => (float[?,3] a) { a = Relu(x0) }"
    else_branch = "e () => (float[?,3] b) { n = Neg(x0) b = Exp(n) }"
    return with_subgraph(rng, [], f"y = If<then_branch = {then_branch}, else_branch = {else_branch}>(c1)").done(2)


def loop(rng: Random) -> Case:
    body = """b (int64 i, bool go, float[?,3] s) => (bool on, float[?,3] t, float[?,3] row) <float half = {0.5}> {
        on = Identity(go) f = Cast<to = 1>(i) h = Mul(s, half) t = Add(h, f) row = Mul(t, x0) }"""
    c = with_subgraph(rng, lacking("Loop"), f'last, rows = Loop<body = {body}>(c0, "", x0)')
    c.node("Add", "last", "rows")
    return c.done(3)


def function(rng: Random) -> Case:
    c = Case(rng, lacking("HardSwish"), 17)
    c.model.functions.append(
        onnx.parser.parse_function(
            """<domain: "local", opset_import: ["" : 17]>
            Leak<slope>(x) => (y) { a = LeakyRelu<alpha: float = @slope>(x) y = HardSwish(a) }"""
        )
    )
    c.node("local.Leak", c.node("local.Leak", c.input(image(rng)), slope=pick(rng, None, 0.3)), slope=0.7)
    return c.done(4)


def sequence(c: Case, x: str) -> str:
    if pick(c.rng, True, False):
        items = c.node("SequenceConstruct", x, c.node("Neg", x))
    else:
        items = c.node("SplitToSequence", c.node("Concat", x, c.node("Exp", x), axis=1), c.constant(4), axis=1)
    items = c.node("SequenceInsert", items, c.node("Tanh", x), *pick(c.rng, [], [c.constant(pick(c.rng, 0, -1))]))
    return c.node("SequenceErase", items, c.constant(1)) if pick(c.rng, True, False) else items


def transposes(c: Case, x: str) -> None:
    for _ in range(3):
        x = c.node("Transpose", x, perm=c.rng.permutation(3).tolist())


def slices(c: Case, x: str) -> None:
    for axis in pick(c.rng, [1, 2], [-1, 1], [2, 0], [2, 2]):
        x = c.node("Slice", x, *(c.constant([value]) for value in (1, 99, axis, pick(c.rng, 1, 2))))
    c.node("Neg", x)


def concats(c: Case, x: str) -> None:
    empty = c.node("Slice", x, *(c.constant([value]) for value in (0, 0, 1)))
    c.node("Concat", c.node("Concat", x, c.node("Neg", x), axis=-2), empty, x, axis=1)


def constants(c: Case, x: str) -> None:
    table = c.node("Transpose", c.node("Tile", c.weights(3, 20), c.constant([2, 3])))
    rows = c.node("Gather", c.node("Mul", table, c.node("Cos", table)), c.constant(sizes(c.rng, 40, -60, 59)))
    c.node("MatMul", x, c.node("Transpose", c.node("Trilu", rows, upper=pick(c.rng, 0, 1))))


def shape_range(c: Case, x: str) -> None:
    c.node("Reshape", x, c.node("Concat", c.node("Shape", x, start=-1), c.node("Shape", x, end=2), axis=0))
    c.model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "width"


def matching_cast(c: Case, x: str) -> None:
    c.node("CastLike", c.node("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(np.float64))), x)


OLD = ["--opset", "12"]
FAMILIES: Families = {
    "cast-like-as-cast": chain(OLD, 17, 3, matching_cast),
    "duplicate": chain([], 17, 3, lambda c, x: c.node("Add", c.node("Exp", x), c.node("Exp", x))),
    "fold:weights": chain([], 17, 3, constants),
    "inline-branch": branch,
    "inline-function": function,
    "merge-bias": chain(
        [], 17, 2, lambda c, x: c.node("Add", c.weights(5), c.node("MatMul", c.node("Flatten", x), c.weights(24, 5)))
    ),
    "merge-reshapes": chain(
        [], 17, 3, lambda c, x: c.node("Reshape", c.node("Flatten", x), c.constant([0, pick(c.rng, 2, 3), -1]))
    ),
    "merge-slices": chain([], 17, 3, slices),
    "merge-transposes": chain([], 17, 3, transposes),
    "merge-unsqueezes": chain(
        [],
        17,
        5,
        lambda c, x: c.node("Unsqueeze", c.node("Unsqueeze", x, c.constant([-2])), c.constant(sizes(c.rng, 1, -5, 4))),
    ),
    "opset": recent_forms,
    "resize-all-axes": chain(OLD, 18, 3, lambda c, x: c.node("Resize", x, "", c.constant([2], np.float32), axes=[2])),
    "sequence-concat": chain([], 17, 4, lambda c, x: c.node("ConcatFromSequence", sequence(c, x), axis=1, new_axis=1)),
    "sequence-item": chain(
        [], 17, 3, lambda c, x: c.node("SequenceAt", sequence(c, x), c.constant(pick(c.rng, 0, -1)))
    ),
    "simplify-concat": chain([], 17, 3, concats),
    "slice-shape": chain(OLD, 17, 3, shape_range),
    "softmax-on-last-axis": chain(OLD, 17, 3, lambda c, x: c.node("Softmax", x, axis=pick(c.rng, 0, 1))),
    "triangle-by-mask": chain(
        OLD, 17, 3, lambda c, x: c.node("Trilu", x, c.constant(pick(c.rng, -1, 2)), upper=pick(c.rng, 0, 1))
    ),
    "unroll": loop,
}
