"""Makes random small models by changing ONNX's backend tests: opsets, types, ranks, attributes and constants."""

import random
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

AttrType = onnx.defs.OpSchema.AttrType

NEWEST_OPSET = 26
MOST_ELEMENTS = 5000
TYPES = ["float32", "float16", "float64", "int8", "uint8", "int16", "int32", "int64", "uint32", "bool"]


@dataclass
class Case:
    node: onnx.NodeProto
    opsets: dict[str, int]
    values: dict[str, np.ndarray]
    constants: set[str]

    def schema(self) -> onnx.defs.OpSchema:
        return onnx.defs.get_schema(self.node.op_type, self.opsets[self.node.domain], self.node.domain)

    def feeds(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in self.values.items() if name not in self.constants}

    def model(self) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in self.feeds().items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.node.output if name]
        constants = [numpy_helper.from_array(self.values[name], name) for name in sorted(self.constants)]
        graph = helper.make_graph([self.node], "case", inputs, outputs, constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in self.opsets.items()]
        return helper.make_model(graph, ir_version=10, opset_imports=opsets)


def read_test(folder: Path) -> Case | None:
    """None unless the test is one node whose inputs are small tensors of the common types."""
    model = onnx.load(folder / "model.onnx")
    if len(model.graph.node) != 1 or not all(value.type.HasField("tensor_type") for value in model.graph.input):
        return None
    values = {
        value.name: numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/input_{position}.pb"))
        for position, value in enumerate(model.graph.input)
    }
    if any(value.dtype.name not in TYPES or value.size > MOST_ELEMENTS for value in values.values()):
        return None
    opsets = {entry.domain: min(entry.version, NEWEST_OPSET) for entry in model.opset_import}
    return Case(model.graph.node[0], opsets, values, set())


@cache
def tests_by_operator() -> list[list[Path]]:
    folders: dict[str, list[Path]] = {}
    for folder in sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
        if case := read_test(folder):
            folders.setdefault(case.node.op_type, []).append(folder)
    return list(folders.values())


def change_opset(case: Case, dice: random.Random) -> None:
    case.opsets[""] = dice.randint(7, NEWEST_OPSET)


def change_types(case: Case, dice: random.Random) -> None:
    old, new = dice.choice(list(case.values.values())).dtype, dice.choice(TYPES)
    for name, value in case.values.items():
        if value.dtype == old and dice.random() < 0.95:
            case.values[name] = np.array(np.nan_to_num(value)).astype(new)


def change_ranks(case: Case, dice: random.Random) -> None:
    old, grows = dice.choice(list(case.values.values())).ndim, dice.random() < 0.5
    for name, value in case.values.items():
        if value.ndim == old and dice.random() < 0.8:
            case.values[name] = value[..., None] if grows or old == 0 else np.array(value[..., 0])


def attribute_value(case: Case, rule: onnx.defs.OpSchema.Attribute, dice: random.Random) -> object:
    if rule.type == AttrType.INT:
        return dice.choice([-2, -1, 0, 0, 1, 1, 2, 3])
    if rule.type == AttrType.FLOAT:
        return dice.choice([-1.0, 0.0, 0.5, 2.0])
    if rule.type == AttrType.STRING:
        return dice.choice(re.findall(r"(?<=['\"`])\w+(?=['\"`])|\b[A-Z_]{5,}\b", rule.description))
    if rule.type == AttrType.INTS:
        rank = case.values[case.node.input[0]].ndim
        length = {"pads": 2 * (rank - 2), "axes": 1, "perm": rank}.get(rule.name, rank - 2)
        return [dice.randint(0, 3) for _ in range(max(length, 1))]
    raise LookupError(rule.type)


def change_attribute(case: Case, dice: random.Random) -> None:
    rule = dice.choice(sorted(case.schema().attributes.values(), key=lambda attribute: attribute.name))
    others = [attribute for attribute in case.node.attribute if attribute.name != rule.name]
    added = [helper.make_attribute(rule.name, attribute_value(case, rule, dice))] if dice.random() < 0.85 else []
    del case.node.attribute[:]
    case.node.attribute.extend(others + added)


def drop_last_input(case: Case, _: random.Random) -> None:
    case.values.pop(case.node.input.pop(), None)


MUTATIONS: list[Callable[[Case, random.Random], None]] = [
    *[change_attribute] * 4,
    *[change_opset, change_types, change_ranks] * 2,
    drop_last_input,
]


def make_case(seed: int) -> Case:
    dice = random.Random(seed)
    case = read_test(dice.choice(dice.choice(tests_by_operator())))
    assert case is not None
    for _ in range(dice.randint(1, 2)):
        # Not every change applies to every node.
        with suppress(LookupError, onnx.defs.SchemaError):
            dice.choice(MUTATIONS)(case, dice)
    for position, name in enumerate(case.node.input):
        if name in case.values and position > 0 and dice.random() < 0.7:
            case.constants.add(name)
    return case
