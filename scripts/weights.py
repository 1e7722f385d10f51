"""Gives random weights to a model whose external data is absent, so that it can be run or timed."""

from pathlib import Path

import numpy as np
import onnx


def random_contents(tensor: onnx.TensorProto, rng: np.random.Generator) -> bytes:
    """Small enough that a deep network neither overflows nor fades."""
    dims = list(tensor.dims)
    count = int(np.prod(dims))
    if tensor.data_type in (onnx.TensorProto.INT4, onnx.TensorProto.UINT4):
        return rng.bytes((count + 1) // 2)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
    if not np.issubdtype(dtype, np.floating):
        return rng.integers(0, 2, count).astype(dtype).tobytes()
    if len(dims) < 2:  # it may be a variance or a scale
        return rng.uniform(0.05, 0.5, count).astype(dtype).tobytes()
    fan_in = max(count // max(dims[0], 1), 1)
    values = rng.standard_normal(count, dtype=np.float32) / np.float32(np.sqrt(fan_in))
    return bytes(values.astype(dtype).tobytes())


def fill_graph(graph: onnx.GraphProto, rng: np.random.Generator) -> None:
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            tensor.raw_data = random_contents(tensor, rng)
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    for attribute in attributes:
        if attribute.HasField("g"):
            fill_graph(attribute.g, rng)


def load_filled(path: Path, seed: int = 0) -> onnx.ModelProto:
    model = onnx.load(path, load_external_data=False)
    fill_graph(model.graph, np.random.default_rng(seed))
    return model
