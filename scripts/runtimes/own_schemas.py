"""Prints the schemas that the installed ONNX Runtime defines itself, as lib/targets/ort/load/own_schemas.tsv."""

from typing import Any

import onnx
import onnxruntime
from onnx import TensorProto, helper
from onnxruntime.capi import _pybind_state

COLUMNS = "domain op since input_count output_count inputs type_constraints attributes other_attributes deprecated"
# The runtime's layout transformer uses this domain, and no saved model does.
INTERNAL_DOMAIN = "com.ms.internal.nhwc"


def is_own(schema: Any) -> bool:
    if schema.domain == INTERNAL_DOMAIN or schema.since_version > onnx.defs.onnx_opset_version():
        return False
    return not onnx.defs.has(schema.name, schema.since_version, schema.domain)


def allows_other_attributes(schema: Any) -> bool:
    """The bindings do not say, so the runtime is given a node with a made-up attribute."""
    inputs = [f"x{i}" for i in range(schema.min_input)]
    outputs = [f"y{i}" for i in range(schema.min_output)]
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain, made_up=1)
    graph = helper.make_graph(
        [node],
        "probe",
        [helper.make_tensor_value_info(name, TensorProto.COMPLEX128, None) for name in inputs],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    opsets = [helper.make_opsetid(schema.domain, schema.since_version)]
    model = helper.make_model(graph, ir_version=8, opset_imports=opsets)
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    except Exception as error:
        return "Unrecognized attribute" not in str(error)
    return True


def input_cells(schema: Any) -> tuple[str, str]:
    """A label ends with ! if the input is required, and with ~ if its repeats may differ in type."""
    labels, constraints = [], {}
    for position, parameter in enumerate(schema.inputs):
        label = parameter.typeStr if parameter.typeStr.isidentifier() else f"input{position}"
        types = (name.removeprefix("tensor(").removesuffix(")") if name[0] == "t" else name for name in parameter.types)
        constraints[label] = ",".join(sorted(types))
        labels.append(label + ("" if parameter.isHomogeneous else "~") + ("!" * (parameter.option.name == "Single")))
    return ",".join(labels), ";".join(f"{label}={types}" for label, types in constraints.items())


def row_of(schema: Any) -> list[str]:
    attributes = [
        f"{name}={attribute.type.name.lower().removeprefix('sparse_')}{'!' * attribute.required}"
        for name, attribute in sorted(schema.attributes.items())
    ]
    return [
        schema.domain or "ai.onnx",
        schema.name,
        str(schema.since_version),
        f"{schema.min_input}..{schema.max_input}",
        f"{schema.min_output}..{schema.max_output}",
        *input_cells(schema),
        ",".join(attributes),
        "yes" if allows_other_attributes(schema) else "no",
        "yes" if schema.deprecated else "no",
    ]


def main() -> None:
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    schemas = sorted(
        filter(is_own, _pybind_state.get_all_operator_schema()), key=lambda s: (s.domain, s.name, s.since_version)
    )
    print(COLUMNS.replace(" ", "\t"))
    for schema in schemas:
        print("\t".join(cell or "-" for cell in row_of(schema)))


if __name__ == "__main__":
    main()
