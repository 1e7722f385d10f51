"""Models of one node, which show whether a provider has a kernel. They need the schemas of ONNX Runtime's package."""

import re
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import onnx
from judge import CPU, Answer, Judge
from onnx import TensorProto, helper
from onnxruntime.capi import _pybind_state

# Each has one result, of the type whose number is given.
BODIES = {
    "If": "branch () => (y) {{ y = Cast<to = {}>(number) }}",
    "Loop": "body (int64 i, bool go) => (bool on, y) {{ on = Identity(go) y = Cast<to = {}>(number) }}",
    "Scan": "body (x) => (y) {{ y = Cast<to = {}>(x) }}",
}
PLACEHOLDERS = {"INT": 1, "FLOAT": 1.0, "STRING": "LEFT", "INTS": [1], "FLOATS": [1.0], "STRINGS": ["a"]}
TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
NO_KERNEL = re.compile("find an implementation|find kernel|not a registered function|No Op registered|Type Error")


@cache
def schemas() -> dict[tuple[str, str], list[Any]]:
    """By domain and name, with the oldest version first."""
    found: dict[tuple[str, str], list[Any]] = {}
    for schema in sorted(_pybind_state.get_all_operator_schema(), key=lambda s: (s.domain, s.name, s.since_version)):
        found.setdefault((schema.domain or "ai.onnx", schema.name), []).append(schema)
    return found


def tensor_types(parameter: Any) -> list[str]:
    return sorted(name[len("tensor(") : -1] for name in parameter.types if name.startswith("tensor("))


def usual_type(names: list[str]) -> str:
    return next((name for name in ("float", "int64", "uint8") if name in names), names[0])


def type_number(name: str) -> int:
    return int(dict(TensorProto.DataType.items())[name.upper()])


@dataclass
class Probe:
    schema: Any
    opset: int
    # By argument, as "i0" or "o1". The node has these and its required ones.
    types: dict[str, str]

    def with_type(self, arguments: list[str], name: str) -> "Probe":
        """Gives the type to those of the arguments that the node has, and adds the first if it has none."""
        present = [argument for argument in arguments if argument in self.types] or arguments[:1]
        return replace(self, types=self.types | dict.fromkeys(present, name))

    def names(self, side: str) -> list[str]:
        count = max((int(argument[1:]) + 1 for argument in self.types if argument[0] == side), default=0)
        return [f"{side}{position}" if f"{side}{position}" in self.types else "" for position in range(count)]

    def attributes(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, rule in self.schema.attributes.items():
            if name in TYPE_ATTRIBUTES and rule.type.name == "INT":
                values[name] = type_number(self.types["o0"])
            elif name == "value" and self.schema.name == "ConstantOfShape":
                values[name] = helper.make_tensor("", type_number(self.types["o0"]), [1], [1])
            elif rule.required and rule.type.name == "GRAPH":
                values[name] = onnx.parser.parse_graph(BODIES[self.schema.name].format(type_number(self.types["o0"])))
            elif rule.required:
                values[name] = PLACEHOLDERS[rule.type.name]
        return values

    def model(self, shared_with_cpu: str = "") -> onnx.ModelProto:
        """A node on the CPU writes or reads the given argument. Raises LookupError if an attribute is not plain."""
        names = self.names("i"), self.names("o")
        node = helper.make_node(self.schema.name, *names, "probe", domain=self.schema.domain, **self.attributes())
        # With a node that stays on the CPU, the log lists each node by name.
        nodes = [node, helper.make_node("Binarizer", ["number"], ["bit"], "anchor", domain="ai.onnx.ml")]
        inputs = [helper.make_tensor_value_info("number", TensorProto.FLOAT, None)]
        outputs = ["bit"]
        for name, type_name in self.types.items():
            if name[0] == "i" and name == shared_with_cpu:
                inputs.append(helper.make_tensor_value_info(f"{name}_text", TensorProto.STRING, None))
                nodes.insert(0, helper.make_node("Cast", [f"{name}_text"], [name], to=type_number(type_name)))
            elif name[0] == "i":
                inputs.append(helper.make_tensor_value_info(name, type_number(type_name), None))
            elif name == shared_with_cpu:
                nodes.append(helper.make_node("Cast", [name], [f"{name}_text"], to=TensorProto.STRING))
                outputs.append(f"{name}_text")
            else:
                outputs.append(name)
        graph = helper.make_graph(nodes, "probe", inputs, list(map(helper.make_empty_tensor_value_info, outputs)))
        opsets = {"": 13, "ai.onnx.ml": 1} | {self.schema.domain: self.opset}
        return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid(*o) for o in opsets.items()])


def smallest_probe(schema: Any, opset: int, preferred: str = "float") -> Probe:
    """Only the required arguments. Raises LookupError if one of them is not a plain tensor."""
    types = {}
    for side, parameters, count in ("i", schema.inputs, schema.min_input), ("o", schema.outputs, schema.min_output):
        for position, parameter in enumerate(parameters[: max(count, 1)]):
            if parameter.option.name != "Optional" or position == 0 or schema.name == "Loop":
                allowed = tensor_types(parameter)
                types[f"{side}{position}"] = preferred if preferred in allowed else usual_type(allowed)
    if schema.name == "Loop":
        del types["i2"]
    return Probe(schema, opset, types)


def ask(judge: Judge, model: onnx.ModelProto) -> Answer:
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        return judge.place(Path(file.name))


def has_kernel(answer: Answer, provider: str) -> bool | None:
    """None if the model fails for another reason before its nodes are placed."""
    if NO_KERNEL.search(answer.message):
        return False
    return (provider == "cpu" or dict(answer.nodes).get("probe", CPU) != CPU) if answer.nodes else None
