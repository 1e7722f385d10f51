"""Recipes for ONNX Runtime's own operators, for sequences, and for types other than float."""

from typing import Any

import numpy as np
from builder import Builder, Tensor
from onnx import TensorProto
from operators import Recipe, any_axis, computed, dim, joined, needs, number_or_computed, scalar, window

RECIPES: list[Recipe] = []
# Not the narrow unsigned types: a negative float that is cast to one has no defined value.
TYPES = (TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64, TensorProto.INT8)


def recipe(function: Recipe) -> Recipe:
    RECIPES.append(function)
    return function


def contrib(b: Builder, op: str, *inputs: str, outputs: int = 1, **attributes: Any) -> list[str]:
    return b.multi(op, inputs, outputs, domain="com.microsoft", **attributes)


def as_float(b: Builder, value: str) -> str:
    return b.node("Cast", value, to=TensorProto.FLOAT)


def ones(b: Builder, *shape: int, dtype: type = np.float32) -> str:
    return b.constant(np.ones(shape), dtype)


@recipe
def contrib_layout(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x)
    op = b.random.choice(["ExpandDims", "Pad", "UnfoldTensor"])
    if op == "ExpandDims":
        # The runtime crashes if this axis is an initializer.
        return contrib(b, op, x.name, b.node("Cast", b.constant(axis), to=TensorProto.INT32))[0]
    if op == "Pad":
        return contrib(b, op, x.name, b.constant([b.random.randint(0, 2) for _ in range(2 * x.rank)]))[0]
    return contrib(b, op, x.name, dim=axis, size=b.random.randint(1, 5), step=b.random.randint(1, 3))[0]


@recipe
def contrib_product(b: Builder, x: Tensor) -> str:
    needs(x.rank >= 2)
    op = b.random.choice(["FusedMatMul", "CDist", "MatMulInteger16", "DynamicQuantizeMatMul"])
    if op == "FusedMatMul":
        return contrib(b, op, x.name, ones(b, 3, x.shape[-2]), transA=1, transB=1)[0]
    if op == "CDist":
        return contrib(b, op, x.name, ones(b, 3, x.shape[-1]), metric="sqeuclidean")[0]
    if op == "MatMulInteger16":
        narrow = b.node("Cast", x.name, to=TensorProto.INT16)
        return as_float(b, contrib(b, op, narrow, ones(b, x.shape[-1], 2, dtype=np.int16))[0])
    return contrib(b, op, x.name, ones(b, x.shape[-1], 2, dtype=np.uint8), ones(b))[0]


@recipe
def contrib_window(b: Builder, x: Tensor) -> str:
    attributes = window(b, x, dilates=True)
    kernel = attributes["kernel_shape"]
    op = b.random.choice(["FusedConv", "NhwcMaxPool", "ConvTransposeWithDynamicPads"])
    if op == "FusedConv":
        return contrib(b, op, x.name, ones(b, 2, x.shape[1], *kernel), activation="Relu", **attributes)[0]
    if op == "NhwcMaxPool":
        needs("pads" in attributes)
        return as_float(b, contrib(b, op, b.node("Cast", x.name, to=TensorProto.INT8), **attributes)[0])
    pads = b.constant(attributes.pop("pads", [0] * 2 * len(kernel)))
    return contrib(b, op, x.name, ones(b, x.shape[1], 2, *kernel), pads, **attributes)[0]


@recipe
def contrib_transformer(b: Builder, x: Tensor) -> str:
    needs(x.rank == 3)
    hidden = x.shape[2]
    op = b.random.choice(
        ["Attention", "MultiHeadAttention", "SkipLayerNormalization", "BiasGelu", "CausalConvWithState"]
    )
    if op == "Attention":
        return contrib(b, op, x.name, ones(b, hidden, 12), ones(b, 12), num_heads=2)[0]
    if op == "MultiHeadAttention":
        return contrib(b, op, x.name, x.name, x.name, num_heads=b.random.randint(1, 2))[0]
    if op == "CausalConvWithState":
        return b.random.choice(contrib(b, op, x.name, ones(b, x.shape[1], 1, 3), outputs=2))
    return contrib(b, op, *[x.name] * (1 if op == "BiasGelu" else 2), ones(b, hidden))[0]


@recipe
def contrib_selection(b: Builder, x: Tensor) -> str:
    op = b.random.choice(["Unique", "MurmurHash3", "CropAndResize"])
    if op == "Unique":
        return as_float(b, b.random.choice(contrib(b, op, b.node("Reshape", x.name, b.constant([-1])), outputs=3)))
    if op == "MurmurHash3":
        return as_float(b, contrib(b, op, x.name, positive=b.random.randint(0, 1))[0])
    needs(x.rank == 4)
    return contrib(b, op, x.name, ones(b, 2, 4), b.constant([0, 0], np.int32), b.constant([3, 5], np.int32))[0]


@recipe
def edit_sequence(b: Builder, x: Tensor) -> str:
    items = b.node("SequenceConstruct", *(b.random.choice(b.tensors).name for _ in range(b.random.randint(1, 3))))
    position = b.constant(b.random.randint(-2, 2))
    items = b.node("SequenceInsert", items, x.name, position)
    if b.random.random() < 0.5:
        items = b.node("SequenceErase", items, b.constant(b.random.randint(-2, 1)))
    return b.node("SequenceAt", items, scalar(b, number_or_computed(b, [0, -1, 1])))


@recipe
def size_from_sequence(b: Builder, x: Tensor) -> str:
    axis = any_axis(b, x)
    if b.random.random() < 0.5:
        sizes = b.node("SplitToSequence", b.node("Shape", x.name))
    else:
        length = dim(b, x, axis)
        sizes = b.node(
            "SplitToSequence", b.node("Expand", computed(b), length), b.node("Expand", b.constant([1]), length)
        )
    count = b.node("Unsqueeze", b.node("SequenceLength", sizes), b.constant([0]))
    return b.node("ConstantOfShape", joined(b, [b.node("SequenceAt", sizes, b.constant(axis)), count]))


@recipe
def longest_axis(b: Builder, x: Tensor) -> str:
    needs(x.rank > 0)
    last = b.random.randint(0, 1)
    axis = b.node(b.random.choice(["ArgMax", "ArgMin"]), b.node("Shape", x.name), select_last_index=last)
    if b.random.random() < 0.5:
        return b.node("ConstantOfShape", b.node("Add", axis, b.constant([1])))
    if b.random.random() < 0.5:
        return b.node("Unsqueeze", x.name, axis)
    return b.node("ReduceSum", x.name, axis, keepdims=b.random.randint(0, 1))


@recipe
def positions(b: Builder, x: Tensor) -> str:
    mask = b.node("Expand", b.constant([1]), b.node("Shape", x.name))
    totals = b.node("CumSum", mask, b.constant(any_axis(b, x)), exclusive=b.random.randint(0, 1))
    return b.node("Gather", ones(b, b.random.randint(10, 30)), b.node("Mul", totals, mask))


@recipe
def other_type(b: Builder, x: Tensor) -> str:
    value = b.node("Cast", x.name, to=b.random.choice(TYPES))
    op = b.random.choice(["Abs", "Sign", "Equal", "Pow", "CastLike", "IsNaN", "QuantizeLinear", "Size"])
    others = {"Equal": [value], "Pow": [b.constant(2)], "CastLike": [x.name]}
    if op == "QuantizeLinear":
        return as_float(b, b.node(op, x.name, ones(b), b.constant(0, b.random.choice([np.int8, np.uint8]))))
    return as_float(b, b.node(op, value, *others.get(op, [])))


@recipe
def keep_aspect_ratio(b: Builder, x: Tensor) -> str:
    needs(x.rank == 4 and b.opset >= 18)
    sizes = b.constant([b.random.randint(3, 40), b.random.randint(3, 40)])
    policy = b.random.choice(["not_larger", "not_smaller"])
    return b.node("Resize", x.name, "", "", sizes, axes=[2, 3], keep_aspect_ratio_policy=policy)
