"""Prints lib/targets/ort/cpu/later_kernels.tsv: the entries of the CPU's kernel table that older releases lack.

Each type of each kernel becomes a model of one node, which every release is asked to load.
"""

import csv
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import TensorProto, helper

AttrType = onnx.defs.OpSchema.AttrType

HERE = Path(__file__).parent
KERNELS = HERE / "../../lib/targets/ort/cpu/kernels.tsv"
RELEASES = ["1.15.1", "1.16.3", "1.17.0", "1.18.1", "1.19.2", "1.20.1", "1.21.1", "1.22.2", "1.24.2", "1.26.0"]
TABLE_RELEASE = "1.30.0"
PLACEHOLDERS = {
    AttrType.INT: 1,
    AttrType.FLOAT: 1.0,
    AttrType.STRING: "LEFT",
    AttrType.INTS: [1],
    AttrType.FLOATS: [1.0],
    AttrType.STRINGS: ["a"],
}

Probe = tuple[str, str, str, str, str]  # the operator, the domain, the first opset, the label and the type


def by_label(cell: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in cell.split(";") if "=" in entry)
    return {label: values.split(",") for label, values in entries}


def usual_type(names: list[str]) -> str:
    return next((name for name in ("float", "int64", "uint8") if name in names), names[0])


def probe_model(row: dict[str, str], label: str, type_name: str) -> onnx.ModelProto:
    """Raises LookupError if the node needs more than plain tensors and plain attributes."""
    domain, opset = "" if row["domain"] == "ai.onnx" else row["domain"], int(row["opset_min"])
    if not onnx.defs.has(row["op"], opset, domain):
        raise LookupError(row["op"])
    schema = onnx.defs.get_schema(row["op"], opset, domain)
    chosen = {name: usual_type(types) for name, types in by_label(row["type_constraints"]).items()} | {label: type_name}
    arguments = by_label(row["type_args"])
    types = {int(a[1:]): chosen[name] for name, listed in arguments.items() for a in listed if a[0] == "i"}
    first_probed = [int(argument[1:]) for argument in arguments[label] if argument[0] == "i"][:1].pop()
    inputs = []
    for position in range(max(schema.min_input, first_probed + 1)):
        allowed = [name.removeprefix("tensor(").removesuffix(")") for name in sorted(schema.inputs[position].types)]
        element_type = dict(TensorProto.DataType.items())[types.get(position, usual_type(allowed)).upper()]
        inputs.append(helper.make_tensor_value_info(f"x{position}", element_type, None))
    outputs = [helper.make_empty_tensor_value_info(f"y{position}") for position in range(max(schema.min_output, 1))]
    node = helper.make_node(row["op"], [x.name for x in inputs], [y.name for y in outputs], domain=domain)
    required = (rule for rule in schema.attributes.values() if rule.required)
    node.attribute.extend(helper.make_attribute(rule.name, PLACEHOLDERS[rule.type]) for rule in required)
    graph = helper.make_graph([node], "probe", inputs, outputs)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid(domain, opset)])


def probes() -> Iterator[tuple[Probe, onnx.ModelProto]]:
    for row in csv.DictReader(KERNELS.read_text().splitlines(), delimiter="\t"):
        for label, types in by_label(row["type_constraints"]).items():
            for type_name in types:
                try:
                    yield (
                        (row["op"], row["domain"], row["opset_min"], label, type_name),
                        probe_model(row, label, type_name),
                    )
                except LookupError:
                    continue


def missing_in(release: str, folder: Path) -> set[str]:
    python = subprocess.check_output([HERE / "setup", release], text=True).strip()
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    return set(
        subprocess.check_output([python, HERE / "missing_kernels.py", folder], env=environment, text=True).split()
    )


def main() -> None:
    last_missing: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for probe, model in probes():
            onnx.save(model, Path(scratch, "-".join(probe) + ".onnx"))
        # A probe that the table's own release cannot load says nothing about the older ones.
        faulty = missing_in(TABLE_RELEASE, Path(scratch))
        for release in RELEASES:
            last_missing |= dict.fromkeys(missing_in(release, Path(scratch)) - faulty, release.rpartition(".")[0])

    rows = defaultdict(list)
    for name, release in sorted(last_missing.items()):
        operator, domain, opset, label, type_name = name.split("-")
        rows[domain, operator, opset, label, release].append(type_name)
    print("domain", "op", "opset_min", "label", "missing_until", "types", sep="\t")
    for key, types in sorted(rows.items()):
        print(*key, ",".join(types), sep="\t")


if __name__ == "__main__":
    main()
