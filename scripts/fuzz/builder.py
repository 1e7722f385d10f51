"""Grows a random graph one node at a time, with ONNX Runtime as the judge of what can run."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

Sizes = Mapping[str, int]
SYMBOLS = ("n", "h", "w")

onnxruntime.set_default_logger_severity(4)


class RefusedError(Exception):
    """ONNX Runtime would not load or run the graph."""


@dataclass(frozen=True)
class Tensor:
    """A float tensor, with its shape at the sizes that the graph is grown for."""

    name: str
    shape: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_reuse = False
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception as error:  # its exceptions have no base class of their own
        raise RefusedError(str(error)) from error


class Builder:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.opset = self.random.choice([13, 17, 18, 19, 21])
        self.sizes = {"n": self.random.randint(1, 3), "h": self.random.randint(6, 24), "w": self.random.randint(6, 24)}
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.inputs = {f"x{i}": self._input_dims() for i in range(self.random.randint(1, 2))}
        self.tensors = [Tensor(name, self.input_shape(name, self.sizes)) for name in self.inputs]
        self._names = 0

    def _input_dims(self) -> list[int | str]:
        channels = self.random.choice([1, 2, 3, 4, 8])
        layouts: list[list[int | str]] = [
            ["n", channels, "h", "w"],
            ["n", "h", channels],
            ["n", channels, "w"],
            ["h", "w"],
        ]
        return self.random.choices(layouts, weights=[5, 2, 1, 1])[0]

    def input_shape(self, name: str, sizes: Sizes) -> tuple[int, ...]:
        return tuple(sizes[dim] if isinstance(dim, str) else dim for dim in self.inputs[name])

    def fresh_name(self) -> str:
        self._names += 1
        return f"t{self._names}"

    def constant(self, values: Any, dtype: type = np.int64) -> str:
        name = self.fresh_name()
        self.initializers.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def multi(self, op: str, inputs: Sequence[str], outputs: int, **attributes: Any) -> list[str]:
        names = [self.fresh_name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, name=names[0], **attributes))
        return names

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.multi(op, inputs, 1, **attributes)[0]

    def take_body(self, start: int, inputs: Mapping[str, int], outputs: Sequence[str]) -> onnx.GraphProto:
        """Moves the nodes from `start` on into a graph. Its first two inputs, if any, are a loop's scalars."""
        declared = [
            helper.make_tensor_value_info(n, t, [] if i < 2 else None) for i, (n, t) in enumerate(inputs.items())
        ]
        body = helper.make_graph(
            self.nodes[start:], self.fresh_name(), declared, [onnx.ValueInfoProto(name=n) for n in outputs]
        )
        del self.nodes[start:]
        return body

    def model(self) -> onnx.ModelProto:
        """Every tensor is an output."""
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name, dims in self.inputs.items()]
        outputs = [onnx.ValueInfoProto(name=name) for node in self.nodes for name in node.output]
        graph = helper.make_graph(self.nodes, "fuzz", inputs, outputs, self.initializers)
        opsets = {node.domain: 1 for node in self.nodes} | {"": self.opset}
        imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
        return helper.make_model(graph, ir_version=10, opset_imports=imports)

    def run(self, session: onnxruntime.InferenceSession, sizes: Sizes) -> dict[str, np.ndarray]:
        values = np.random.default_rng(0)
        feeds = {name: values.integers(-2, 3, self.input_shape(name, sizes)).astype(np.float32) for name in self.inputs}
        try:
            results = session.run(None, feeds)
        except Exception as error:
            raise RefusedError(str(error)) from error
        named = zip((output.name for output in session.get_outputs()), results, strict=True)
        return {name: result for name, result in named if isinstance(result, np.ndarray)}
