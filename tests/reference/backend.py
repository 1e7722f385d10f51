"""Derives reference models from the backend tests of the installed onnx package.

Small inputs of rank 0 or 1 become initializers, because shapes depend on their contents. Every other input dim
above 1 becomes a symbol, and the shapes of the outputs are removed from the model and stored as its truth.
"""

import argparse
import gzip
import json
import math
from pathlib import Path

import onnx
import onnxruntime

TESTS = Path(onnx.__file__).parent / "backend/test/data"
MAX_INITIALIZER_ELEMENTS = 128
FIRST_IR_VERSION_WITH_UNLISTED_INITIALIZERS = 4
DATA_DEPENDENT_OPERATORS = {
    "Compress",
    "ImageDecoder",
    "NonMaxSuppression",
    "NonZero",
    "StringNormalizer",
    "StringSplit",
    "Unique",
}


def name_of(test):
    name = test.name.removeprefix("test_")
    return name if test.parent.name == "node" else f"{test.parent.name}-{name}"


def is_usable(model):
    """The recorded data must be plain tensors, and training is out of scope."""
    values = [*model.graph.input, *model.graph.output]
    is_training = any(node.domain.endswith("training") for node in model.graph.node)
    return not is_training and all(value.type.HasField("tensor_type") for value in values)


def recorded(test, kind, index):
    return onnx.load_tensor(test / "test_data_set_0" / f"{kind}_{index}.pb")


def make_inputs_symbolic(model, test):
    """Returns the recorded shapes of the inputs that remain."""
    graph = model.graph
    weights = {initializer.name for initializer in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    del graph.input[:]
    shapes = {}
    for index, value in enumerate(inputs):
        tensor = recorded(test, "input", index)
        sizes = list(tensor.dims)
        if len(sizes) <= 1 and math.prod(sizes) <= MAX_INITIALIZER_ELEMENTS:
            tensor.name = value.name
            graph.initializer.append(tensor)
            continue
        dims = [f"n{size}" if size > 1 else size for size in sizes]
        graph.input.append(onnx.helper.make_tensor_value_info(value.name, value.type.tensor_type.elem_type, dims))
        shapes[value.name] = [sizes]
    model.ir_version = max(model.ir_version, FIRST_IR_VERSION_WITH_UNLISTED_INITIALIZERS)
    return shapes


def remove_output_shapes(model, test):
    """Returns the recorded types and shapes."""
    del model.graph.value_info[:]
    tensors = {}
    for index, value in enumerate(model.graph.output):
        dtype = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type).lower()
        tensors[value.name] = {"dtype": dtype, "shapes": [list(recorded(test, "output", index).dims)]}
        value.type.tensor_type.ClearField("shape")
    return tensors


def load_error(model):
    """Why ONNX Runtime does not load the model on the CPU, or None."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        return str(error)[-200:]
    return None


def derive(test, model, folder):
    inputs = make_inputs_symbolic(model, test)
    tensors = remove_output_shapes(model, test)
    depends_on_data = any(node.op_type in DATA_DEPENDENT_OPERATORS for node in model.graph.node)
    truth = {
        "source": f"ONNX {onnx.__version__} backend test {test.name}",
        "runs": 1,
        "inputs": inputs,
        "tensors": tensors,
        "macs": {},
        "data_dependent": list(tensors) if depends_on_data else [],
    }
    error = load_error(model)
    if "locale" not in (error or ""):  # whether StringNormalizer finds its locale depends on the machine
        truth["cpu"] = {"version": onnxruntime.__version__, "error": error}
    onnx.save(model, folder / f"{name_of(test)}.onnx")
    (folder / f"{name_of(test)}.truth.json.gz").write_bytes(gzip.compress(json.dumps(truth).encode()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    onnxruntime.set_default_logger_severity(4)
    for path in sorted(TESTS.glob("*/test_*/model.onnx")):
        model = onnx.load(path)
        if is_usable(model):
            derive(path.parent, model, folder)


if __name__ == "__main__":
    main()
