"""The small random model that each family of cases builds."""

import json
import tempfile
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

Random = np.random.Generator
T = TypeVar("T")

ORIN = ["--target", "dla"]
XAVIER = ["--target", "dla", "--device", "xavier"]
HLSL = ["--target", "hlsl"]
DML = ["--target", "dml"]


TARGET_FILES = tempfile.TemporaryDirectory()


def target_file(**contents: Any) -> list[str]:
    """The arguments that name it."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", dir=TARGET_FILES.name, delete=False) as file:
        json.dump({"format": 2, **contents}, file)
    return ["--target", file.name]


def lacking(*operators: str, **limits: Any) -> list[str]:
    """A CPU that rejects these operators, and limits those that are named as keywords."""
    return target_file(extends="cpu", operators={name: {"status": "rejected"} for name in operators} | limits)


def pick(rng: Random, *choices: T) -> T:
    return choices[rng.integers(len(choices))]


def sizes(rng: Random, count: int, low: int, high: int) -> list[int]:
    return [int(size) for size in rng.integers(low, high + 1, count)]


class Case:
    """A model that is built node by node. Its last node gives the output."""

    def __init__(self, rng: Random, arguments: list[str], opset: int, dtype: type = np.float32) -> None:
        self.rng = rng
        self.arguments = arguments
        self.dtype = np.dtype(dtype)
        self.shapes: dict[str, Sequence[int]] = {}
        self.model = helper.make_model(
            onnx.GraphProto(name="case"),
            ir_version=8 if opset < 19 else 10,
            opset_imports=[helper.make_opsetid("", opset)],
        )

    def input(self, shape: Sequence[int], open_axes: Sequence[int] = (0,)) -> str:
        """Half of the cases leave those axes symbolic. Equal sizes there get equal names."""
        name = f"x{len(self.shapes)}"
        self.shapes[name] = shape
        is_open = self.rng.random() < 0.5
        dims = [f"d{size}" if is_open and axis in open_axes else size for axis, size in enumerate(shape)]
        self.model.graph.input.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(self.dtype), dims)
        )
        return name

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        name = f"c{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def weights(self, *shape: int, positive: bool = False) -> str:
        return self.constant(
            self.rng.uniform(0.5, 2, shape) if positive else self.rng.standard_normal(shape), self.dtype
        )

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.outputs(1, op, *inputs, **attributes)[0]

    def outputs(self, count: int, op: str, *inputs: str, **attributes: Any) -> list[str]:
        """An operator of ONNX Runtime's own is written with its domain."""
        domain, _, name = op.rpartition(".")
        if domain and len(self.model.opset_import) == 1:
            self.model.opset_import.append(helper.make_opsetid(domain, 1))
        names = [f"t{len(self.model.graph.node)}_{position}" for position in range(count)]
        self.model.graph.node.append(helper.make_node(name, inputs, names, domain=domain, **attributes))
        return names

    def with_axes(self, op: str, x: str, axes: list[int], as_input_from: int, **attributes: Any) -> str:
        if self.model.opset_import[0].version >= as_input_from:
            return self.node(op, x, self.constant(axes), **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def done(self, rank: int) -> "Case":
        dims = [f"y{axis}" for axis in range(rank)]
        output = self.model.graph.node[-1].output[0]
        self.model.graph.output.append(
            helper.make_tensor_value_info(output, helper.np_dtype_to_tensor_dtype(self.dtype), dims)
        )
        return self

    def feeds(self, rng: Random) -> dict[str, Any]:
        return {name: (rng.standard_normal(shape) + 0.5).astype(self.dtype) for name, shape in self.shapes.items()}


def image(rng: Random, low: int = 2, high: int = 9) -> list[int]:
    return [*sizes(rng, 1, 1, 2), *sizes(rng, 1, 2, 4), *sizes(rng, 2, low, high)]


Families = dict[str, Callable[[Random], Case]]
